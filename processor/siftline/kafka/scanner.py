"""Reads stretches of a topic without joining a group."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from siftline.config import Config
from siftline.kafka.clients import consumer_settings
from siftline.kafka.items import Item, item_of
from siftline.records.types import Source

TIMEOUT = 15.0

Offsets = dict[int, int]
"""An offset for each partition."""


class Scanner:
    """Every call blocks, and raises KafkaException if the brokers are silent for 15 s."""

    def __init__(self, config: Config, settings: Mapping[str, Any] | None = None) -> None:
        quick = {"enable.partition.eof": True, "fetch.wait.max.ms": 10}
        self._consumer = Consumer(consumer_settings(config) | quick | dict(settings or {}))

    def close(self) -> None:
        self._consumer.close()

    def starts(self, topic: str) -> Offsets:
        return self._offsets(topic, OFFSET_BEGINNING)

    def ends(self, topic: str) -> Offsets:
        return self._offsets(topic, OFFSET_END)

    def since(self, topic: str, moment: float) -> Offsets:
        """The first offsets from a Unix time on, or the ends."""
        ends = self.ends(topic)
        found = self._offsets(topic, max(0, int(moment * 1000)))
        return {part: found[part] if found[part] >= 0 else end for part, end in ends.items()}

    def committed(self, topic: str) -> Offsets:
        """Where the group in `group.id` would go on."""
        starts = self.starts(topic)
        found = self._consumer.committed([TopicPartition(topic, at) for at in starts], TIMEOUT)
        return {each.partition: max(each.offset, starts[each.partition]) for each in found}

    def commit(self, topic: str, offsets: Offsets) -> None:
        places = [TopicPartition(topic, *place) for place in offsets.items()]
        self._consumer.commit(offsets=places, asynchronous=False)

    def read(self, topic: str, starts: Offsets, ends: Offsets) -> Iterator[Message]:
        """The records from `starts` up to `ends`, each partition in order."""
        left = {part for part, start in starts.items() if start < ends.get(part, 0)}
        if not left:
            return
        self._consumer.assign([TopicPartition(topic, part, starts[part]) for part in left])
        heard = time.monotonic()
        while left:
            if (message := self._poll()) is None:
                if time.monotonic() - heard > TIMEOUT:
                    raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
                continue
            part, offset = message.partition() or 0, message.offset() or 0
            if part in left and not message.error() and starts[part] <= offset < ends[part]:
                yield message
            if message.error() or offset + 1 >= ends[part]:
                left.discard(part)
            heard = time.monotonic()
        self._consumer.unassign()

    def item(self, source: Source) -> Item | None:
        """One record, or None if retention or compaction has removed it."""
        partition, offset = source.partition, source.offset
        found = list(self.read(source.topic, {partition: offset}, {partition: offset + 1}))
        return item_of(found[0]) if found else None

    def follow(self, topic: str, starts: Offsets) -> Iterator[list[Message]]:
        """Records as they come, or none every 0.2 s, for ever; it waits out a broker's absence."""
        self._consumer.assign([TopicPartition(topic, *place) for place in starts.items()])
        while True:
            first = self._poll()
            messages = [] if first is None else [first, *self._consumer.consume(500, 0)]
            yield [message for message in map(_checked, messages) if not message.error()]

    def _poll(self) -> Message | None:
        message = self._consumer.poll(0.2)
        return message if message is None else _checked(message)

    def _offsets(self, topic: str, moment: int) -> Offsets:
        described = self._consumer.list_topics(topic, TIMEOUT).topics[topic]
        if described.error:
            raise KafkaException(described.error)
        wanted = [TopicPartition(topic, part, moment) for part in described.partitions]
        found = self._consumer.offsets_for_times(wanted, TIMEOUT)
        if errors := [each.error for each in found if each.error]:
            raise KafkaException(errors[0])
        return {each.partition: each.offset for each in found}


def _checked(message: Message) -> Message:
    if (error := message.error()) and error.code() != KafkaError._PARTITION_EOF:
        raise KafkaException(error)
    return message
