"""Notices an input topic that was deleted and made anew, which the consumer itself does not."""

import struct
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from confluent_kafka import TopicCollection, Uuid
from confluent_kafka.admin import AdminClient

from siftline.config import Config
from siftline.kafka.clients import BrokerError, confluent_settings
from siftline.kafka.topics import Topic


class Inputs:
    def __init__(self, config: Config, topics: Iterable[Topic]) -> None:
        self._admin = AdminClient(confluent_settings(config))
        # Where the broker has no ids, the name stands in for one.
        self._ids = {topic.name: topic.id for topic in topics if topic.id != topic.name}

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Ask while the block runs. Raises BrokerError if old offsets would skip new records."""
        wanted = TopicCollection(list(self._ids))
        answers = self._admin.describe_topics(wanted, request_timeout=5) if self._ids else {}
        yield
        for name, answer in answers.items():
            if answer.exception() is None and _text(answer.result().topic_id) != self._ids[name]:
                raise BrokerError(f"the topic {name} was replaced by a new one; start again")


def _text(id: Uuid) -> str:
    halves = id.get_most_significant_bits(), id.get_least_significant_bits()
    return str(uuid.UUID(bytes=struct.pack(">qq", *halves)))
