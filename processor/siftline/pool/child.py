"""One child process, as its parent sees it."""

import pickle
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from siftline.config import Config
from siftline.documents import Document
from siftline.pool import messages
from siftline.runtime.child import start_child

if TYPE_CHECKING:
    from siftline.contract.batch import Batch

# Enough to last while the parent prepares a batch itself, and then learns it.
JOBS_PER_CHILD = 3


class Child:
    """It takes its jobs in order. A thread for each direction keeps its next one at hand."""

    def __init__(self, config: Config) -> None:
        self._process, self._socket = start_child(messages.CHILD_MODULE)
        self._has_failed = False
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._sender.submit(messages.send, self._socket, messages.pickled(config))
        self.started = self._receiver.submit(self._receive)
        """Gives the fingerprint of its pipeline."""
        self._jobs: deque[Future[Batch | None]] = deque()

    def is_ready(self, fingerprint: str) -> bool:
        """Whether it runs, with this pipeline. After a plugin's file was edited, it has another."""
        started = self.started.done() and self.started.result() == fingerprint
        return started and not self._has_failed

    def count_jobs(self) -> int:
        while self._jobs and self._jobs[0].done():
            self._jobs.popleft()
        return len(self._jobs)

    def submit(self, documents: Sequence[Document]) -> "Future[Batch | None]":
        """After None, prepare the documents here: that gives the true error, if any."""
        self._sender.submit(messages.send, self._socket, messages.encode_documents(documents))
        self._jobs.append(self._receiver.submit(self._receive_batch, documents))
        return self._jobs[-1]

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for thread in (self._sender, self._receiver):
            thread.shutdown(cancel_futures=True)
        self._socket.close()

    def _receive_batch(self, documents: Sequence[Document]) -> "Batch | None":
        batch: Batch | None = self._receive()
        if batch is not None:
            batch.documents = documents
        return batch

    def _receive(self) -> Any:
        try:
            return pickle.loads(messages.receive(self._socket))
        except Exception:  # the child has ended, or a plugin's column cannot be read here
            self._has_failed = True
            return None
