"""The model's memory of the journal: its classes, documents, authors and sources."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from siftline.config import Config
from siftline.config.options import suggest
from siftline.contract.stage import NO_CLASS, Arrays
from siftline.documents import MAX_NAME_LENGTH, Document
from siftline.documents.labels import (
    canonical_label,
    is_one_class,
    join_labels,
    needs_multilabel,
    split_labels,
)
from siftline.errors import InputError
from siftline.journal.recent import RecentKeys
from siftline.journal.records import Label, Repeat
from siftline.model.authors import DAY_SECONDS, Authors
from siftline.model.classes import ClassTable
from siftline.model.hiding import Standing
from siftline.model.labelled import Classes, LabelledDocuments, digest

MAX_SOURCES = 100_000

Outcome = Literal["new", "repeat", "correction"]
Row = Label | Repeat | Document
"""A record to learn from, or a document that is only scored."""
Change = tuple[Classes | None, Classes | None]
"""The classes to learn and those that they correct, each None if there is no such label."""
_NO_CHANGE: Change = None, None


class Entered(NamedTuple):
    """For each row that has a document: the model as that row met it, and what it teaches."""

    standings: list[Standing]
    changes: list[Change]


class Ledger:
    """Decides what each label in the journal teaches. Entering a label never fails.

    Other settings than `multilabel` bear only on what may go into the journal, so they cannot
    make readers disagree.
    """

    def __init__(self, config: Config) -> None:
        self._allowed = dict.fromkeys(map(canonical_label, config.feedback.labels))
        self._cap, self._several = config.feedback.daily_cap, config.multilabel
        self._min_labels, self.peak_depth = config.verdict.min_labels, 0
        """The most labels that the model has rested on so far; it decides if that is trained."""
        self.restore({"authors": []}, {})

    @property
    def classes(self) -> list[str]:
        """The lower-case name of each class number."""
        return self.table.names

    @property
    def authors(self) -> dict[str, int]:
        """How many new labels and corrections each recent author gave."""
        return self._authors.totals()

    def standing(self) -> Standing:
        table = self.table
        if len(table.names) - len(table.hidden) < (1 if self._several else 2):
            return Standing(0, False, table.hidden)
        return Standing(len(table.names), self.peak_depth >= self._min_labels, table.hidden)

    def label_of(self, identity: bytes, user: str | None = None) -> str | None:
        """The label that a user's document has now, in lower case."""
        return self._label_of(*self._documents.keys_of([identity], [user]))

    def is_redelivered(self, label: Label | Repeat) -> bool:
        return bool(label.source and self._sources.get(digest(label.source)) is not None)

    def check(self, labels: list[Label]) -> None:
        """Raise InputError if these labels may not go into the journal."""
        if not self._cap:  # then a refusal follows from these alone, whatever the document
            labels = list({(each.label, each.by, each.source): each for each in labels}.values())
        for outcome in self.review(labels):
            if isinstance(outcome, InputError):
                raise outcome

    def review(self, labels: Sequence[Label | Repeat]) -> list[Outcome | InputError]:
        """What each label would do after the accepted ones before it. Changes nothing."""
        classes = set(self.table.labels)
        passed: set[tuple[str, str]] = set()
        accepted: dict[int, str] = {}
        given: Counter[tuple[str, int]] = Counter()
        outcomes: list[Outcome | InputError] = []
        keys = self._documents.keys_of(
            [each.identity for each in labels], [each.user for each in labels]
        )
        for label, key in zip(labels, keys, strict=True):
            if label.source and self.is_redelivered(label):
                outcomes.append("repeat")
                continue
            previous = accepted.get(key) or self._label_of(key)
            if self._cap or (label.label, label.by) not in passed:
                if refusal := self._refusal(label, classes, previous is None, given):
                    outcomes.append(InputError(refusal))
                    continue
                classes.update(split_labels(label.label))
                passed.add((label.label, label.by))
            accepted[key] = label.label
            if previous is None:
                if self._cap:
                    given[label.by, _day(label)] += 1
                outcomes.append("new")
            else:
                outcomes.append("repeat" if previous == label.label else "correction")
        return outcomes

    def enter(self, rows: Sequence[Row]) -> Entered:
        """Take note of the records among the rows, in order."""
        labels = [row for row in rows if isinstance(row, Label)]
        identities, users = (
            [each.identity for each in labels],
            [each.document.user for each in labels],
        )
        keys, table = iter(self._documents.keys_of(identities, users)), self.table
        standings, changes = entered = Entered([], [])
        known, trained, hidden = standing = self.standing()
        for row in rows:
            if not trained or known != len(table.names) or hidden is not table.hidden:
                self.note_depth()
                known, trained, hidden = standing = self.standing()
            if isinstance(row, Label):
                changes.append(self._enter(row, next(keys)))
            elif isinstance(row, Document):
                changes.append(_NO_CHANGE)
            else:
                self._is_first_delivery(row)
                continue
            standings.append(standing)
        self.note_depth()
        return entered

    def note_depth(self) -> None:
        """Raise `peak_depth` to the labels that two classes each have, or twice those of four.

        With several labels, it is the documents that one class has and that it lacks.
        """
        counts = self.table.counts
        if self._several:
            depth = max((min(count, self.documents - count) for count in counts), default=0)
        else:
            ranked = sorted([0, 0, 0, 0, *counts])
            depth = max(ranked[-2], 2 * ranked[-4])
        self.peak_depth = max(self.peak_depth, depth)

    def rename_class(self, old: str, new: str | None) -> None:
        """Rename a class, or merge it into one that exists. With None for `new`, remove it."""
        if old not in self.classes:
            return
        number = self.classes.index(old)
        if new is None:
            self._documents.remove_class(number)
            self.table.retire(number)
        elif new in self.classes:
            heir = self.classes.index(new)
            self.table.retire(number, heir, shared=self._documents.merge_class(number, heir))
        else:
            self.classes[number] = new

    def forget_user(self, user: str) -> bool:
        """Forget which documents a user labelled. False if the user surely labelled none."""
        return self._documents.forget_user(user)

    def forget_author(self, author: str) -> bool:
        """Forget an author's name and counts. False if the author is not known."""
        return self._authors.forget(author)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        tables = {"documents": self._documents.state(), "sources": self._sources.state()}
        facts = {"authors": self._authors.state(), "documents": self.documents}
        facts["unused_lists"] = self.unused_lists
        return self.table.state() | facts, {
            f"{table}.{name}": array
            for table, arrays in tables.items()
            for name, array in arrays.items()
        }

    def restore(self, facts: dict[str, Any], arrays: Arrays) -> None:
        def part(prefix: str) -> Arrays:
            return {name.removeprefix(prefix): array for name, array in arrays.items()}

        self.table = ClassTable(facts)
        self.documents: int = facts.get("documents", sum(self.table.counts))
        """How many documents have been given a label."""
        self.unused_lists: int = facts.get("unused_lists", 0)
        """How many labels taught nothing, since they are lists and `multilabel` is off."""
        self._authors = Authors(facts["authors"])
        self._documents = LabelledDocuments(self.table, self._several, part("documents."))
        self._sources = RecentKeys(MAX_SOURCES, part("sources."))

    def _label_of(self, key: int) -> str | None:
        classes = self._documents.classes_of(key)
        return None if classes is None else join_labels(self.classes[each] for each in classes)

    def _is_first_delivery(self, label: Label | Repeat) -> bool:
        """Notes its source, if it has one."""
        is_first = not self.is_redelivered(label)
        if is_first and label.source:
            self._sources.put(digest(label.source))
        return is_first

    def _enter(self, label: Label, key: int) -> Change:
        table = self.table
        if label.source and not self._is_first_delivery(label):
            return _NO_CHANGE
        if is_one_class(label.label):
            classes: Classes = (table.number(label.label),)
        elif self._several:
            names = split_labels(label.label)
            classes = tuple(sorted(table.number(name, names) for name in names))
        else:
            self.unused_lists += 1
            return _NO_CHANGE
        previous = self._documents.classes_of(key)
        if classes == previous or NO_CLASS in classes:  # two writers each took the last place
            return _NO_CHANGE
        if previous is None:
            self.documents += 1
        else:
            self.note_depth()  # only a correction can lower it, so other labels need not look
        self._documents.put(key, label.document.user, classes)
        for number in classes:
            table.count(number, 1)
        for number in previous or ():
            table.count(number, -1)
        self._authors.credit(label.by, label.time, previous is None)
        return classes, previous

    def _refusal(
        self, label: Label | Repeat, classes: set[str], new: bool, given: Counter[tuple[str, int]]
    ) -> str | None:
        names = split_labels(label.label)
        if len(names) != 1 and not self._several:
            return needs_multilabel(label.label)
        for name in names if self._allowed else ():
            if name not in self._allowed:
                hint = suggest(name, list(self._allowed))
                return f"the label {name!r} is not in feedback.labels; {hint}"
        unknown = [name for name in names if name not in classes]
        if unknown and len(classes) + len(unknown) > (limit := self.table.limit):
            return f"the model has at most {limit:,} classes, so {unknown[-1]!r} cannot be one"
        if len(label.by) > MAX_NAME_LENGTH:
            return f"an author's name has at most {MAX_NAME_LENGTH} characters"
        if self._cap and new:
            day = _day(label)
            if given[label.by, day] + self._authors.new_documents(label.by, day) >= self._cap:
                return f"the author {label.by!r} has reached feedback.daily_cap ({self._cap})"
        return None


def _day(label: Label | Repeat) -> int:
    return int(label.time // DAY_SECONDS)
