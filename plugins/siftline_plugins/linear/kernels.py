"""Scoring and stochastic gradient descent for linear models on sparse features.

Only differences between classes matter, so class 0 has no weights and the others' are relative
to it. Scoring reads one row of `weights` for each feature:

    emphasis, then for each class from 1 on: weight, log count ratio

Learning also needs a row of `tallies`:

    sum of squared gradients, then for each class from 0 on: documents with the feature

The ratios are those of naive Bayes. They stress the features that tell classes apart, and add a
small vote of their own, which is what keeps a few odd words from deciding a verdict.
"""

from typing import NamedTuple

import numpy as np

from siftline.plugin import Doubles, FeatureIds, Indexes, Values, inline, kernel, prefetch
from siftline_plugins.linear.rehearsal import Plan

EMPHASIS = SQUARES = 0
WEIGHTS, RATIOS = np.s_[:, 1::2], np.s_[:, 2::2]
ONE = np.uint64(1)
AHEAD = np.uint64(96)
LARGEST_WEIGHT = 1e6
NEGLIGIBLE_ERROR = 1e-4
# In log-odds, so that a document on the margin is sure. A margin of 1 differs only in scale.
HINGE_MARGIN = 5
# Documents that every class is taken to have with a feature before any is seen.
SMOOTHING = np.float32(0.5)
# After a long run of one label, its log-odds are about halved, and then lowered by 1.
CAUTION, LARGEST_HANDICAP = 0.2, 1.0
# A correction is repeated until its class has this probability.
CORRECTED = 0.9
MOST_REPEATS = 10
_HALF_ROOT, _LOG_2 = int(np.float32(0.5**0.5).view(np.int32)), 0.6931471805599453
_ARTANH = (2 / 9, 2 / 7, 2 / 5, 2 / 3, 2.0)


class Tables(NamedTuple):
    weights: Values
    tallies: Values
    documents: Doubles
    """How many documents each class has."""
    steps: Values
    """Where steps are added: `weights` itself, or a table like it until a mini-batch ends."""


class Rule(NamedTuple):
    rate: float
    adaptive: bool
    damping: float
    hinge: bool
    emphasis: float
    vote: float


class Rows(NamedTuple):
    ids: FeatureIds
    values: Values
    bounds: Indexes


@kernel
def score_row(
    weights: Values, rows: Rows, row: int, vote: float, logits: Doubles, scales: Doubles
) -> None:
    """Fill `logits[0]` from the weights and `logits[1]` with the ratios' vote.

    `scales` gets, for each group, the factor that brings it back to its length before emphasis.
    """
    ids, values, bounds = rows
    mask, last = np.uint64(len(weights) - 1), np.uint64(len(ids) - 1)
    logits[:] = 0
    scales[:] = 0
    for group in range(len(bounds)):
        start, end = np.uint64(bounds[group, row]), np.uint64(bounds[group, row + 1])
        before = after = 0.0
        for number in range(1, logits.shape[1]):
            column = np.uint64(2 * number)
            weighed = voted = 0.0
            for at in range(start, end):
                slot, value = ids[at] & mask, np.float64(values[at])
                stressed = value + value * weights[slot, EMPHASIS]
                if number == 1:
                    prefetch(weights, ids[min(at + AHEAD, last)] & mask)
                    before += value * value
                    after += stressed * stressed
                weighed += stressed * weights[slot, column - ONE]
                voted += stressed * weights[slot, column]
            if 0 < after < np.inf:  # also passes over values that are not numbers
                scales[group] = np.sqrt(before / after)
                logits[0, number] += weighed * scales[group]
                logits[1, number] += vote * voted * scales[group] / np.sqrt(end - start)


@kernel
def _softmax(logits: Doubles) -> None:
    """Turn logits into probabilities, in place."""
    top, total = -np.inf, 0.0
    for logit in logits:
        top = max(top, logit)
    for number in range(len(logits)):
        logits[number] = np.exp(logits[number] - top)
        total += logits[number]
    for number in range(len(logits)):
        logits[number] /= total


