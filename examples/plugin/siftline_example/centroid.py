"""A stage that learns."""

from typing import Annotated

import numpy as np

from siftline.plugin import (
    FEATURES,
    NO_CLASS,
    SCORES,
    Arrays,
    Batch,
    LearningStage,
    Lesson,
    Options,
    Scores,
    about,
)

SLOTS = 2**16


class CentroidOptions(Options, frozen=True):
    sharpness: Annotated[float, about("How much a closer class is favoured.", gt=0)] = 20.0


class Centroid(LearningStage[CentroidOptions]):
    """Gives a document the class whose average document is most like it."""

    name = "centroid"
    options_type = CentroidOptions
    requires = (FEATURES,)
    provides = (SCORES,)

    def __init__(self, options: CentroidOptions) -> None:
        super().__init__(options)
        self._sums = np.zeros((0, SLOTS))  # a row for each class
        self._counts = np.zeros(0)

    def transform(self, batch: Batch) -> None:
        unlabelled = np.full(len(batch), NO_CLASS)
        self.learn(batch, Lesson(unlabelled, unlabelled))

    def learn(self, batch: Batch, lesson: Lesson) -> None:
        features = batch[FEATURES]
        classes = max(len(self._counts), lesson.targets.max() + 1)
        probabilities = np.zeros((len(batch), classes))
        for row, (target, previous) in enumerate(zip(lesson.targets, lesson.previous, strict=True)):
            at = features.indexes(row)
            slots, values = features.ids[at] % SLOTS, features.values[at]
            # Score first, with what the rows before have taught, and only then learn.
            if known := len(self._counts):
                likeness = (self._sums[:, slots] * values).sum(axis=1) / self._counts.clip(1)
                odds = np.exp(self.options.sharpness * (likeness - likeness.max()))
                probabilities[row, :known] = odds / odds.sum()
            if target >= known:
                self._sums = np.pad(self._sums, ((0, target + 1 - known), (0, 0)))
                self._counts = np.pad(self._counts, (0, target + 1 - known))
            for number, sign in ((previous, -1), (target, 1)):
                if number != NO_CLASS:
                    np.add.at(self._sums[number], slots, sign * values)
                    self._counts[number] += sign
        batch[SCORES] = Scores(probabilities)

    def state(self) -> Arrays:
        return {"sums": self._sums, "counts": self._counts}

    def restore(self, arrays: Arrays) -> None:
        self._sums, self._counts = arrays["sums"], arrays["counts"]
