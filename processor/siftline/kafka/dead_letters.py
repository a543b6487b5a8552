"""Lists dead letters and sends them again. A consumer group remembers which are dealt with."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager

import msgspec

from siftline.config import Config
from siftline.errors import ConfigError
from siftline.kafka import topics
from siftline.kafka.clients import BrokerError, broker_errors
from siftline.kafka.scanner import Scanner
from siftline.kafka.send import open_sender
from siftline.records.types import DeadLetter, Source

log = logging.getLogger(__name__)


class DeadLetters:
    """The dead letters that existed when this was made. Every call blocks."""

    def __init__(self, config: Config, scanner: Scanner, settled_too: bool) -> None:
        self._config, self._scanner, self._names = config, scanner, topics.names(config)
        topic = self._names.dead_letters
        self._starts = scanner.starts(topic) if settled_too else scanner.committed(topic)
        self._ends = scanner.ends(topic)

    def __iter__(self) -> Iterator[DeadLetter]:
        for message in self._scanner.read(self._names.dead_letters, self._starts, self._ends):
            try:
                yield msgspec.json.decode(message.value() or b"", type=DeadLetter)
            except ValueError:
                place = message.partition(), message.offset()
                log.warning("Record %s/%s is not a dead letter.", *place)

    def resend(self) -> Iterator[tuple[DeadLetter, str | None]]:
        """Put each record back as it was, then settle all. Yields why one could not be sent."""
        if self._config.journal.shadow:
            raise ConfigError("a shadow run must not write to the live topics")
        inputs = (self._names.documents, self._names.feedback)
        seen: set[Source] = set()  # at least once, a record may have two dead letters
        with open_sender(self._config, *inputs) as sender, closing(Scanner(self._config)) as source:
            for letter in self:
                if (place := letter.source) in seen:
                    continue
                seen.add(place)
                if place.topic not in inputs:
                    yield letter, "its topic is not one of these workers' inputs"
                elif not letter.truncated:
                    sender.send(place.topic, letter.value_b64, letter.key_b64, letter.headers_b64)
                    yield letter, None
                elif whole := source.item(place):
                    sender.send(place.topic, whole.value or b"", whole.key, whole.headers)
                    yield letter, None
                else:
                    yield letter, "it was truncated, and its topic no longer holds the whole"
        self.settle()

    def settle(self) -> None:
        """Leave these out of later lists and resends."""
        self._scanner.commit(self._names.dead_letters, self._ends)


@contextmanager
def open_dead_letters(config: Config, settled_too: bool) -> Iterator[DeadLetters]:
    """Raises BrokerError, also from inside."""
    names = topics.names(config)
    with topics.open_admin(config) as admin:
        if not topics.find_topic(admin, names.dead_letters):
            raise BrokerError(f"there is no topic {names.dead_letters}; a worker creates it")
    group = {"group.id": f"{names.group}.dead-letters"}
    with broker_errors(config), closing(Scanner(config, group)) as scanner:
        yield DeadLetters(config, scanner, settled_too)
