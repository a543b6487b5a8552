"""The model as the servers use it: many callers on one event loop."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from siftline.documents import Document, Verdict
from siftline.errors import InputError, SiftlineError
from siftline.identity import identity
from siftline.journal.base import UnavailableError
from siftline.journal.records import Label, Retraction
from siftline.ledger import Outcome
from siftline.model import make_label
from siftline.replica import Replica
from siftline.replica.background import in_background

FOLLOW_SECONDS = 0.1
HURRIED_SECONDS = 0.005
LEARN_SECONDS = 5
WRITERS = 8
QUEUE_SECONDS = 10

Result = TypeVar("Result")
Waiting = list[tuple[Document, asyncio.Future[Verdict]]]

log = logging.getLogger(__name__)


class Service:
    """Scores on the event loop, since handing a mail to a thread costs as much as scoring it.

    Only what waits for the journal runs on other threads.
    """

    def __init__(self, replica: Replica) -> None:
        self.replica = replica
        self._waiting: dict[bool, Waiting] = {False: [], True: []}
        self._writers = asyncio.Semaphore(WRITERS)

    async def classify(self, document: Document, explain: bool = False) -> Verdict:
        """Scored together with all that arrive in the same turn of the loop; no timer runs.

        Raises InputError if a stage fails on this document, and StateError if the model is broken.
        """
        loop, waiting = asyncio.get_running_loop(), self._waiting[explain]
        if not waiting:
            loop.call_soon(self._score_waiting, explain)
        answer: asyncio.Future[Verdict] = loop.create_future()
        waiting.append((document, answer))
        return await answer

    async def teach(self, document: Document, label: str, by: str) -> Outcome:
        """Return once the label is durable and, unless that takes 5 s more, learned.

        Raises InputError if it is refused, and StateError if it may not be durable.
        """
        labels = [make_label(document, label, by, time.time())]
        outcomes = await self._write(lambda: self.replica.teach(labels))
        await self._until(lambda: self._has_learned(labels))
        return outcomes[0]

    async def forget(self, document: Document, by: str) -> bool:
        """Erase the document's labels, whoever gave them; False if it had none. Waits as `teach`."""
        wanted, before = Retraction(identities=frozenset([identity(document)])), self.replica.model
        removal = await self._write(lambda: self.replica.retract(wanted))
        if removal:
            log.info("%r had a document forgotten.", by)
            end = removal.retraction.end
            await self._until(
                lambda: (now := self.replica.model) is not before and now.position > end
            )
        return bool(removal.labels)

    async def follow(self) -> None:
        """Learn what any process adds to the journal, for ever. Raises StateError."""
        while True:
            before = self.replica.model.position
            self.replica.sync()
            idle = self.replica.model.position == before
            await asyncio.sleep(FOLLOW_SECONDS if idle else HURRIED_SECONDS)

    def _score_waiting(self, explain: bool) -> None:
        waiting, self._waiting[explain] = self._waiting[explain], []
        self._score(waiting, explain)

    def _score(self, waiting: Waiting, explain: bool) -> None:
        documents = [document for document, _ in waiting]
        try:
            verdicts = self.replica.model.classify(documents, explain)
            self.replica.observe(documents)
        except Exception as error:
            if len(waiting) > 1:
                for one in waiting:
                    self._score([one], explain)
            elif not waiting[0][1].done():
                waiting[0][1].set_exception(_as_own(error))
            return
        for (_, answer), verdict in zip(waiting, verdicts, strict=True):
            if not answer.done():
                answer.set_result(verdict)

    async def _write(self, work: Callable[[], Result]) -> Result:
        try:
            await asyncio.wait_for(self._writers.acquire(), QUEUE_SECONDS)
        except TimeoutError:
            raise UnavailableError("the journal is not keeping up; try again later") from None
        try:
            return await asyncio.wrap_future(in_background(work))
        finally:
            self._writers.release()

    def _has_learned(self, labels: Sequence[Label]) -> bool:
        return all(outcome == "repeat" for outcome in self.replica.model.ledger.review(labels))

    async def _until(self, learned: Callable[[], bool]) -> None:
        deadline = time.monotonic() + LEARN_SECONDS
        self.replica.sync()
        while not learned() and time.monotonic() < deadline:
            await asyncio.sleep(HURRIED_SECONDS)
            self.replica.sync()


def _as_own(error: Exception) -> SiftlineError:
    if isinstance(error, SiftlineError):
        return error
    log.warning("A stage failed on a document.", exc_info=error)
    return InputError(f"a stage fails on this document: {type(error).__name__}")
