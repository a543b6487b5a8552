"""Watches the verdicts topic."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

import msgspec
from confluent_kafka import Message

from siftline.config import Config
from siftline.kafka import topics
from siftline.kafka.clients import broker_errors
from siftline.kafka.scanner import Scanner
from siftline.records.types import VerdictRecord

log = logging.getLogger(__name__)
_decode = msgspec.json.Decoder(VerdictRecord).decode


def tail_verdicts(config: Config, last: int | None, follow: bool) -> Iterator[list[VerdictRecord]]:
    """The `last` verdicts, or all for None, and then new ones. Blocks; commits nothing."""
    topic = topics.names(config).verdicts
    with topics.open_admin(config) as admin:
        if not topics.find_topic(admin, topic):
            log.info("There is no topic %s yet; a worker creates it.", topic)
            if not follow:
                return
            while not topics.find_topic(admin, topic):
                time.sleep(0.5)
            admin.wait_for_topics([topic])
    with broker_errors(config), closing(Scanner(config)) as scanner:
        starts, ends = scanner.starts(topic), scanner.ends(topic)
        if last is None:
            messages = scanner.read(topic, starts, ends)
            while page := list(islice(messages, 500)):
                yield verdicts_in(page)
        elif last:
            # Twice as many offsets: the end of each transaction takes one.
            starts = {part: max(starts[part], end - 2 * last) for part, end in ends.items()}
            recent = sorted(scanner.read(topic, starts, ends), key=lambda each: each.timestamp()[1])
            yield verdicts_in(recent[-last:])
        if follow:
            yield from map(verdicts_in, scanner.follow(topic, ends))


def verdicts_in(messages: Iterable[Message]) -> list[VerdictRecord]:
    verdicts = []
    for message in messages:
        try:
            verdicts.append(_decode(message.value() or b""))
        except ValueError:
            log.warning("Record %s/%s is not a verdict.", message.partition(), message.offset())
    return verdicts
