"""What the consumer's own statistics say about the worker, once a second."""

import time

import msgspec
from msgspec import Struct


class _Partition(Struct):
    desired: bool
    ls_offset: int
    lo_offset: int
    app_offset: int
    committed_offset: int


class _Topic(Struct):
    partitions: dict[str, _Partition]


class _Group(Struct, frozen=True):
    state: str = ""
    join_state: str = ""


class _Statistics(Struct):
    topics: dict[str, _Topic]
    cgrp: _Group = _Group()


class Vitals:
    """Any thread may read these. They are updated only while the worker keeps fetching."""

    def __init__(self) -> None:
        self.in_group = False
        self.lag = 0
        self._well_at = time.monotonic()

    @property
    def stalled_seconds(self) -> float:
        """The time since the worker last fetched as a member of its group."""
        return time.monotonic() - self._well_at

    def update(self, statistics: str) -> None:
        now = msgspec.json.decode(statistics, type=_Statistics)
        self.in_group = now.cgrp == _Group("up", "steady")
        if self.in_group:
            self._well_at = time.monotonic()
        self.lag = sum(
            max(0, each.ls_offset - max(each.app_offset, each.committed_offset, each.lo_offset, 0))
            for topic in now.topics.values()
            for each in topic.partitions.values()
            if each.desired
        )