@kernel
def _errors(logits: Doubles, vote: float, target: int, hinge: bool, errors: Doubles) -> None:
    """Fill `errors` with the loss's downhill slope in each class's logit."""
    if hinge:
        rival = 1 if target == 0 else 0
        for number in range(len(errors)):
            if number != target and logits[0, number] > logits[0, rival]:
                rival = number
        errors[:] = 0
        if logits[0, target] - logits[0, rival] < HINGE_MARGIN:
            errors[target], errors[rival] = 1, -1
    else:
        for number in range(len(errors)):
            errors[number] = logits[0, number] + vote * logits[1, number]
        _softmax(errors)
        for number in range(len(errors)):
            errors[number] = (number == target) - errors[number]


@kernel
def _descend(
    tables: Tables, rule: Rule, rows: Rows, row: int, scales: Doubles, errors: Doubles
) -> None:
    weights, tallies, _, steps = tables
    ids, values, bounds = rows
    mask, last = np.uint64(len(weights) - 1), np.uint64(len(ids) - 1)
    mean_square = 0.0
    for error in errors:
        mean_square += error * error / len(errors)
    if mean_square < NEGLIGIBLE_ERROR**2:
        return
    for group in range(len(bounds)):
        start, end = np.uint64(bounds[group, row]), np.uint64(bounds[group, row + 1])
        for number in range(1, len(errors) if scales[group] else 0):
            column, slope = np.uint64(2 * number - 1), rule.rate * (errors[number] - errors[0]) / 2
            for at in range(start, end):
                prefetch(tallies, ids[min(at + AHEAD, last)] & mask)
                slot = ids[at] & mask
                value = values[at] * (1.0 + weights[slot, EMPHASIS]) * scales[group]
                if rule.adaptive:
                    if number == 1:
                        squares = tallies[slot, SQUARES] + mean_square * value * value
                        tallies[slot, SQUARES] = min(squares, 1e30)
                    value /= np.sqrt(tallies[slot, SQUARES] + np.float32(rule.damping))
                moved = steps[slot, column] + slope * value
                steps[slot, column] = min(max(moved, -LARGEST_WEIGHT), LARGEST_WEIGHT)


@inline
def _log(value: np.float32) -> np.float32:
    """Of a positive, normal number, to six digits. The C library's is not vectorized, and may
    round differently on another worker."""
    bits = np.int32(np.float32(value).view(np.int32) - _HALF_ROOT)
    rest = np.int32((bits & 0x7FFFFF) + _HALF_ROOT).view(np.float32)
    tanh = (rest - np.float32(1)) / (rest + np.float32(1))
    series = np.float32(0)
    for coefficient in _ARTANH:
        series = series * (tanh * tanh) + np.float32(coefficient)
    return np.float32(np.int32(bits >> 23)) * np.float32(_LOG_2) + tanh * series


@kernel
def _tally(tables: Tables, rule: Rule, rows: Rows, row: int, number: int, change: int) -> None:
    """Count a document into a class or out of it, and bring its features' ratios up to date."""
    weights, tallies, documents, _ = tables
    ids, _, bounds = rows
    mask, last = np.uint64(len(weights) - 1), np.uint64(len(ids) - 1)
    documents[number] = max(documents[number] + change, 0)
    if rule.emphasis == 0 and rule.vote == 0:
        return
    total = longest = 0
    for count in documents:
        total += int(count)
    for group in range(len(bounds)):
        longest = max(longest, bounds[group, row + 1] - bounds[group, row])
    # What one document counts for, as if the classes were equally large.
    even = (total + len(documents)) / len(documents)
    base_worth, counted = np.float32(even / (documents[0] + 1)), np.uint64(1 + number)
    scratch = np.empty((4, longest), np.float32)
    ratios, bases, least, most = scratch[0], scratch[1], scratch[2], scratch[3]
    for group in range(len(bounds)):
        start, end = np.uint64(bounds[group, row]), np.uint64(bounds[group, row + 1])
        for at in range(start, end):
            prefetch(tallies, ids[min(at + AHEAD, last)] & mask)
            slot = ids[at] & mask
            tallies[slot, counted] = max(tallies[slot, counted] + np.float32(change), np.float32(0))
        for at in range(end - start):
            least[at] = most[at] = 0
        for other in range(ONE, np.uint64(len(documents))):
            worth = np.float32(even / (documents[other] + 1))
            for at in range(end - start):
                slot = ids[start + at] & mask
                bases[at], ratios[at] = tallies[slot, 1], tallies[slot, other + ONE]
            for at in range(end - start):
                ratio = _log(
                    (ratios[at] * worth + SMOOTHING) / (bases[at] * base_worth + SMOOTHING)
                )
                ratios[at], least[at], most[at] = ratio, min(least[at], ratio), max(most[at], ratio)
            for at in range(end - start):
                slot = ids[start + at] & mask
                weights[slot, other + other] = ratios[at]
                weights[slot, EMPHASIS] = np.float32(rule.emphasis) * (most[at] - least[at])


