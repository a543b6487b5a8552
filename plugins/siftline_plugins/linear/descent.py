"""Changes the shared model: a step of gradient descent, and the counts."""

from typing import NamedTuple

import numpy as np

from siftline.plugin import NO_CLASS, Doubles, Indexes, Values, inline, kernel
from siftline_plugins.linear.lists import (
    COUNT,
    DOCUMENTS,
    ENTRY,
    FIRST_ENTRY,
    SQUARES,
    WEIGHT,
    WIDTH,
    Table,
    find_entry,
    is_listed,
    next_row,
    slot_mask,
)
from siftline_plugins.linear.logits import clear, lead, leader, scaled, softmax
from siftline_plugins.linear.rowwise import Rows
from siftline_plugins.linear.scoring import FIRST_COUNT, PLAIN_WEIGHT
from siftline_plugins.linear.shared import Shared

LARGEST_WEIGHT = 1e6
NEGLIGIBLE_ERROR = 1e-4
# In log-odds, so that a document on the margin is sure. A margin of 1 differs only in scale.
HINGE_MARGIN = 5


class Descent(NamedTuple):
    steps: Values
    """Where steps are added: the table itself, or one like it until a mini-batch ends."""
    rate: float
    adaptive: bool
    damping: float
    hinge: bool
    spread: float
    """Squared errors are divided by this before AdaGrad adds them up."""
    least_error: float
    """A smaller error does not bring a class into a feature's list."""


@inline
def find_errors(logits: Doubles, target: int, hinge: bool, errors: Doubles) -> None:
    """Fill `errors` with the loss's downhill slope in each class's logit."""
    if hinge:
        clear(errors)
        if lead(logits, target) < HINGE_MARGIN:
            errors[target], errors[leader(logits, target)] = 1, -1
    else:
        softmax(logits, errors)
        scaled(errors, -1.0, errors)
        errors[target] += 1


@kernel
def descend(
    shared: Shared,
    descent: Descent,
    rows: Rows,
    row: int,
    stressed: Values,
    scales: Doubles,
    errors: Doubles,
    weight: float,
) -> None:
    """Take a step for a row that was just scored, as far as its label's `weight` goes.

    The weight stands outside AdaGrad's quotient, which would make even a tiny error a full step.
    """
    table, steps, (ids, _, bounds) = shared.table, descent.steps, rows
    cells, mask, square = table.rows, slot_mask(table), 0.0
    for error in errors:
        square += error * error
    if square < 2 * NEGLIGIBLE_ERROR**2:
        return
    # Numbered as in lists: each class's error, the classes that need an entry, and which have one.
    listed_errors, needed = np.zeros(len(errors) + 1), np.zeros(len(errors), np.int64)
    found_at, needs = np.full(len(errors) + 1, -1), 0
    for number, error in enumerate(errors):
        listed_errors[number + 1], needed[needs] = error, number + 1
        needs += abs(error) > descent.least_error
    mean_square, needed = square / descent.spread, needed[:needs]
    for group in range(len(bounds)):
        if not scales[group]:
            continue
        for at in range(np.uint64(bounds[group, row]), np.uint64(bounds[group, row + 1])):
            slot, value = ids[at] & mask, stressed[at] * scales[group]
            if descent.adaptive:
                squares = min(cells[slot, SQUARES] + weight * mean_square * value * value, 1e30)
                cells[slot, SQUARES] = squares
                value /= np.sqrt(squares + descent.damping)
            value *= weight * descent.rate / 2
            if is_listed(table):
                _step_list(table, steps, slot, value, listed_errors, needed, found_at, np.int64(at))
            else:
                _move(steps, slot, PLAIN_WEIGHT, (errors[1] - errors[0]) * value)


@inline
def _move(steps: Values, row: np.uint64, column: int, step: float) -> None:
    place = np.uint64(column)
    steps[row, place] = min(max(steps[row, place] + step, -LARGEST_WEIGHT), LARGEST_WEIGHT)


@inline
def _step_list(
    table: Table,
    steps: Values,
    slot: np.uint64,
    value: float,
    errors: Doubles,
    needed: Indexes,
    found_at: Indexes,
    at: np.int64,
) -> None:
    row, more = slot, True
    while more:
        for column in range(FIRST_ENTRY, WIDTH, ENTRY):
            number = np.uint64(np.int32(table.rows[row, column]))
            found_at[number] = at
            _move(steps, row, column + WEIGHT, errors[number] * value)
        row = next_row(table.rows, row)
        more = row != 0
    for missing in needed:
        if found_at[missing] != at:
            new_row, column = find_entry(table, slot, missing - 1, False)
            if column:
                _move(steps, np.uint64(new_row), column + WEIGHT, errors[missing] * value)


@kernel
def count(shared: Shared, rows: Rows, row: int, number: int, change: float, overall: float) -> None:
    """Count a document into a class, or with a negative `change` out of it.

    The count of all documents changes by `overall`. With NO_CLASS, only that does.
    """
    table, (ids, _, bounds) = shared.table, rows
    cells, mask, zero = table.rows, slot_mask(table), np.float32(0)
    shared.total[0] = max(shared.total[0] + overall, 0)
    if number != NO_CLASS:
        shared.documents[number] = max(shared.documents[number] + change, 0)
    for group in range(len(bounds)):
        for at in range(np.uint64(bounds[group, row]), np.uint64(bounds[group, row + 1])):
            place, column = ids[at] & mask, np.uint64(FIRST_COUNT + number)
            if is_listed(table):
                cells[place, DOCUMENTS] = max(cells[place, DOCUMENTS] + np.float32(overall), zero)
                if number == NO_CLASS:
                    continue
                found, entry = find_entry(table, place, number, True)
                place, column = np.uint64(found), np.uint64(entry + COUNT)
            cells[place, column] = max(cells[place, column] + np.float32(change), zero)
