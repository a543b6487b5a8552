"""Online logistic regression."""

import numpy as np

from siftline.plugin import (
    FEATURES,
    NO_CLASS,
    SCORES,
    Arrays,
    Batch,
    Doubles,
    LearningStage,
    Lesson,
    Options,
    Scores,
    StageType,
    hookimpl,
)

SLOTS = 2**20


class Logistic(LearningStage[Options]):
    """Learns by stochastic gradient descent, with a rate for each feature."""

    name = "logistic"
    requires = (FEATURES,)
    provides = (SCORES,)

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._table = np.zeros((0, 2, SLOTS), np.float32)

    def transform(self, batch: Batch) -> None:
        nothing = np.full(len(batch), NO_CLASS)
        self.learn(batch, Lesson(nothing, nothing))

    def learn(self, batch: Batch, lesson: Lesson) -> None:
        features = batch[FEATURES]

        def shares(row: int) -> Doubles:
            at = features.indexes(row)
            weights: Doubles = self._table[:, 0, features.ids[at] % SLOTS].astype(float)
            return weights * features.values[at]

        def softmax(row: int) -> Doubles:
            logits = shares(row).sum(1)
            odds: Doubles = np.exp(logits - logits.max(initial=-np.inf))
            return odds / odds.sum()

        def evidence(row: int, label: int, over: int) -> tuple[float, Doubles]:
            difference = shares(row)[label] - shares(row)[over]
            return float(difference.sum()), difference

        result = np.zeros((len(batch), max(len(self._table), lesson.targets.max() + 1)))
        for row, target in enumerate(lesson.targets):
            result[row, : len(self._table)] = softmax(row)
            if target == len(self._table):
                self._table = np.concatenate([self._table, np.zeros((1, 2, SLOTS), np.float32)])
            if target != NO_CLASS:
                at = features.indexes(row)
                slots = features.ids[at] % SLOTS
                error = softmax(row) - (np.arange(len(self._table)) == target)
                gradient = np.outer(error, features.values[at])
                self._table[:, 1, slots] += gradient**2
                self._table[:, 0, slots] -= (
                    0.5 * gradient / np.sqrt(self._table[:, 1, slots] + 1e-5)
                )
        batch[SCORES] = Scores(result, evidence)

    def state(self) -> Arrays:
        return {"table": self._table}

    def restore(self, arrays: Arrays) -> None:
        self._table = arrays["table"]


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Logistic]
