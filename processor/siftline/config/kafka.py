"""Settings for Kafka clients, topics and the worker."""

from siftline.config.options import Options


class KafkaOptions(Options, frozen=True, kw_only=True):
    pass


class TopicOptions(Options, frozen=True, kw_only=True):
    pass


class WorkerOptions(Options, frozen=True, kw_only=True):
    pass
