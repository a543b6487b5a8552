"""Keeps a model in step with the journal."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import closing

from siftline.contract.batch import Batch
from siftline.documents import Document
from siftline.errors import StateError
from siftline.journal.base import Entry, UnavailableError
from siftline.journal.records import Completion, Cut, Label, Record, Relabel, Retraction
from siftline.model import Check, Model
from siftline.pool import Pool
from siftline.replica.local_copy import LocalCopy
from siftline.replica.maintenance import Maintenance, attempt
from siftline.replica.memos import memos_for
from siftline.replica.pacing import Pacer
from siftline.replica.replay import advance, build
from siftline.replica.storage import Storage
from siftline.replica.upgrade import Upgrade
from siftline.runtime.background import in_background
from siftline.runtime.memory import release_unused

SYNC_SECONDS = 0.05
RETRY_SECONDS = 1.0

log = logging.getLogger(__name__)


class Follower:
    """The reading half of a replica. Its calls belong to the thread that scores."""

    def __init__(
        self,
        connect: Callable[[], Storage],
        copy: LocalCopy | None = None,
        pool: Pool | None = None,
    ) -> None:
        self._connect, self._copy, self._pool = connect, copy, pool
        self._storage: Storage | None = None
        self._maintenance: Maintenance | None = None
        self._pacer = Pacer()
        self._learning = threading.Lock()  # held to change the ledger, or to read it from afar
        self._rebuild: Future[tuple[Model, int]] | None = None
        self._closed = False
        self.checks: deque[Check] = deque(maxlen=10_000)
        """On labels that were followed live, not replayed. Any thread may take from the left."""
        self.model: Model
        """Another object after each rebuild, so do not keep it across `sync`."""
        try:
            self._adopt(*self._build())
        except BaseException as error:
            if not (isinstance(error, UnavailableError) and copy):
                self.close()
                raise
            self._start_from(copy, error)

    @property
    def connected(self) -> bool:
        """False while it scores with the local copy, and has not yet read the journal."""
        return self._maintenance is not None

    @property
    def storage(self) -> Storage:
        """Raises UnavailableError while it is not connected."""
        if not (self.connected and self._storage):
            raise UnavailableError("Kafka has not been reached since the start; try again later")
        return self._storage

    @property
    def lag(self) -> int:
        """Records that are known to be in the journal and that the model has not read."""
        end = self._storage.journal.known_end if self._storage else 0
        return max(0, end - self.model.position)

    def sync(
        self, is_quick: Callable[[Document], bool] | None = None, prepared: Batch | None = None
    ) -> Document | None:
        """Learn what has arrived, for about 50 ms at most. Never waits for the network.

        At an amendment the model stays as it is until its successor is built in the background.
        Raises StateError only if the model cannot go on; the process should then end.

        With `is_quick`, it stops before a label whose document is not, and returns that document.
        The caller runs `Pipeline.prepare` on it elsewhere, and passes the batch to the next call.
        """
        deadline = time.monotonic() + SYNC_SECONDS
        if self._rebuild and self._rebuild.done():
            try:
                self._finish_rebuild(self._rebuild)
            except UnavailableError as error:
                log.warning("The model is not up to date, for now: %s", error)
        slow = None
        while not (self._rebuild or slow) and time.monotonic() < deadline:
            if not (page := self.storage.journal.poll(self.model.position)):
                break
            if prepared and _document_of(page[0][1]) == prepared.documents[0]:
                self._follow(page[:1], prepared)
                prepared = None
                continue
            for at, (_, record) in enumerate(page):
                if is_quick and (document := _document_of(record)) and not is_quick(document):
                    page, slow = page[:at], document
                    break
            self._follow(page)
        if self._maintenance and not self._rebuild:
            self._maintenance.start_due_jobs(self.model)
        return slow

    def catch_up(self) -> None:
        """Block until the model has read all that the journal holds now."""
        if self._rebuild:
            self._finish_rebuild(self._rebuild)
        journal = self.storage.journal
        end = journal.span().stop
        while self.model.position < end:
            for page in journal.read(self.model.position, end):
                self._follow(page)
                if self._rebuild:
                    break
            if self._rebuild or self.model.position < end:
                self._finish_rebuild(self._rebuild or self._start_rebuild())

    def save(self) -> None:
        """Leave a snapshot for the next start if that is worth it, waiting 20 s at most."""
        if self._maintenance and not self._rebuild:
            self._maintenance.finish(self.model)

    def close(self) -> None:
        self._closed = True
        if self._storage:
            self._storage.close()

    def _follow(self, page: list[Entry], prepared: Batch | None = None) -> None:
        """Learn a page up to the first sign that the past has changed, and there rebuild."""
        plain = 0
        for position, record in page:
            if _changes_the_past(record) or position != self.model.position + plain:
                break
            plain += 1
        if plain:
            with memos_for(self.storage, page[:plain]), self._learning:
                self.checks += advance(self.model, page[:plain], prepared, checked=True)
        if plain < len(page):
            self._start_rebuild()

    def _start_from(self, copy: LocalCopy, cause: UnavailableError) -> None:
        try:
            self.model = copy.load()
        except StateError as error:
            self.close()
            raise UnavailableError(f"{cause}; no local copy of the model helps: {error}") from cause
        message = "Scoring with the local copy of the model, at position %d, since: %s"
        log.warning(message, self.model.position, cause)
        self._start_rebuild(RETRY_SECONDS)

    def _build(self) -> tuple[Model, int]:
        def check_cancelled() -> None:
            if self._closed:
                raise CancelledError

        if self._storage is None:
            self._storage = self._connect()
            self._upgrade = Upgrade(self._storage)
            journal = self._storage.journal
            if self._storage.config.bootstrap and not journal.id:
                log.warning("There is no %s yet, so the model is empty.", journal.place)
        if not self.connected:
            attempt("erase what an earlier version kept of documents", self._upgrade.run)
            if self._pool or self._storage.config.bootstrap:
                return build(self._storage, None, check_cancelled, self._pool)
            # Workers and running servers stay in one process, which bounds their memory.
            with closing(Pool(self._storage.config)) as pool:
                return build(self._storage, None, check_cancelled, pool)
        with self._pacer.working():
            return build(self._storage, check_cancelled=check_cancelled)

    def _start_rebuild(self, delay: float = 0) -> Future[tuple[Model, int]]:
        def rebuild() -> tuple[Model, int]:
            time.sleep(delay)
            release_unused()
            return self._build()

        self._rebuild = in_background(rebuild)
        return self._rebuild

    def _finish_rebuild(self, rebuild: Future[tuple[Model, int]]) -> None:
        try:
            self._adopt(*rebuild.result())
        except UnavailableError:
            self._start_rebuild(RETRY_SECONDS)
            raise

    def _adopt(self, model: Model, replayed_from: int) -> None:
        assert self._storage
        with self._learning:
            self.model, self._rebuild = model, None
        self._maintenance = self._maintenance or Maintenance(
            self._storage, self._upgrade, self._copy
        )
        self._maintenance.model_replaced(replayed_from)
        log.debug("Built the model at position %d.", model.position)


def _document_of(record: Record | None) -> Document | None:
    return record.document if isinstance(record, Label) else None


def _changes_the_past(record: Record | None) -> bool:
    amends = isinstance(record, Retraction | Relabel | Completion)
    return amends or (isinstance(record, Cut) and record.imported)
