"""What the learners that descend a gradient share: tables, classes, mini-batches and L2."""

from typing import Annotated, Literal, TypeVar

import numpy as np

from siftline.plugin import (
    FEATURES,
    NO_CLASS,
    SCORES,
    Arrays,
    Batch,
    Doubles,
    Features,
    Indexes,
    LearningStage,
    Lesson,
    Options,
    Scores,
    about,
)
from siftline_plugins.linear import kernels
from siftline_plugins.linear.kernels import EMPHASIS, SQUARES, Rows, Rule, Tables
from siftline_plugins.linear.table import busier_half, rows_for, widen

# L2 touches every weight, so it is applied for this many labels at once.
L2_PERIOD = 256
WEIGHT_COLUMNS = np.s_[:, 1::2]


class DescentOptions(Options, frozen=True):
    optimizer: Annotated[
        Literal["adagrad", "sgd"], about("A falling rate for each feature, or one constant rate.")
    ] = "adagrad"
    rate: Annotated[float, about("The learning rate.", gt=0, le=1e6)] = 0.5
    damping: Annotated[float, about("AdaGrad's starting sum of squares.", gt=0, le=1e6)] = 1e-4
    batch_size: Annotated[int, about("Labels whose steps are averaged into one.", ge=1)] = 1
    l2: Annotated[float, about("The L2 penalty, beside the mean loss.", ge=0, le=1e6)] = 0.0
    emphasis: Annotated[
        float, about("How much features that tell classes apart are stressed.", ge=0, le=100)
    ] = 1.0
    bits: Annotated[int, about("The table has 2^bits features of 24 bytes.", ge=4, le=26)] = 20


SomeOptions = TypeVar("SomeOptions", bound=DescentOptions)


class DescentLearner(LearningStage[SomeOptions]):
    """A linear model without an intercept, which one-sided feedback would only tilt."""

    requires = (FEATURES,)
    provides = (SCORES,)

    def __init__(self, options: SomeOptions, hinge: bool, vote: float) -> None:
        super().__init__(options)
        adaptive = options.optimizer == "adagrad"
        self._rule = Rule(
            float(options.rate),
            adaptive,
            float(options.damping),
            hinge,
            float(options.emphasis),
            float(vote),
            0.5,
        )
        self._period = options.batch_size
        if options.l2:
            self._period *= -(-L2_PERIOD // options.batch_size)
        weights, tallies = (np.zeros((2**options.bits, 3), np.float32) for _ in range(2))
        steps = np.zeros_like(weights) if options.batch_size > 1 else weights
        self._tables = Tables(weights, tallies, np.zeros(2), steps)
        self._labels = np.zeros(1, np.int64)

    def transform(self, batch: Batch) -> None:
        unlabelled = np.full(len(batch), NO_CLASS)
        self.learn(batch, Lesson(unlabelled, unlabelled))

    def learn(self, batch: Batch, lesson: Lesson) -> None:
        features, targets = batch[FEATURES], lesson.targets
        rows = Rows(features.ids, features.values, features.bounds)
        probabilities = np.zeros((len(batch), max(self._classes, targets.max(initial=0) + 1)))

        def run(first: int, targets: Indexes, into: Doubles) -> None:
            kernels.run(
                self._tables, self._rule, rows, first, targets, lesson.previous[first:], into
            )

        row = 0
        while row < len(batch):
            into = probabilities
            end = row + self._rows_until_pause(targets[row:])
            if end == row:  # a new class, which this row is scored without
                run(row, np.full(1, NO_CLASS), probabilities)
                while targets[row] >= self._classes:
                    self._add_class()
                end, into = row + 1, np.empty_like(probabilities)
            run(row, targets[row:end], into)
            self._after_labels(np.count_nonzero(targets[row:end] != NO_CLASS))
            row = end
        batch[SCORES] = Scores(probabilities, lambda *which: self._evidence(features, *which))

    def state(self) -> Arrays:
        arrays: Arrays = {**self._tables._asdict(), "labels": self._labels}
        if self.options.batch_size == 1:
            del arrays["steps"]
        return arrays

    def restore(self, arrays: Arrays) -> None:
        weights, self._labels = arrays["weights"], arrays["labels"]
        steps = arrays.get("steps", weights)
        self._tables = Tables(weights, arrays["tallies"], arrays["documents"], steps)

    @property
    def _classes(self) -> int:
        return len(self._tables.documents)

    def _rows_until_pause(self, targets: Indexes) -> int:
        """How far a kernel can run before a class appears, a mini-batch ends or L2 is due."""
        pauses = [len(targets), *(targets >= self._classes).nonzero()[0][:1].tolist()]
        if self._period > 1:
            every = self._period if self.options.batch_size == 1 else self.options.batch_size
            due = every - self._labels[0] % every
            pauses += ((targets != NO_CLASS).nonzero()[0][due - 1 : due] + 1).tolist()
        return int(min(pauses))

    def _after_labels(self, count: int | np.intp) -> None:
        self._labels += count
        if self._period == 1 or not count:
            return
        options, (weights, tallies, _, steps) = self.options, self._tables
        if options.batch_size > 1 and self._labels[0] % options.batch_size == 0:
            weights += steps / options.batch_size
            steps[:] = 0
        if options.l2 and self._labels[0] % self._period == 0:
            shrink = np.full((1, 1), options.rate * options.l2)
            if self._rule.adaptive:
                shrink = shrink / np.sqrt(tallies[:, SQUARES, np.newaxis] + options.damping)
            weights[WEIGHT_COLUMNS] *= (1 + shrink) ** -(self._period // options.batch_size)

    def _add_class(self) -> None:
        weights, tallies, documents, steps = self._tables
        if rows_for(self.options.bits, self._classes + 1) < len(weights):
            kept = busier_half(tallies)
            weights, tallies, steps = weights[kept], tallies[kept], steps[kept]
        # The newcomer starts as the average class, and as the one least likely to have a feature.
        average = weights[WEIGHT_COLUMNS].sum(axis=1) / self._classes
        rarest = np.minimum(weights[:, 2::2].min(axis=1), 0)
        weights = widen(weights, 2)
        weights[:, -2], weights[:, -1] = average, rarest
        steps = widen(steps, 2) if self.options.batch_size > 1 else weights
        self._tables = Tables(weights, widen(tallies, 1), np.append(documents, 0), steps)

    def _evidence(
        self, features: Features, row: int, label: int, over: int
    ) -> tuple[float, Doubles]:
        weights, vote = self._tables.weights, self._rule.vote
        logits, scales = np.empty((2, self._classes)), np.empty(len(features.bounds))
        rows = Rows(features.ids, features.values, features.bounds)
        kernels.score_row(weights, rows, row, vote, logits, scales)
        shares = []
        for (start, end), scale in zip(features.bounds[:, row : row + 2], scales, strict=True):
            found = weights[features.ids[start:end] % len(weights)].astype(np.float64)
            stressed = features.values[start:end] * (1 + found[:, EMPHASIS])
            ratio_scale = vote / np.sqrt(stressed @ stressed * len(stressed)) if scale else 0
            by_class = np.pad(
                found[:, 1::2] * scale + found[:, 2::2] * ratio_scale, ((0, 0), (1, 0))
            )
            shares.append(stressed * (by_class[:, label] - by_class[:, over]))
        return float(logits[:, label].sum() - logits[:, over].sum()), np.concatenate(shares)
