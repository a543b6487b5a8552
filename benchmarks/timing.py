"""Measures a job in CPU time and wall time, and sets two such costs side by side."""

import os
import resource
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Cost(NamedTuple):
    """Seconds for one document."""

    cpu: float
    wall: float


class Race(NamedTuple):
    interface: str
    input: str
    peer: str
    ours: Cost
    theirs: Cost

    @property
    def ratio(self) -> float:
        return self.theirs.cpu / self.ours.cpu


def timed(job: Callable[[], object], count: int) -> Cost:
    """The CPU time includes that of child processes, such as the one that reads PDF files."""
    children = _children_seconds()
    cpu, wall = time.process_time(), time.perf_counter()
    job()
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    return Cost((cpu + _children_seconds() - children) / count, wall / count)


def medians(rounds: Iterable[dict[str, Cost]]) -> dict[str, Cost]:
    rounds = list(rounds)
    return {
        name: Cost(*map(median, zip(*(each[name] for each in rounds), strict=True)))
        for name in rounds[0]
    }


def _children_seconds() -> float:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = ended.ru_utime + ended.ru_stime
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # it has ended
            fields = path.read_text().rpartition(")")[2].split()
            if int(fields[1]) == os.getpid():  # then its own time, and that of its ended children
                seconds += sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return seconds
