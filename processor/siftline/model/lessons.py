"""What the learning stages are told, and how well they had guessed it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from siftline.contract.batch import SCORES, Batch
from siftline.contract.stage import NO_CLASS, Lesson
from siftline.documents import Document
from siftline.jit.arrays import Indexes
from siftline.journal.records import Label
from siftline.model.classes import ClassTable
from siftline.model.hiding import Standing, move_probabilities
from siftline.model.labelled import Classes
from siftline.model.ledger import Change, Row

_NO_DOCUMENT = Document(text="")


class Check(NamedTuple):
    """Whether the model had thought a label likeliest, just before it learned it."""

    by: str
    right: bool


class LearnedBatch(NamedTuple):
    """A batch that has been scored and learned."""

    batch: Batch
    lesson: Lesson
    standings: list[Standing]

    def checks(self, table: ClassTable, several: bool) -> list[Check]:
        """One for each label that was learned by a model with enough classes to guess."""
        probabilities, lesson = self.batch[SCORES].probabilities, self.lesson
        if not probabilities.size:
            return []
        move_probabilities(probabilities, self.standings, table.merged, several)
        if several:
            guesses = [tuple(np.flatnonzero(row > 0.5)) for row in probabilities]
        else:
            guesses = [(best,) for best in probabilities.argmax(1).tolist()]
        rows = zip(lesson.authors, guesses, lesson.classes, strict=True)
        return [
            Check(by, guess == classes)
            for (by, guess, classes), target, standing in zip(
                rows, lesson.targets.tolist(), self.standings, strict=True
            )
            if target != NO_CLASS and standing.known
        ]


def document_of(row: Row) -> Document:
    if isinstance(row, Label):
        return row.document
    return row if isinstance(row, Document) else _NO_DOCUMENT


def lesson_of(changes: Sequence[Change], authors: Sequence[str]) -> Lesson:
    """From what the ledger made of each row."""
    targets, classes = _columns([given for given, _ in changes])
    previous, previous_classes = _columns([earlier for _, earlier in changes])
    return Lesson(targets, previous, authors, classes, previous_classes)


def _columns(labels: list[Classes | None]) -> tuple[Indexes, list[Classes]]:
    highest = [NO_CLASS if one is None else one[-1] if one else 0 for one in labels]
    return np.fromiter(highest, np.int64, len(highest)), [one or () for one in labels]
