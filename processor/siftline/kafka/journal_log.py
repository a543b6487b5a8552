"""A compacted topic as a durable log: what the journal and the snapshots share."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from confluent_kafka import (
    OFFSET_INVALID,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicPartition,
)

from siftline.config import Config
from siftline.errors import StateError
from siftline.journal.base import POLL_RECORDS, UnavailableError
from siftline.kafka.admin import Admin
from siftline.kafka.clients import BrokerError, consumer_settings, producer_settings

WAIT_SECONDS = 30.0
SEAL_KEY = b"roll"
MAX_AHEAD_SECONDS = 50 * 60  # brokers refuse a timestamp that is an hour ahead
_RETENTION_LIMITS = ("retention.ms", "retention.bytes")
_FRAMING_BYTES = 1024  # the key and the batch's header count against Kafka's limits


class Log:
    """Safe for any thread. A call that asks Kafka blocks, and may raise UnavailableError."""

    def __init__(self, config: Config, name: str, admin: Admin) -> None:
        self._config, self.name, self._admin = config, name, admin
        self._producer: Producer | None = None
        self.max_value_bytes = config.kafka.max_record_bytes - _FRAMING_BYTES
        self.segment_seconds = 0.0
        """The topic's `segment.ms`, once `ensure` has read it."""

    def place(self, offset: int = OFFSET_INVALID, partition: int = 0) -> TopicPartition:
        return TopicPartition(self.name, partition, offset)

    def describe(self) -> tuple[str, int]:
        """The topic's id and number of partitions; "" and 0 if there is none."""
        with self._reporting():
            topic = self._admin.find_topic(self.name)
        return (re.sub(r"\W", "", topic.id), topic.partitions) if topic else ("", 0)

    def ensure(self, partitions: int, settings: Mapping[str, str]) -> dict[str, str]:
        """Create the topic if it is missing, and return the settings that the broker shows.

        Raises StateError if Kafka would delete its records, or would keep erased ones.
        """
        with self._reporting():
            self._admin.ensure_topic(self.name, partitions, settings)
            actual = self._admin.topic_settings(self.name)
        policy = actual["cleanup.policy"]
        limits = [name for name in _RETENTION_LIMITS if actual.get(name, "-1") != "-1"]
        if "delete" in policy and limits:
            fault = f"has {limits[0]}={actual[limits[0]]}, so Kafka would delete what was learned"
        elif "compact" not in policy:
            fault = "is not compacted, so nothing could be erased from it"
        else:
            largest = int(actual.get("max.message.bytes", self._config.kafka.max_record_bytes))
            self.max_value_bytes = min(self.max_value_bytes, largest - _FRAMING_BYTES)
            self.segment_seconds = int(actual.get("segment.ms", settings["segment.ms"])) / 1000
            return actual
        wanted = " ".join(f"{name}={value}" for name, value in settings.items())
        raise StateError(f"topic {self.name} {fault}; give it {wanted}")

    def span(self) -> range:
        """The offsets of the first partition."""
        with self._reporting():
            return range(self._admin.starts(self.name)[0], self._admin.ends(self.name)[0])

    def seconds_ahead(self) -> float:
        """How far the latest timestamp lies in the future, after `seal`."""
        with self._reporting():
            return max(self._admin.latest_timestamp(self.name) / 1000 - time.time(), 0)

    def seal(self, partition: int = 0) -> None:
        """Make Kafka start a new segment, since it never compacts the newest.

        It does so only for a record that is `segment.ms` later than that segment's first, which a
        quiet topic does not get. So this writes a tombstone that is dated ahead.
        """
        ahead = min(self.seconds_ahead() + self.segment_seconds + 1, MAX_AHEAD_SECONDS)
        self.write([(SEAL_KEY, None)], partition, int((time.time() + ahead) * 1000))

    def write(
        self, records: Iterable[tuple[bytes, bytes | None]], partition: int = 0, timestamp: int = 0
    ) -> range:
        """Append keys and values, and return the offsets among which they lie, once durable."""
        reports: list[tuple[KafkaError | None, Any]] = []

        def report(error: KafkaError | None, message: Message) -> None:
            reports.append((error, message.offset()))

        if (producer := self._producer) is None:
            patience = {"message.timeout.ms": int(WAIT_SECONDS * 1000), "linger.ms": 1}
            producer = self._producer = Producer(producer_settings(self._config) | patience)
        sent = 0
        try:
            with self._reporting():
                for key, value in records:
                    while len(producer) > 10_000:
                        producer.poll(0.01)
                    producer.produce(
                        self.name, value, key, partition, on_delivery=report, timestamp=timestamp
                    )
                    sent += 1
                while len(reports) < sent:
                    producer.poll(0.002)  # briefly, as another thread may collect our reports
                if failure := next((error for error, _ in reports if error), None):
                    raise KafkaException(failure)
        except UnavailableError:
            self._producer = None  # after some errors an idempotent producer sends no more
            raise
        offsets = [offset for _, offset in reports]
        return range(min(offsets), max(offsets) + 1)

    def consumer(self, start: int, partition: int = 0) -> Consumer:
        """A consumer that fetches from `start` on in the background. Close it."""
        strict = {"auto.offset.reset": "error", "enable.partition.eof": True}
        consumer = Consumer(consumer_settings(self._config) | strict | {"fetch.wait.max.ms": 100})
        consumer.assign([self.place(start, partition)])
        return consumer

    def read(self, offsets: range, partition: int = 0) -> Iterator[Message]:
        """The records that are left at these offsets."""
        if not offsets:
            return
        with self._reporting(), closing(self.consumer(offsets.start, partition)) as consumer:
            deadline = time.monotonic() + WAIT_SECONDS
            while time.monotonic() < deadline:
                for message in consumer.consume(POLL_RECORDS, 0.002):
                    error, offset = message.error(), message.offset() or 0
                    if error and error.code() != KafkaError._PARTITION_EOF:
                        raise KafkaException(error)
                    if offset >= offsets.stop:
                        return
                    if not error:
                        yield message
                        if offset == offsets.stop - 1:  # word of the end would take 100 ms more
                            return
                        deadline = time.monotonic() + WAIT_SECONDS
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT))

    def delete_before(self, offset: int) -> None:
        with self._reporting():
            self._admin.delete_before(self.name, offset)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            where = f"Kafka at {self._config.bootstrap}, topic {self.name}"
            raise UnavailableError(f"{where}: {error.args[0].str()}") from error
        except BrokerError as error:
            raise UnavailableError(str(error)) from error
