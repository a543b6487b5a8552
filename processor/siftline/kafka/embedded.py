"""The demo's broker: librdkafka's built-in cluster, on a thread of this process and on loopback.

It speaks Kafka's protocol, but has no topic administration, storage or working transactions, and
drops all but the last 5 MB of a partition. It proves none of Siftline's promises.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import Producer
from msgspec.structs import replace

from siftline.config import Config
from siftline.kafka.clients import client_log
from siftline.kafka.topics import Topic, names
from siftline.kafka.worker.cluster import Cluster

# It does not answer a waiting fetch when a record comes, so fetches must not wait long.
_CONSUMER = {"fetch.wait.max.ms": 10, "session.timeout.ms": 6000}


@contextmanager
def embedded_cluster(config: Config) -> Iterator[Cluster]:
    """A cluster for one worker, whose journal stays in the state folder."""
    topics = names(config)
    with Producer({"test.mock.num.brokers": 1, "logger": client_log}) as owner:
        outputs = (topics.verdicts, topics.dead_letters)
        for topic in (topics.documents, topics.feedback, *outputs):
            (broker,) = owner.list_topics(topic, 10).brokers.values()  # asking creates it
        yield Cluster(
            replace(config, bootstrap=f"{broker.host}:{broker.port}"),
            topics,
            documents=Topic(topics.documents, topics.documents, 4),
            feedback=Topic(topics.feedback, topics.feedback, 4),
            limits=dict.fromkeys(outputs, 2**20),
            local_journal=True,
            consumer_settings=_CONSUMER,
        )