@kernel
def temper(logits: Doubles, dominant: int, excess: float, final: Doubles) -> float:
    """Fill `final` with the logits of the verdict, which doubts the class that one-sided feedback
    favours. Returns the factor by which the features' shares shrink."""
    leads, is_blank = True, True
    for number in range(logits.shape[1]):
        final[number] = logits[0, number] + logits[1, number]
        is_blank &= final[number] == 0
    for number in range(logits.shape[1]):
        leads &= final[dominant] >= final[number]
    factor = 1 / (1 + CAUTION * excess) if leads else 1.0
    for number in range(logits.shape[1]):
        final[number] *= factor
    if not is_blank:
        final[dominant] -= min(excess, LARGEST_HANDICAP)
    return factor


@kernel
def score(weights: Values, rows: Rows, vote: float, dominant: int, excess: float) -> Doubles:
    """The probabilities of every row."""
    classes = weights.shape[1] // 2 + 1
    probabilities = np.empty((rows.bounds.shape[1] - 1, classes))
    logits, scales = np.empty((2, classes)), np.empty(len(rows.bounds))
    for row in range(len(probabilities)):
        score_row(weights, rows, row, vote, logits, scales)
        temper(logits, dominant, excess, probabilities[row])
        _softmax(probabilities[row])
    return probabilities


@kernel
def run(
    tables: Tables,
    rule: Rule,
    rows: Rows,
    plan: Plan,
    first: int,
    targets: Indexes,
    previous: Indexes,
    probabilities: Doubles,
) -> None:
    """Score each row from `first` on, one for each target, and then learn it if it has a class."""
    classes, rehearsed = len(tables.documents), Rows(plan.ids, plan.values, plan.bounds)
    logits, errors = np.empty((2, classes)), np.empty(classes)
    scales = np.empty(max(len(rows.bounds), len(plan.bounds)))
    for row, target in enumerate(targets, first):
        score_row(tables.weights, rows, row, rule.vote, logits, scales)
        temper(logits, plan.dominant[row], plan.excess[row], probabilities[row])
        _softmax(probabilities[row, :classes])
        if target < 0:
            continue
        corrects = 0 <= previous[row] != target
        _errors(logits, 0.0, target, rule.hinge, errors)
        _descend(tables, rule, rows, row, scales, errors)
        if previous[row] != target:
            _tally(tables, rule, rows, row, target, 1)
        if corrects:
            _tally(tables, rule, rows, row, previous[row], -1)
        if plan.targets[row] >= 0:
            score_row(tables.weights, rehearsed, 2 * row, 0.0, logits, scales)
            logits[0, plan.targets[row]] -= plan.excess[row]  # the more one-sided, the harder
            _errors(logits, 0.0, plan.targets[row], rule.hinge, errors)
            _descend(tables, rule, rehearsed, 2 * row, scales, errors)
        for _ in range(MOST_REPEATS if corrects else 0):
            score_row(tables.weights, rows, row, rule.vote, logits, scales)
            _errors(logits, 1.0, target, rule.hinge, errors)
            if errors[target] <= 1 - CORRECTED:
                break
            _descend(tables, rule, rows, row, scales, errors)
