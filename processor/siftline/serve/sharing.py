"""Shares the preparing of a busy server's documents with child processes.

The one model stays in the server, so a label acts on the next verdict whoever has prepared it.
"""

import asyncio
import logging
import pickle
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from siftline.contract.batch import Batch
from siftline.errors import StateError
from siftline.pipeline import Pipeline
from siftline.pool import messages, most_children
from siftline.runtime.child import start_child
from siftline.serve.gathering import Caller

# Fewer are not worth the trip. With more, the server and a child would take turns at being idle.
LEAST_DOCUMENTS, MOST_DOCUMENTS = 10, 16
MOST_JOBS = 2
# A child starts once crowds have needed one for BUSY_SECONDS more than this share of the time.
BUSY_SHARE, BUSY_SECONDS = 0.2, 0.05

Callers = Sequence[Caller]

log = logging.getLogger(__name__)


class Children:
    """Has `answer` called for each caller: with a prepared batch, or None to prepare it here.

    Each child takes memory, so a quiet server has none. They are driven from the event loop,
    since handing the interpreter's lock to a thread and back would cost all that they save.
    """

    def __init__(self, pipeline: Pipeline, answer: Callable[[Callers, Batch | None], None]) -> None:
        self._config, self._fingerprint = pipeline.config, pipeline.fingerprint
        self._answer = answer
        # A core is left to the clients. Without that, two cores served fewer mails than one.
        self._unstarted = max(most_children(pipeline.config) - (not pipeline.config.processes), 0)
        self._tasks: list[asyncio.Task[None]] = []
        self._is_starting = False  # it stays true after a failed start, so that no more are tried
        self._jobs: dict[asyncio.StreamWriter, deque[Callers]] = {}  # of each child that is ready
        self._waiting: list[Caller] = []
        self._busy_seconds, self._noted_at = 0.0, time.perf_counter()

    @property
    def are_at_work(self) -> bool:
        return any(self._jobs.values())

    def serve(self, callers: Callers) -> None:
        """Deal out the work. A few callers may wait for a child's job to end, and go together."""
        self._waiting += callers
        while count := len(self._waiting):
            child = min(self._jobs, key=lambda each: len(self._jobs[each]), default=None)
            if not child or (count < LEAST_DOCUMENTS and not self.are_at_work):
                self._answer_here(self._take(count))
            elif count < LEAST_DOCUMENTS:
                break
            elif len(jobs := self._jobs[child]) < MOST_JOBS:
                jobs.append(self._take(MOST_DOCUMENTS))
                job = messages.encode_documents([each.document for each in jobs[-1]])
                child.writelines(messages.framed(job))
            else:
                self._answer_here(self._take(MOST_DOCUMENTS))

    async def close(self) -> None:
        self._unstarted = 0
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _take(self, count: int) -> Callers:
        taken, self._waiting = self._waiting[:count], self._waiting[count:]
        return taken

    def _answer_here(self, callers: Callers) -> None:
        started = time.perf_counter()
        self._answer(callers, None)
        if len(callers) >= LEAST_DOCUMENTS:
            self._note_need(since=started)

    def _note_need(self, since: float) -> None:
        """Another child would have had work from then until now."""
        earlier, now = self._noted_at, time.perf_counter()
        needed = now - max(since, earlier) - BUSY_SHARE * (now - earlier)
        self._busy_seconds, self._noted_at = max(0, self._busy_seconds + needed), now
        if self._is_starting:
            self._busy_seconds = 0
        elif self._unstarted and self._busy_seconds >= BUSY_SECONDS:
            self._unstarted, self._is_starting = self._unstarted - 1, True
            self._tasks.append(asyncio.create_task(self._run_child()))

    async def _run_child(self) -> None:
        try:
            process, line = start_child(messages.CHILD_MODULE)
            with process, line:
                try:
                    await self._converse(*await asyncio.open_unix_connection(sock=line))
                finally:
                    process.kill()
        except Exception:
            log.warning("A process that shared the work has ended; the server goes on without it.")

    async def _converse(self, answers: asyncio.StreamReader, child: asyncio.StreamWriter) -> None:
        async def receive() -> Any:
            size = int.from_bytes(await answers.readexactly(messages.LENGTH_BYTES))
            return pickle.loads(await answers.readexactly(size))

        jobs: deque[Callers] = deque()
        try:
            child.writelines(messages.framed(messages.pickled(self._config)))
            if await receive() != self._fingerprint:
                raise StateError("a plugin's file was edited since the server started")
            self._jobs[child], self._is_starting = jobs, False
            while True:
                batch = await receive()
                if len(jobs) > 1:
                    self._note_need(since=jobs[1][-1].arrival)
                callers = jobs.popleft()
                self.serve(())
                if batch is not None:
                    batch.documents = [each.document for each in callers]
                self._answer(callers, batch)
        finally:
            child.transport.abort()
            self._jobs.pop(child, None)
            self.serve([caller for callers in jobs for caller in callers])
