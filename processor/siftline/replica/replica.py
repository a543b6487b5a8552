"""Follows the journal, and appends to it."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial

from siftline.config import Config
from siftline.contract.batch import Batch
from siftline.documents import canonical_user
from siftline.errors import InputError, StateError
from siftline.journal.records import Label, Repeat, Retraction
from siftline.model.ledger import Outcome
from siftline.pool import Pool
from siftline.replica.follower import Follower
from siftline.replica.local_copy import LocalCopy
from siftline.replica.memos import memos_for
from siftline.replica.removal import Removal, carry_out, plan
from siftline.replica.replay import advance
from siftline.replica.storage import Storage
from siftline.replica.validation import StageTrial, storage_fault


@contextmanager
def open_replica(
    config: Config,
    read_only: bool = False,
    local: bool = False,
    keep_copy: bool = False,
    pool: Pool | None = None,
) -> Iterator["Replica"]:
    """A replica that has caught up with the journal. Blocks; raises StateError.

    It is the cluster's if `config.bootstrap` is set and not `local`, else the state folder's.
    With `read_only` it writes and creates nothing. With `keep_copy` it keeps a cluster's model in
    the state folder too, and starts from that copy if Kafka is down. A replay at the start uses
    the `pool`, if the caller has one.
    """
    copy = LocalCopy(config) if keep_copy and config.bootstrap and not local else None
    with closing(Replica(partial(Storage, config, read_only, local), copy, pool)) as replica:
        yield replica
        replica.save()


class Replica(Follower):
    """A model that only the journal changes.

    `model`, `sync`, `catch_up`, `learn` and `save` belong to one thread at a time: the one that
    scores. The rest may come from any thread, and holds up no scoring while it waits.
    """

    def __init__(
        self,
        connect: Callable[[], Storage],
        copy: LocalCopy | None = None,
        pool: Pool | None = None,
    ) -> None:
        super().__init__(connect, copy, pool)
        self._trial = StageTrial(self.model.config)
        # Appended here but not yet learned, each with its position.
        self._unread: deque[tuple[int, Repeat]] = deque(maxlen=10_000)
        self._may_learn_first = True

    def review(self, labels: Sequence[Label]) -> list[Outcome | InputError]:
        """For each label, why it is refused or what it would do after the accepted ones."""
        return self._review(labels)[0]

    def check(self, labels: Sequence[Label]) -> list[Outcome]:
        """What each label would do. Raises InputError if any may not go into the journal."""
        return _accepted(self.review(labels))

    def teach(self, labels: Sequence[Label]) -> list[Outcome]:
        """Check the labels and block until they are durable. The model learns them in `sync`.

        After an InputError none is stored. After a StateError some may be; sending them again
        does no harm.
        """
        self.storage.require_append()
        reviews, known = self._review(labels)
        outcomes = _accepted(reviews)
        records = self._records(labels, outcomes, known)
        with self._learning:  # a redelivery would bring a forgotten text back
            records = [each for each in records if not self.model.ledger.is_redelivered(each)]
        if records:
            end = self.storage.journal.append(records)
            unread = [each.as_repeat() if isinstance(each, Label) else each for each in records]
            with self._learning:
                self._unread += enumerate(unread, end - len(records))
        return outcomes

    def learn(self, labels: Sequence[Label], prepared: Batch | None = None) -> list[Outcome]:
        """Like `teach` and then `catch_up`, but in bulk it runs the stages once and not twice.

        The documents of the labels that are no repeats may come `prepared`.
        """
        self.storage.require_append()
        self.catch_up()
        journal, start = self.storage.journal, self.model.position
        reviews = self.model.ledger.review(labels)
        outcomes = [outcome for outcome in reviews if not isinstance(outcome, InputError)]
        faulty = any(storage_fault(label, journal.max_record_bytes) for label in labels)
        if len(outcomes) == len(labels) > 0 and not faulty and self._may_learn_first:
            # Learning shows that the stages can read the documents. What it has made of the model
            # is right if the records then land at `start`; else the model is rebuilt.
            records = self._records(labels, outcomes, start)
            learned = self._may_learn_first = False
            page = list(enumerate(records, start))
            try:
                with memos_for(self.storage, page):
                    with suppress(StateError), self._learning:
                        advance(self.model, page, prepared, checked=False)
                        learned = True
                    if learned:
                        self._may_learn_first = journal.append(records) == start + len(records)
            finally:
                if not self._may_learn_first:
                    self._start_rebuild()
            self.catch_up()
            if learned:
                return outcomes
        outcomes = self.teach(labels)
        self.catch_up()
        return outcomes

    def retract(self, wanted: Retraction, id: str | None = None) -> Removal:
        """Undo or forget at once. Blocks until durable; `sync` then rebuilds."""
        removal = plan(self.storage, wanted, id)
        carry_out(self.storage, removal)
        return removal

    def forget(
        self,
        *,
        identities: frozenset[bytes] = frozenset(),
        by: str | None = None,
        user: str | None = None,
        id: str | None = None,
    ) -> Removal:
        """Take back and erase the labels that match all that is given, at a client's request.

        Unlike `retract` it waits for its turn, and raises BusyError if that is too far off.
        """
        if user is not None and not (user := canonical_user(user)):
            raise InputError("the user's name is blank")
        wanted = Retraction(identities=identities, by=by, user=user, erase=True)
        if not wanted.filters and id is None:
            raise InputError("say what to forget: documents, an author, a user or an id")
        self.storage.require_append()
        self._pacer.wait_for_turn()
        with self._pacer.working():
            return self.retract(wanted, id)

    def _review(self, labels: Sequence[Label]) -> tuple[list[Outcome | InputError], int]:
        """The reviews, and the end that the journal has if they have missed no record."""
        limit = self.storage.journal.max_record_bytes
        faults = [
            storage_fault(label, limit) or fault
            for label, fault in zip(labels, self._trial.faults(labels), strict=True)
        ]
        sound = [label for label, fault in zip(labels, faults, strict=True) if not fault]
        with self._learning:
            position = self.model.position
            while self._unread and self._unread[0][0] < position:
                self._unread.popleft()
            earlier = [label for at, label in self._unread if at >= position]
            outcomes = iter(self.model.ledger.review([*earlier, *sound])[len(earlier) :])
        return [fault or next(outcomes) for fault in faults], position + len(earlier)

    def _records(
        self, labels: Sequence[Label], outcomes: Sequence[Outcome], known: int
    ) -> list[Label | Repeat]:
        """Leave out the documents of repeats, unless the journal has grown past `known`."""
        if "repeat" not in outcomes or self.storage.journal.span().stop != known:
            return list(labels)
        pairs = zip(labels, outcomes, strict=True)
        return [label.as_repeat() if outcome == "repeat" else label for label, outcome in pairs]


def _accepted(reviews: Sequence[Outcome | InputError]) -> list[Outcome]:
    outcomes = []
    for review in reviews:
        if isinstance(review, InputError):
            raise review
        outcomes.append(review)
    return outcomes
