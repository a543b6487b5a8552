"""The servers' writes to the journal: labels, and their removal."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, TypeVar

from siftline.documents import Document, canonical_user
from siftline.journal.base import UnavailableError
from siftline.journal.identity import identity
from siftline.journal.records import Label, Retraction
from siftline.model import make_label
from siftline.model.ledger import Outcome
from siftline.monitor import Monitor
from siftline.replica import Removal, Replica
from siftline.serve.preparing import on_thread
from siftline.serve.trace import Trace

CATCH_UP_PAUSE_SECONDS = 0.005
THREADS, QUEUE_SECONDS = 8, 10

Result = TypeVar("Result")


class Opinion(NamedTuple):
    """A label as a client gave it."""

    document: Document
    label: str
    by: str


class Teacher:
    """Each call returns once its change is durable and, unless that takes long, learned.

    It raises InputError if the change is refused, and StateError if it may not be durable.
    `via` names the protocol for the log.
    """

    def __init__(
        self,
        replica: Replica,
        monitor: Monitor,
        trace: Trace,
        learn_until: Callable[[Callable[[], bool]], Awaitable[None]],
    ) -> None:
        self._replica, self._monitor, self._trace = replica, monitor, trace
        self._learn_until = learn_until
        # Apart, since removals wait for their turn, and labels must not wait behind them.
        self._labelling, self._removing = asyncio.Semaphore(THREADS), asyncio.Semaphore(THREADS)

    async def teach(self, via: str, opinions: Sequence[Opinion]) -> list[Outcome]:
        """Store labels. If one is refused, none is stored."""
        replica, now = self._replica, time.time()

        def store() -> tuple[list[Label], list[Outcome]]:
            labels = [make_label(*opinion, now) for opinion in opinions]
            return labels, replica.teach(labels)

        labels, outcomes = await _in_turn(self._labelling, store)
        for label, outcome in zip(labels, outcomes, strict=True):
            self._monitor.labelled(label.label, outcome)
            self._trace.label(via, label, outcome)
        final = {(label.identity, label.document.user): label for label in labels}.values()
        await self._learn_until(lambda: set(replica.model.ledger.review([*final])) <= {"repeat"})
        return outcomes

    async def forget_document(self, via: str, document: Document) -> bool:
        """Erase its user's labels on a document, or everybody's if it has no user.

        Returns whether there were any.
        """
        identities = frozenset([await on_thread(lambda: identity(document))])
        removal = await self.forget(via, identities, user=document.user)
        if document.user and not removal:  # a label without a user may name them as its author
            removal = await self.forget(via, identities, by=document.user)
        return bool(removal.labels)

    async def forget(
        self,
        via: str,
        identities: frozenset[bytes] = frozenset(),
        by: str | None = None,
        user: str | None = None,
        id: str | None = None,
    ) -> Removal:
        """Erase what matches all that is given, and the copies that are held for the page."""
        if (held := self._monitor.held) and (identities or user or id):
            held.drop(identities, user and canonical_user(user), id)
        removal = await self._remove(
            lambda: self._replica.forget(identities=identities, by=by, user=user, id=id)
        )
        if held and removal:
            held.drop(removal.documents)
        facts = {"via": via, "by": by, "user": user, "id": id, "labels": removal.labels.total()}
        self._trace.write("forget", facts)
        return removal

    async def undo(self, via: str, wanted: Retraction) -> Removal:
        """Take labels back. Their documents stay in the journal."""
        removal = await self._remove(lambda: self._replica.retract(wanted))
        facts = {"via": via, "by": wanted.by, "user": wanted.user or None}
        self._trace.write("undo", facts | {"labels": removal.labels.total()})
        return removal

    async def _remove(self, work: Callable[[], Removal]) -> Removal:
        removal = await _in_turn(self._removing, work)
        if removal:
            await self._learn_until(lambda: self._replica.model.position >= removal.position)
        return removal


async def _in_turn(threads: asyncio.Semaphore, work: Callable[[], Result]) -> Result:
    try:
        async with asyncio.timeout(QUEUE_SECONDS):
            await threads.acquire()
    except TimeoutError:
        raise UnavailableError("the journal is not keeping up; try again later") from None
    try:
        return await on_thread(work)
    finally:
        threads.release()
