"""Logistic regression for documents with several labels: a question of yes or no for each class.

The classes share one table of lists. Each has an intercept, since most are rare. A shift, and a
scale for each side of 0, fit its log-odds to the labels that came after each score.
"""

from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from siftline.plugin import (
    NO_CLASS,
    SCORES,
    Arrays,
    Batch,
    Doubles,
    Indexes,
    Lesson,
    Options,
    Scores,
    about,
    inline,
    kernel,
    offsets_of,
)
from siftline_plugins.linear import lists
from siftline_plugins.linear.descent import Descent, count, descend
from siftline_plugins.linear.evidence import shares_of
from siftline_plugins.linear.rowwise import Rows, RowwiseLearner, only_scores, rows_of
from siftline_plugins.linear.scoring import score_row
from siftline_plugins.linear.shared import Shared, new_scratch, size_up
from siftline_plugins.linear.storing import shared_state, stored_table

# A rare class makes every chance meeting look telling, so ratios need much more evidence here.
SMOOTHING = 8.0
LEAST_ERROR = 0.1
FIRST_INTERCEPT, INTERCEPT_RATE, INTERCEPT_DAMPING = -3.0, 0.2, 0.1
# How much evidence it takes to move a class's scale and shift, and the most that is kept.
INERTIA, MOST_INERTIA = 5.0, 1000.0
LEAST_SCALE, MOST_SCALE = 0.2, 2.0
# The most steps on a correction, which end once no class is off by more than this.
MOST_STEPS, CORRECTED = 10, 0.1

# The three fitted numbers are each followed by their curvature.
INTERCEPT, SQUARES, SCALE_BELOW, SCALE_ABOVE, SHIFT = 0, 1, 2, 4, 6
_NEW_CLASS = (FIRST_INTERCEPT, 0.0, 1.0, 0.0, 0.8, 0.0, 0.0, 0.0)


class SeveralOptions(Options, frozen=True):
    rate: Annotated[float, about("The learning rate.", gt=0, le=1e6)] = 1.0
    damping: Annotated[float, about("AdaGrad's starting sum of squares.", gt=0, le=1e6)] = 0.05
    emphasis: Annotated[float, about("As with one label.", ge=0, le=100)] = 5.0
    vote: Annotated[float, about("As with one label.", ge=0, le=100)] = 1.2
    bits: Annotated[int, about("As with one label.", ge=4, le=22)] = 20


class Sets(NamedTuple):
    """A set of classes for each row: those from `offsets[row]` up to `offsets[row + 1]`."""

    numbers: Indexes
    offsets: Indexes


class SeveralLabels(RowwiseLearner[SeveralOptions]):
    """What `logistic` is with `multilabel = true`."""

    name = "logistic"
    options_type = SeveralOptions

    def __init__(self, options: SeveralOptions) -> None:
        super().__init__(options)
        self.restore(
            {
                "table": np.empty((0, lists.WIDTH), np.float32),
                "sizes": np.array([2**options.bits, 0]),
                "documents": np.zeros(2),
                "total": np.zeros(1),
                "classes": np.array([_NEW_CLASS] * 2),
            }
        )

    def fingerprint(self) -> object:
        return [self.name, self.version, self.options, "several labels"]

    def transform(self, batch: Batch) -> None:
        unlabelled = np.full(len(batch), NO_CLASS)
        self.learn(batch, Lesson(unlabelled, unlabelled))
        batch[SCORES].evidence = partial(self._evidence, rows_of(batch))

    def learn(self, batch: Batch, lesson: Lesson) -> None:
        rows, previous = rows_of(batch), lesson.previous
        sets = [
            Sets(np.array([each for some in kind for each in some], np.int64), offsets_of(kind))
            for kind in (lesson.classes, lesson.previous_classes)
        ]

        def run(first: int, targets: Indexes, into: Doubles) -> None:
            model = self._shared, self._descent, self._by_class
            _run(*model, rows, first, targets, previous, sets[0], sets[1], into)

        batch[SCORES] = Scores(self._drive(run, lesson.targets))

    def state(self) -> Arrays:
        return shared_state(self._shared) | {"classes": self._by_class}

    def restore(self, arrays: Arrays) -> None:
        options, table = self.options, stored_table(self.options.bits, arrays)
        self._by_class = arrays["classes"]
        weighing = float(options.emphasis), float(options.vote), SMOOTHING
        self._shared = Shared(table, arrays["documents"], arrays["total"], *weighing)
        self._descent = Descent(
            table.rows, float(options.rate), True, float(options.damping), False, 2.0, LEAST_ERROR
        )

    @property
    def _classes(self) -> int:
        return len(self._by_class)

    def _add_class(self) -> None:
        self._shared = self._shared._replace(documents=np.append(self._shared.documents, 0))
        self._by_class = np.vstack([self._by_class, _NEW_CLASS])

    def _evidence(self, rows: Rows, row: int, label: int, _: int) -> tuple[float, Doubles]:
        ids, values, bounds = rows
        own = self._by_class[label]
        shares = np.concatenate(
            [
                shares_of(self._shared, 1.0, ids[start:end], values[start:end], label, NO_CLASS)
                for start, end in bounds[:, row : row + 2]
            ]
        )
        logit = shares.sum() + own[INTERCEPT]
        scale = own[_side(logit)]
        return float(scale * logit + own[SHIFT]), scale * shares


