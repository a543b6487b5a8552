"""Prepares batches in child processes, so that a long job uses several cores.

Preparing is most of the work and changes no model, so it does not matter where it happens.
This module loads neither numpy nor numba, so that children can start while the parent loads them.
"""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from siftline.config import Config
from siftline.documents import Document
from siftline.pool.child import JOBS_PER_CHILD, Child

if TYPE_CHECKING:
    from siftline.contract.batch import Batch
    from siftline.pipeline import Pipeline

# The parent's own share of the work could not keep more of them busy.
MOST_CHILDREN = 4
# A child takes as long to start as this many bytes take to prepare. Each document adds a few.
START_BYTES, BYTES_PER_DOCUMENT = 6 * 2**20, 500
# How many batches the parent may prepare while it waits for an earlier one.
OWN_JOBS = 2
# Its first one loads the kernels. So it would rather wait this long in all, unless the job is long.
PATIENCE_SECONDS, LONG_JOB_BYTES = 0.5, 2**27

Item = TypeVar("Item")


def most_children(config: Config) -> int:
    """How many may run beside this process."""
    if config.processes:
        return config.processes - 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min((cores or 1) - 1, MOST_CHILDREN)


@dataclass
class _Job(Generic[Item]):
    item: Item
    documents: Sequence[Document]
    batch: "Future[Batch | None] | None" = None
    """Set once a process has taken the job."""


class Pool:
    """Starts its children once the work is large enough to pay for them."""

    def __init__(self, config: Config) -> None:
        self._config, self._size = config, most_children(config)
        self._children: list[Child] = []
        self._expected, self._patience = 0, PATIENCE_SECONDS

    def foresee(self, sizes: Iterable[int]) -> None:
        """Start the children that input of these sizes needs, reading no more of them than that."""
        total = 0
        for size in sizes:
            self._grow(total := total + size)
            if len(self._children) == self._size:
                break

    def expect(self, documents: Sequence[Document]) -> None:
        """Count documents that will have to be prepared."""
        if len(self._children) < self._size or self._patience > 0:
            self._expected += sum([each.size for each in documents])
            self._expected += BYTES_PER_DOCUMENT * len(documents)
            self._grow(self._expected)

    def ahead(
        self,
        pipeline: "Pipeline",
        items: Iterable[Item],
        documents_of: Callable[[Item], Sequence[Document]],
    ) -> Iterator[tuple[Item, "Batch | None"]]:
        """Each item in order, with its documents prepared; with None the caller must do that."""
        jobs: deque[_Job[Item]] = deque()
        try:
            for item in items:
                jobs.append(_Job(item, documents_of(item)))
                self.expect(jobs[-1].documents)
                ready = self._deal(pipeline, jobs)
                while len(jobs) > (ready and ready * JOBS_PER_CHILD + OWN_JOBS):
                    yield self._take(pipeline, jobs)
        except Exception:  # what was read before a fault in the input still counts
            yield from (self._take(pipeline, jobs) for _ in range(len(jobs)))
            raise
        yield from (self._take(pipeline, jobs) for _ in range(len(jobs)))

    def close(self) -> None:
        while self._children:
            self._children.pop().close()

    def _grow(self, size: int) -> None:
        if size >= LONG_JOB_BYTES:
            self._patience = 0
        while len(self._children) < min(self._size, size // START_BYTES):
            self._children.append(Child(self._config))

    def _deal(self, pipeline: "Pipeline", jobs: Iterable[_Job[Item]]) -> int:
        """Give the children the first open jobs. Returns how many children are ready for work."""
        ready = [child for child in self._children if child.is_ready(pipeline.fingerprint)]
        for job in _open(jobs) if ready else ():
            child = min(ready, key=Child.count_jobs)
            if child.count_jobs() < JOBS_PER_CHILD:
                job.batch = child.submit(job.documents)
        return len(ready)

    def _take(self, pipeline: "Pipeline", jobs: deque[_Job[Item]]) -> tuple[Item, "Batch | None"]:
        """The first job. Rather than wait for it, this process prepares those that are open."""
        self._deal(pipeline, jobs)
        first = jobs[0]
        while first.documents and not (first.batch and first.batch.done()) and _open(jobs):
            if not self._wait_for_children(first):
                job, self._patience = _open(jobs)[0], 0
                job.batch = Future()
                job.batch.set_result(_prepared(pipeline, job.documents))
            self._deal(pipeline, jobs)
        return jobs.popleft().item, first.batch.result() if first.batch else None

    def _wait_for_children(self, job: _Job[Item]) -> bool:
        """Wait a little for the job, or for a child to start. False if that is not worth it."""
        starting = [child.started for child in self._children if not child.started.done()]
        awaited: list[Future[Any]] = [job.batch] if job.batch else [*starting]
        if not awaited or self._patience <= 0:
            return False
        started = time.monotonic()
        wait(awaited, self._patience, FIRST_COMPLETED)
        self._patience -= time.monotonic() - started
        return True


def _open(jobs: Iterable[_Job[Item]]) -> list[_Job[Item]]:
    return [job for job in jobs if job.documents and not job.batch]


def _prepared(pipeline: "Pipeline", documents: Sequence[Document]) -> "Batch | None":
    try:
        return pipeline.prepare(documents)
    except Exception:  # the caller meets the error again, in its turn
        return None
