"""Feedback as it really comes: late, sparse and one-sided."""

import random
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from siftline.documents import Document
from siftline.files import Entry, in_batches

# Under a skew, this many labels are of the one class for each label of another.
SKEW_RATIO = 9


class Scored(Protocol):
    @property
    def probabilities(self) -> Mapping[str, float]: ...


Answer = TypeVar("Answer", bound=Scored, covariant=True)


class Learner(Protocol[Answer]):
    def learn(self, documents: list[Document], labels: list[str | None]) -> Sequence[Answer]:
        """Score each document and then learn its label, in order; None only scores."""


@dataclass(frozen=True)
class Schedule:
    """Which labels reach the learner, and when. The default is all of them, at once."""

    delay: int = 0
    """How many more documents are scored before a label arrives."""
    share: float = 1.0
    """The share of the documents that anyone labels."""
    mistakes_only: bool = False
    """Label a document only if its likeliest class was wrong, or there was none."""
    skew: str | None = None
    """Hold back other labels so that nine in ten are this one."""
    seed: int = 0


def play(
    learner: Learner[Answer], entries: Iterable[Entry], schedule: Schedule
) -> Iterator[tuple[Entry, Answer]]:
    """Each entry with its verdict from before its own label was learned, in order.

    Apart from `mistakes_only`, every learner gets the same labels at the same points. Labels
    that are still on their way when the entries end are never learned.
    """
    user = _User(schedule)
    if not schedule.delay and not schedule.mistakes_only:
        for batch in in_batches(entries):
            labels = [entry.label if user.labels(entry) else None for entry in batch]
            verdicts = learner.learn([entry.document for entry in batch], labels)
            yield from zip(batch, verdicts, strict=True)
        return

    late: deque[Entry | None] = deque()
    # No label falls due within the batch that holds its document, so each verdict is known
    # by the time that the user decides.
    for batch in in_batches(entries, rows=min(schedule.delay + 1, 512)):
        documents, labels, scored = [], [], []
        for waiting, entry in enumerate(batch):
            if len(late) + waiting > schedule.delay and (due := late.popleft()):
                documents.append(due.document)
                labels.append(due.label)
            scored.append(len(documents))
            documents.append(entry.document)
            labels.append(None)
        verdicts = learner.learn(documents, labels)
        for entry, row in zip(batch, scored, strict=True):
            chances = verdicts[row].probabilities
            right = max(chances, key=chances.__getitem__, default=None) == entry.label
            late.append(entry if user.labels(entry, right) else None)
            yield entry, verdicts[row]


class _User:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._random = random.Random(schedule.seed)
        self._given: Counter[bool] = Counter()

    def labels(self, entry: Entry, right: bool = False) -> bool:
        """Whether this entry's label is given. Call it once for each entry, in order."""
        schedule = self._schedule
        looked = self._random.random() < schedule.share
        if not looked or entry.label is None or (schedule.mistakes_only and right):
            return False
        favoured = schedule.skew in (None, entry.label)
        if not favoured and (self._given[False] + 1) * SKEW_RATIO > self._given[True]:
            return False
        self._given[favoured] += 1
        return True
