"""Splits a linear model's score among the features."""

import numpy as np

from siftline.plugin import NO_CLASS, Doubles, FeatureIds, Passages, Values, kernel
from siftline_plugins.linear.logits import clear
from siftline_plugins.linear.online import PASSAGE_END, SCALE, SHARED_LOGITS, Given, Learned, run
from siftline_plugins.linear.passages import (
    PASSAGE_FIELDS,
    PASSAGE_LENGTH,
    SEEN_PLACES,
    look_up_half,
)
from siftline_plugins.linear.scoring import add_block, add_sums, clear_sums, look_up
from siftline_plugins.linear.shared import Shared, new_scratch
from siftline_plugins.linear.teachers import Teachers, vote_factor


class Evidence:
    """Explains the rows of one batch, for as long as the model has learned nothing more."""

    def __init__(self, learned: Learned, given: Given, passages: Passages | None) -> None:
        self._learned, self._given, self._passages = learned, given, passages
        self._traces: dict[int, Doubles] = {}
        self._names: list[str] = []

    def of_features(self, row: int, label: int, over: int) -> tuple[float, Doubles]:
        """The log-odds of class `label` over class `over`, and each feature's share of them."""
        trace, (ids, values, bounds) = self._trace(row), self._given.rows
        factors = np.full(len(bounds), trace[SCALE])
        if self._passages and trace[PASSAGE_END]:
            factors *= PASSAGE_FIELDS
            factors[self._passages.replaces] = 0
        shares = [
            factor * self._shares(ids[start:end], values[start:end], label, over)
            for factor, (start, end) in zip(factors, bounds[:, row : row + 2], strict=True)
        ]
        final = trace[SHARED_LOGITS:].reshape(2, -1)[1]
        return float(final[label] - final[over]), np.concatenate(shares)

    def of_others(self, row: int, label: int, over: int) -> tuple[float, list[tuple[str, float]]]:
        """The user's own share, and those of the passage that decided, if one did."""
        trace = self._trace(row)
        shared, final = trace[SHARED_LOGITS:].reshape(2, -1)
        personal = float((final - shared)[label] - (final - shared)[over])
        if not (self._passages and trace[PASSAGE_END]):
            return personal, []
        ids, (start, middle, end) = self._passages.ids, map(int, trace[:SCALE])
        values = _passage_values(self._learned.shared, ids, start, middle, end)
        places, values = start + np.flatnonzero(values), values[values != 0]
        values *= PASSAGE_LENGTH / np.linalg.norm(values)
        shares = trace[SCALE] * self._shares(ids[places], values, label, over)
        self._names = self._names or self._passages.names()
        return personal, [
            (self._names[at], share) for at, share in zip(places, shares.tolist(), strict=True)
        ]

    def _shares(self, ids: FeatureIds, values: Values, label: int, over: int) -> Doubles:
        shared, teachers = self._learned.shared, self._learned.teachers
        return shares_of(shared, _vote_factor(teachers), ids, values, label, over)

    def _trace(self, row: int) -> Doubles:
        if row not in self._traces:
            classes = len(self._learned.shared.documents)
            trace = self._traces[row] = np.empty(SHARED_LOGITS + 2 * classes)
            unused = np.empty((row + 1, classes))
            run(self._learned, self._given, row, np.array([NO_CLASS]), unused, np.empty(0), trace)
        return self._traces[row]


@kernel
def _vote_factor(teachers: Teachers) -> float:
    return vote_factor(teachers)


@kernel
def shares_of(
    shared: Shared, vote: float, ids: FeatureIds, values: Values, label: int, over: int
) -> Doubles:
    """What each feature of one group adds to the log-odds of `label`, over another or NO_CLASS."""
    scratch = new_scratch(shared, vote, len(ids), True)
    logits, shares, plain, stressed = np.empty(len(shared.documents)), np.empty(len(ids)), 0.0, 0.0
    for at in range(len(ids)):
        clear_sums(scratch.sums)
        clear(logits)
        look_up(shared, ids, at, 1, scratch)
        add_block(shared, ids[at:], values[at : at + 1], scratch.stressed[at : at + 1], scratch)
        add_sums(scratch.sums, 1.0, len(ids), scratch.classes, logits)
        shares[at] = logits[label] - (0.0 if over == NO_CLASS else logits[over])
        plain += np.float64(values[at]) ** 2
        stressed += np.float64(scratch.stressed[at]) ** 2
    for at in range(len(ids)):
        shares[at] = shares[at] * np.sqrt(plain / stressed) if 0 < stressed < np.inf else 0.0
    return shares


@kernel
def _passage_values(shared: Shared, ids: FeatureIds, start: int, middle: int, end: int) -> Values:
    scratch, seen = new_scratch(shared, 1.0, 0, True), np.zeros(SEEN_PLACES, np.uint64)
    values = np.empty(end - start, np.float32)
    for at in range(start, end):
        half = start if at < middle else middle
        look_up_half(shared, ids, half, at, seen, scratch, values[at - start : at - start + 1])
    return values
