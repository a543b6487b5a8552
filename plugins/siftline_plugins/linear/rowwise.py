"""Drives a kernel through a batch, pausing it where its tables must change."""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from siftline.plugin import (
    FEATURES,
    NO_CLASS,
    SCORES,
    Batch,
    Doubles,
    FeatureIds,
    Indexes,
    LearningStage,
    Options,
    Values,
    inline,
)

SomeOptions = TypeVar("SomeOptions", bound=Options)
Run = Callable[[int, Indexes, Doubles], None]
"""Scores and learns the rows from a first one on, one for each target, into probabilities."""


class Rows(NamedTuple):
    """The arrays of `Features`."""

    ids: FeatureIds
    values: Values
    bounds: Indexes


def rows_of(batch: Batch) -> Rows:
    features = batch[FEATURES]
    return Rows(features.ids, features.values, features.bounds)


@inline
def only_scores(targets: Indexes) -> bool:
    row = 0
    while row < len(targets) and targets[row] == NO_CLASS:
        row += 1
    return row == len(targets)


class RowwiseLearner(LearningStage[SomeOptions]):
    """A learner that starts with two classes and adds one at the row where it appears."""

    requires = (FEATURES,)
    provides = (SCORES,)

    @property
    @abstractmethod
    def _classes(self) -> int: ...

    @abstractmethod
    def _add_class(self) -> None: ...

    def _labels_until_pause(self) -> int | None:
        return None

    def _after_labels(self, count: int) -> None:
        pass

    def _classes_after(self, targets: Indexes) -> int:
        return max([self._classes - 1, *targets.tolist()]) + 1

    def _drive(self, run: Run, targets: Indexes) -> Doubles:
        probabilities = np.zeros((len(targets), self._classes_after(targets)))
        labelled = (targets != NO_CLASS).nonzero()[0].tolist()
        row = 0
        while labelled:
            into, due = probabilities, labelled[: self._labels_until_pause()]
            if probabilities.shape[1] > self._classes:
                known = np.logical_and.accumulate(targets[due] < self._classes)
                due = due[: known.sum()]
            if not due:  # a new class, which its first row is scored without
                due = labelled[:1]
                run(row, np.full(due[0] + 1 - row, NO_CLASS), probabilities)
                while targets[due[0]] >= self._classes:
                    self._add_class()
                into = np.empty_like(probabilities)
            run(row, targets[row : due[-1] + 1], into)
            self._after_labels(len(due))
            row, labelled = due[-1] + 1, labelled[len(due) :]
        if row < len(targets):
            run(row, targets[row:], probabilities)
        return probabilities
