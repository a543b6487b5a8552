"""The journal in a Kafka topic of one partition. A record's position is its offset."""

import logging
import os
from collections.abc import Collection, Iterator, Sequence

from confluent_kafka import Consumer, KafkaError, Message

from siftline.config import Config
from siftline.errors import StateError
from siftline.journal.base import (
    LESSON_TAGS,
    POLL_RECORDS,
    TAG,
    Entry,
    Journal,
    RemainingCopy,
    paged,
)
from siftline.journal.records import Record, decode, encode, identity_of
from siftline.kafka.admin import Admin
from siftline.kafka.journal_log import MAX_AHEAD_SECONDS, SEAL_KEY, Log
from siftline.kafka.remaining import remaining_copies
from siftline.kafka.topics import names

SEGMENT_MS = 60_000
_NONCE_BYTES = 12

log = logging.getLogger(__name__)


class KafkaJournal(Journal):
    """Every key is unique, so compaction removes only what has been given a tombstone.

    Closing it closes the admin client too.
    """

    def __init__(self, config: Config, admin: Admin, create: bool) -> None:
        self._config, self._admin = config, admin
        self._log = Log(config, names(config).journal, admin)
        self.place = f"topic {self._log.name} at {config.bootstrap}"
        self._tail: Consumer | None = None
        self._next = 0
        if create:
            self._ensure(config.journal.erase_seconds * 1000)
        self.id, partitions = self._log.describe()
        if partitions > 1:
            raise StateError(
                f"topic {self._log.name} has {partitions} partitions, but a journal needs "
                f"exactly one, so that all readers see the same order"
            )
        self.max_record_bytes = self._log.max_value_bytes

    def append(self, records: Sequence[Record]) -> int:
        return self._log.write(
            (identity_of(record) + os.urandom(_NONCE_BYTES), encode(record)) for record in records
        ).stop

    def span(self) -> range:
        found, _ = self._log.describe()
        if self.id not in ("", found):
            raise StateError(f"the journal, topic {self._log.name}, was deleted while in use")
        self.id = found
        return self._log.span() if found else range(0)

    def read(self, start: int, end: int) -> Iterator[list[Entry]]:
        messages = self._log.read(range(start, end))
        return paged((_entry(message), len(message)) for message in messages)

    def amendments(self, start: int, end: int) -> Iterator[Entry]:
        messages = self._log.read(range(start, end))
        return (_entry(each) for each in messages if (each.value() or b"")[TAG] not in LESSON_TAGS)

    def poll(self, start: int) -> list[Entry]:
        if not self.id:
            return []
        if self._tail is None:
            self._tail = self._log.consumer(start)
        elif start != self._next:
            self._tail.assign([self._log.place(start)])
        self._next = start
        page = next(paged(self._arrivals(self._tail), POLL_RECORDS), [])
        _, end = self._tail.get_watermark_offsets(self._log.place(), cached=True)
        self.known_end = max(self.known_end, self._next, end)
        return page

    def erase(self, positions: Collection[int]) -> None:
        keys, sealed = set(), True
        for message in self._log.read(range(min(positions), self._log.span().stop)):
            if message.offset() in positions and message.value() is not None:
                keys.add(message.key() or b"")
            elif message.key() in keys:  # an earlier call has erased it, but may have died then
                keys.remove(message.key() or b"")
                sealed = False
            sealed |= message.key() == SEAL_KEY
        if keys:
            self._log.write((key, None) for key in keys)
        if keys or not sealed:
            self._log.seal()

    def finish_erasing(self) -> None:
        """A seal has no effect if those before it have used up the time that it may be ahead."""
        if self._log.seconds_ahead() > 0.9 * MAX_AHEAD_SECONDS:
            self._log.seal()

    def remaining_copies(self, erasing: bool) -> list[RemainingCopy]:
        ahead = self._log.seconds_ahead() if erasing else None
        return remaining_copies(self._config, self._admin, ahead)

    def trim(self, start: int) -> None:
        self._log.delete_before(start)

    def close(self) -> None:
        if self._tail is not None:
            self._tail.close()
        self._admin.close()

    def _arrivals(self, tail: Consumer) -> Iterator[tuple[Entry, int]]:
        while (message := tail.poll(0)) is not None:
            if not (error := message.error()):
                entry = _entry(message)
                self._next = entry[0] + 1
                yield entry, len(message)
            elif error.code() != KafkaError._PARTITION_EOF:
                # Trimmed, deleted or forbidden. A gap makes the reader rebuild, and find out.
                gap, self._next = self._next + 1, -1
                yield (gap, None), 0
                return

    def _ensure(self, erase_ms: int) -> None:
        settings = {
            "cleanup.policy": "compact,delete",  # without delete, Kafka refuses to trim
            "retention.ms": "-1",
            "retention.bytes": "-1",
            "max.compaction.lag.ms": str(erase_ms),
            "min.compaction.lag.ms": "0",
            "segment.ms": str(SEGMENT_MS),
            "message.timestamp.type": "CreateTime",
        }
        actual = self._log.ensure(1, settings)
        for name in ("max.compaction.lag.ms", "segment.ms"):
            if int(actual.get(name, 0)) > int(settings[name]):
                message = "Topic %s keeps forgotten text longer than it should: give it %s=%s."
                log.warning(message, self._log.name, name, settings[name])


def _entry(message: Message) -> Entry:
    position, value = message.offset() or 0, message.value()
    return position, None if value is None else decode(value, position)
