"""What the learners that descend a gradient share: tables, mini-batches and L2."""

from functools import partial
from typing import Annotated, Literal, TypeVar

import numpy as np

from siftline.plugin import (
    SCORES,
    Arrays,
    Batch,
    Doubles,
    Indexes,
    Lesson,
    Options,
    Scores,
    about,
)
from siftline_plugins.linear import kernels, rehearsal
from siftline_plugins.linear.evidence import evidence
from siftline_plugins.linear.kernels import RATIOS, SQUARES, WEIGHTS, Rule, Tables
from siftline_plugins.linear.rowwise import RowwiseLearner, rows_of
from siftline_plugins.linear.table import busier_half, rows_for, widen

# L2 touches every weight, so it is applied for this many labels at once.
L2_PERIOD = 256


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
    ] = 0.5
    memory: Annotated[
        int,
        about("Documents kept to offset one-sided feedback; 0 turns that off.", ge=0, le=2**16),
    ] = 1024
    bits: Annotated[int, about("The table has 2^bits features of 24 bytes.", ge=4, le=26)] = 20


SomeOptions = TypeVar("SomeOptions", bound=DescentOptions)


class DescentLearner(RowwiseLearner[SomeOptions]):
    """A linear model without an intercept, which one-sided feedback would only tilt."""

    def __init__(self, options: SomeOptions, hinge: bool, vote: float) -> None:
        super().__init__(options)
        self._rule = Rule(
            rate=options.rate,
            adaptive=options.optimizer == "adagrad",
            damping=options.damping,
            hinge=hinge,
            emphasis=options.emphasis,
            vote=vote,
        )
        weights, tallies = (np.zeros((2**options.bits, 3), np.float32) for _ in range(2))
        steps = np.zeros_like(weights) if options.batch_size > 1 else weights
        self._tables = Tables(weights, tallies, np.zeros(2), steps)
        self._memory = rehearsal.empty_memory(options.memory)
        self._labels = np.zeros(1, np.int64)
        # L2 falls on the end of a mini-batch.
        self._l2_period = -(-L2_PERIOD // options.batch_size) * options.batch_size

    def transform(self, batch: Batch) -> None:
        tilt = rehearsal.one_sidedness(self._memory.shares)
        given = (self._tables.weights, rows_of(batch), self._rule.vote, *tilt)
        batch[SCORES] = Scores(kernels.score(*given), partial(evidence, *given))

    def learn(self, batch: Batch, lesson: Lesson) -> None:
        rows, targets = rows_of(batch), lesson.targets
        if more := self._classes_after(targets) - self._classes:
            self._memory = self._memory._replace(shares=np.pad(self._memory.shares, (0, more)))
        plan = rehearsal.plan(self._memory, *rows, targets)

        def run(first: int, targets: Indexes, into: Doubles) -> None:
            kernels.run(self._tables, self._rule, rows, plan, first, targets, lesson.previous, into)

        batch[SCORES] = Scores(self._drive(run, targets))

    def state(self) -> Arrays:
        arrays: Arrays = self._tables._asdict() | self._memory._asdict() | {"labels": self._labels}
        if self.options.batch_size == 1:
            del arrays["steps"]
        return arrays

    def restore(self, arrays: Arrays) -> None:
        arrays = {"steps": arrays["weights"]} | arrays
        self._tables = Tables._make(arrays[name] for name in Tables._fields)
        self._memory = rehearsal.Memory._make(arrays[name] for name in rehearsal.Memory._fields)
        self._labels = arrays["labels"]

    @property
    def _classes(self) -> int:
        return len(self._tables.documents)

    def _labels_until_pause(self) -> int:
        period = self.options.batch_size if self.options.batch_size > 1 else self._l2_period
        return int(period - self._labels[0] % period)

    def _after_labels(self, count: int) -> None:
        self._labels += count
        options, (weights, tallies, _, steps) = self.options, self._tables
        if options.batch_size > 1 and self._labels[0] % options.batch_size == 0:
            weights += steps / options.batch_size
            steps[:] = 0
        if options.l2 and self._labels[0] % self._l2_period == 0:
            shrink = np.full((1, 1), options.rate * options.l2)
            if self._rule.adaptive:
                shrink = shrink / np.sqrt(tallies[:, SQUARES, np.newaxis] + options.damping)
            weights[WEIGHTS] *= (1 + shrink) ** -(self._l2_period // options.batch_size)

    def _add_class(self) -> None:
        weights, tallies, documents, steps = self._tables
        if rows_for(self.options.bits, self._classes + 1) < len(weights):
            kept = busier_half(tallies[:, SQUARES + 1 :])
            weights, tallies, steps = weights[kept], tallies[kept], steps[kept]
        # The newcomer starts as the average class, and as the one least likely to have a feature.
        average = weights[WEIGHTS].sum(axis=1) / self._classes
        rarest = np.minimum(weights[RATIOS].min(axis=1), 0)
        weights = widen(weights, 2)
        weights[:, -2], weights[:, -1] = average, rarest
        steps = widen(steps, 2) if self.options.batch_size > 1 else weights
        self._tables = Tables(weights, widen(tallies, 1), np.append(documents, 0), steps)
