"""Incremental inverse document frequency."""

from dataclasses import replace

import numpy as np

from siftline.plugin import (
    FEATURES,
    NO_CLASS,
    Arrays,
    Batch,
    FeatureIds,
    LearningStage,
    Lesson,
    Options,
    StageType,
    hookimpl,
)

SLOTS = 2**20


class Idf(LearningStage[Options]):
    """Weighs features by how rare they are, and scales each group to length 1."""

    name = "idf"
    requires = provides = (FEATURES,)

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._counts = np.zeros(SLOTS + 1, np.uint32)

    def transform(self, batch: Batch) -> None:
        nothing = np.full(len(batch), NO_CLASS)
        self.learn(batch, Lesson(nothing, nothing))

    def learn(self, batch: Batch, lesson: Lesson) -> None:
        features = batch[FEATURES]
        values = features.values.copy()
        for row in range(len(batch)):
            for start, end in features.bounds[:, row : row + 2]:
                counts = self._counts[features.ids[start:end] % SLOTS]
                weights = np.log((1 + self._counts[-1]) / (1 + counts)) + 1
                values[start:end] = weights / np.linalg.norm(weights)
            if lesson.targets[row] != NO_CLASS and lesson.previous[row] == NO_CLASS:
                self.observe(features.ids[features.indexes(row)])
        batch[FEATURES] = replace(features, values=values)

    def observe(self, ids: FeatureIds) -> None:
        self._counts[ids % SLOTS] += 1
        self._counts[-1] += 1

    def state(self) -> Arrays:
        return {"counts": self._counts}

    def restore(self, arrays: Arrays) -> None:
        self._counts = arrays["counts"]


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Idf]