@kernel
def _run(
    shared: Shared,
    descent: Descent,
    by_class: Doubles,
    rows: Rows,
    first: int,
    targets: Indexes,
    previous: Indexes,
    given: Sets,
    earlier: Sets,
    probabilities: Doubles,
) -> None:
    classes, scratch = len(by_class), new_scratch(shared, 1.0, len(rows.ids), only_scores(targets))
    by_group, scales = np.empty((len(rows.bounds), classes)), np.empty(len(rows.bounds))
    logits, truths, errors = np.empty(classes), np.empty(classes), np.empty(classes)
    for row, target in enumerate(targets, first):
        is_new = previous[row] == NO_CLASS
        for step in range(1 if is_new else MOST_STEPS):
            score_row(shared, rows, row, scratch, scales, by_group)
            for number in range(classes):
                logits[number], truths[number] = by_class[number, INTERCEPT], 0
                for group in range(len(by_group)):
                    logits[number] += by_group[group, number]
                if step == 0:
                    logit = by_class[number, _side(logits[number])] * logits[number]
                    probabilities[row, number] = _sigmoid(logit + by_class[number, SHIFT])
            if target == NO_CLASS:
                break

            worst = 0.0
            for number in given.numbers[given.offsets[row] : given.offsets[row + 1]]:
                truths[number] = 1
            for number in range(classes):
                errors[number] = truths[number] - _sigmoid(logits[number])
                worst = max(worst, abs(errors[number]))
                if is_new and shared.documents[number] + truths[number]:
                    miss = truths[number] - probabilities[row, number]
                    _fit(by_class[number], logits[number], errors[number], miss)
            if step and worst < CORRECTED:
                break
            descend(shared, descent, rows, row, scratch.stressed, scales, errors, 1.0)

        if target != NO_CLASS:
            count(shared, rows, row, NO_CLASS, 0.0, 1.0 * is_new)
            for sets, change in ((given, 1.0), (earlier, -1.0)):
                for number in sets.numbers[sets.offsets[row] : sets.offsets[row + 1]]:
                    count(shared, rows, row, number, change, 0.0)
            size_up(shared, 1.0, scratch)


@inline
def _sigmoid(logit: float) -> float:
    return float(1 / (1 + np.exp(-logit)))


@inline
def _fit(own: Doubles, logit: float, error: float, miss: float) -> None:
    """Step one class's intercept by its `error`, and its calibration by the verdict's `miss`."""
    own[SQUARES] += error * error
    own[INTERCEPT] += INTERCEPT_RATE * error / np.sqrt(own[SQUARES] + INTERCEPT_DAMPING)
    variance = abs(miss) * (1 - abs(miss))
    side = _side(logit)
    for at, slope in ((side, logit), (SHIFT, 1.0)):
        own[at + 1] = min(own[at + 1] + variance * slope**2, MOST_INERTIA)
        own[at] += miss * slope / (own[at + 1] + INERTIA * (1 + slope**2))
    own[side] = min(max(own[side], LEAST_SCALE), MOST_SCALE)


@inline
def _side(logit: float) -> int:
    return SCALE_ABOVE if logit > 0 else SCALE_BELOW
