"""Teaches a replica the entries of `siftline learn`, and knows how far it got."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing

from msgspec import Struct
from msgspec.structs import replace

from siftline.cli.output import progress
from siftline.cli.removal import counted
from siftline.contract.batch import Batch
from siftline.documents import Document
from siftline.documents.labels import split_labels
from siftline.errors import InputError, StateError
from siftline.files.entry import Entry, how_to_label, in_batches
from siftline.files.mixing import Mixer
from siftline.journal.records import Label
from siftline.model import make_label
from siftline.pool import Pool
from siftline.replica import Replica
from siftline.runtime.background import read_ahead

_BUILT_IN = "siftline_plugins."
_RERUN = "running this again learns nothing twice."


class _Row(Struct, gc=False):
    """A label, with its number and place in the input."""

    number: int
    place: str
    label: Label

    @property
    def document(self) -> Document:
        return self.label.document


class LearningRun:
    """Learns all that comes before the first fault in the input, and stops there."""

    def __init__(self, replica: Replica, pool: Pool, by: str | None) -> None:
        self._replica, self._pool, self._by = replica, pool, by
        self._fault: tuple[int, str] | None = None  # the first one's row number and message
        self._furthest = -1, ""  # the number and place of the last row that was learned
        self.outcomes: Counter[str] = Counter()

    def in_order(self, entries: Iterable[Entry]) -> None:
        for batch, prepared in self._prepared(in_batches(self._rows(entries))):
            try:
                self._teach(batch, prepared)
            except StateError as error:
                raise StateError(
                    f"{error}. What came before {batch[0].place} was learned, and perhaps up to "
                    f"{batch[-1].place}; {_RERUN}"
                ) from error
            if self._fault and self._fault[0] <= batch[-1].number:
                break

    def mixed(self, entries: Iterable[Entry]) -> None:
        """Reads and checks the input in its own order first, to know where it must stop."""
        with ExitStack() as stack:
            mixer = stack.enter_context(closing(Mixer(_Row)))
            for row in self._acceptable(self._rows(entries)):
                mixer.add(row, row.label.identity, row.document.user)
            count = mixer.count
            mixed = stack.enter_context(closing(read_ahead(in_batches(mixer.drain()))))
            for batch, prepared in self._prepared(mixed, count):
                try:
                    self._teach(batch, prepared)
                except StateError as error:
                    raise StateError(
                        f"{error}. At least {self.outcomes.total():,} of the {count:,} "
                        f"labels were learned, from all over the input; {_RERUN}"
                    ) from error

    def check(self) -> None:
        """Raise InputError if the input had a fault, saying what was learned all the same."""
        if not self._fault:
            if not self.outcomes:
                raise InputError("no documents were found")
            return
        (number, message), (furthest, place) = self._fault, self._furthest
        if not self.outcomes:
            extent = "Nothing was learned."
        elif furthest < number:
            extent = f"All up to {place} was learned ({self.summary()}), and nothing after it; "
        else:
            extent = f"All before it was learned, and by mixing some after it ({self.summary()}); "
        raise InputError(f"{message}. {extent}{_RERUN if self.outcomes else ''}")

    def counts(self) -> dict[str, int]:
        names = {"new": "new", "repeats": "repeat", "corrections": "correction"}
        return {name: self.outcomes[outcome] for name, outcome in names.items()}

    def summary(self) -> str:
        new, repeats, corrections = self.counts().values()
        return (
            f"{counted(self.outcomes.total(), 'label')}: {new:,} new, "
            f"{counted(repeats, 'repeat')}, {counted(corrections, 'correction')}"
        )

    def _rows(self, entries: Iterable[Entry]) -> Iterator[_Row]:
        """The rows before the first one that cannot be read or has no label."""
        number = 0
        try:
            for entry in entries:
                if not entry.label:
                    raise InputError(
                        f"{entry.place}: it has no label; give one with --label, or "
                        + how_to_label(entry)
                    )
                by = self._by or entry.by or ""
                label = make_label(entry.document, entry.label, by, time.time())
                yield _Row(number, entry.place, label)
                number += 1
        except InputError as error:
            self._fault = number, str(error)

    def _acceptable(self, rows: Iterable[_Row]) -> Iterator[_Row]:
        """The rows before the first whose label would be refused, as for one class too many."""
        model = self._replica.model
        # The full review runs the stages, which is slow. Only Kafka's limit on a record's size
        # and stages from elsewhere can refuse a document itself.
        foreign = any(
            not type(each).__module__.startswith(_BUILT_IN) for each in model.pipeline.stages
        )
        review_all = (
            self._replica.review if foreign or model.config.bootstrap else model.ledger.review
        )
        # A review must know the earlier labels that count towards a limit: the first of each class
        # and, under a daily cap, each author's new ones.
        classes: set[str] = set()
        firsts: list[Label] = []
        capped: dict[str, list[Label]] = defaultdict(list)
        for batch in progress(in_batches(rows), "Reading"):
            authors = dict.fromkeys(row.label.by for row in batch)
            earlier = [*firsts, *(each for by in authors for each in capped.get(by, ()))]
            reviews = review_all(earlier + [row.label for row in batch])[len(earlier) :]
            if "new" in reviews:
                self._pool.expect([row.document for row in batch])
            for row, review in zip(batch, reviews, strict=True):
                if isinstance(review, InputError):
                    self._fault = row.number, f"{row.place}: {review}"
                    return
                if not classes.issuperset(names := split_labels(row.label.label)):
                    classes.update(names)
                    firsts.append(_without_text(row.label))
                elif review == "new" and model.config.feedback.daily_cap:
                    capped[row.label.by].append(_without_text(row.label))
                yield row

    def _prepared(
        self, batches: Iterable[list[_Row]], total: int | None = None
    ) -> Iterator[tuple[list[_Row], Batch | None]]:
        def documents_of(batch: list[_Row]) -> list[Document]:
            reviews = self._replica.model.ledger.review([row.label for row in batch])
            return [row.document for row, it in zip(batch, reviews, strict=True) if it != "repeat"]

        pipeline = self._replica.model.pipeline
        return self._pool.ahead(pipeline, progress(batches, "Learning", total), documents_of)

    def _teach(self, batch: list[_Row], prepared: Batch | None) -> None:
        """Learn the rows that lie before the first fault, which may turn out to be among them."""
        while batch := [row for row in batch if not self._fault or row.number < self._fault[0]]:
            now = time.time()
            labels = [replace(row.label, time=now) for row in batch]
            try:
                self.outcomes.update(self._replica.learn(labels, prepared))
            except InputError:
                refusals = [
                    (row.number, f"{row.place}: {review}")
                    for row, review in zip(batch, self._replica.review(labels), strict=True)
                    if isinstance(review, InputError)
                ]
                if not refusals:
                    raise
                self._fault = min(refusals)
            else:
                self._furthest = max(self._furthest, *((row.number, row.place) for row in batch))
                return


def _without_text(label: Label) -> Label:
    return replace(label, document=Document(text=label.label, user=label.document.user))
