"""Scores documents with the model that everybody shares.

For two classes the table has a plain row for each hashed feature:

    sum of squared gradients, documents of class 0, documents of class 1, weight of class 1

For more it has `lists`. The counts give naive Bayes's log ratio of each class against the rest.
The ratios stress the features that tell classes apart, and cast a vote of their own, which the
weights learn to correct. Counts do not depend on the order of the labels, so the vote holds where
gradient descent alone would follow the latest class.
"""

import numpy as np

from siftline.plugin import Doubles, FeatureIds, Values, inline, kernel, prefetch
from siftline_plugins.linear.lists import (
    COUNT,
    DOCUMENTS,
    ENTRY,
    FIRST_ENTRY,
    NEXT,
    WEIGHT,
    WIDTH,
    Table,
    is_listed,
    next_row,
    slot_mask,
)
from siftline_plugins.linear.logits import clear, quick_log
from siftline_plugins.linear.rowwise import Rows
from siftline_plugins.linear.shared import (
    BLOCK,
    COUNTS,
    LENGTH,
    OWN,
    PLAIN,
    RATIOS,
    REST,
    SEEN,
    SPREAD_RATIOS,
    SPREAD_WEIGHTS,
    STRESSED,
    STRESSES,
    VOTE,
    VOTED,
    WEIGHED,
    WEIGHTS,
    Scratch,
    Shared,
)

FIRST_COUNT, PLAIN_WEIGHT, PLAIN_WIDTH = 1, 3, 4
PREFETCH_DISTANCE, LISTS_AHEAD = np.uint64(64), 3


@inline
def documents_with(table: Table, slot: np.uint64) -> np.float32:
    """How many documents had a feature."""
    if is_listed(table):
        return np.float32(table.rows[slot, DOCUMENTS])
    return np.float32(table.rows[slot, FIRST_COUNT] + table.rows[slot, FIRST_COUNT + 1])


@inline
def look_up(shared: Shared, ids: FeatureIds, start: int, count: int, scratch: Scratch) -> None:
    """Fill the scratch's `block` for up to BLOCK features; of lists, only what was SEEN.

    Each loop does one thing to every feature, so that it is vectorized.
    """
    table, rows, block = shared.table, shared.table.rows, scratch.block
    mask, last = slot_mask(table), np.uint64(len(ids) - 1)
    first, size = np.uint64(start), np.uint64(count)
    for at in range(size):
        prefetch(rows, ids[min(first + at + PREFETCH_DISTANCE, last)] & mask)
        slot = ids[first + at] & mask
        block[SEEN, at] = documents_with(table, slot)
        block[RATIOS, at], block[WEIGHTS, at] = (
            rows[slot, FIRST_COUNT + 1],
            rows[slot, PLAIN_WEIGHT],
        )
    if not is_listed(table):
        own, rest = scratch.listed[OWN, 2], scratch.listed[REST, 2]
        for at in range(size):
            block[RATIOS, at] = _ratio(shared, block[RATIOS, at], block[SEEN, at], own, rest)


@inline
def _ratio(
    shared: Shared, count: np.float32, seen: np.float32, own: np.float32, rest: np.float32
) -> np.float32:
    others, smoothing = max(seen - count, np.float32(0)), np.float32(shared.smoothing)
    return quick_log((count * own + smoothing) / (others * rest + smoothing))


@inline
def add_block(
    shared: Shared, ids: FeatureIds, values: Values, stressed: Values, scratch: Scratch
) -> None:
    """Add the features that were just looked up to `scratch.sums`, and fill `stressed`."""
    size, block, sums = np.uint64(len(values)), scratch.block, scratch.sums
    emphasis = np.float32(shared.emphasis)
    if is_listed(shared.table):
        _add_lists(shared, ids, values, stressed, scratch)
    else:
        for at in range(size):
            stressed[at] = values[at] + values[at] * emphasis * abs(block[RATIOS, at])
    plain = squares = weighed = voted = 0.0
    for at in range(size):
        value = np.float64(stressed[at])
        plain, squares = plain + np.float64(values[at]) ** 2, squares + value * value
        weighed += value * block[WEIGHTS, at]
        voted += value * block[RATIOS, at]
    sums[LENGTH, PLAIN] += plain
    sums[LENGTH, STRESSED] += squares
    if not is_listed(shared.table):  # class 0 has no weights, and its ratios mirror the other's
        sums[WEIGHED, 1] += weighed
        sums[VOTED, 1] += voted
        sums[VOTED, 0] -= voted


@kernel
def _add_lists(
    shared: Shared, ids: FeatureIds, values: Values, stressed: Values, scratch: Scratch
) -> None:
    rows, mask, one = shared.table.rows, slot_mask(shared.table), np.uint64(1)
    spread, slots, sums = scratch.spread, scratch.spread_slots, scratch.sums
    kept, weighed, voted = np.uint64(len(slots)), sums[WEIGHED], sums[VOTED]
    for at in range(len(values)):
        # Waiting for each next row would be most of the time, so later lists are asked for early.
        for hops in range(1, LISTS_AHEAD):
            row = ids[min(at + LISTS_AHEAD - hops, len(values) - 1)] & mask
            if not (kept and slots[row & kept - one] == row + one):
                for _ in range(hops * hops):
                    row = np.uint64(np.int64(rows[row, NEXT]))
                prefetch(rows, row)
                prefetch(rows, row + one)
        slot, stressed[at] = ids[at] & mask, values[at]
        if values[at] == 0 or rows[slot, FIRST_ENTRY] == 0:
            continue
        place = slot & kept - one if kept and rows[slot, NEXT] else kept
        if place == kept or slots[place] != slot + one:
            _spread(shared, slot, scratch.listed, spread, place)
            if place != kept:
                slots[place] = slot + one
        emphasis = np.float32(shared.emphasis) * spread[place, SPREAD_RATIOS, 0]
        stressed[at] = values[at] + values[at] * emphasis
        value = np.float64(stressed[at])
        for number in range(np.uint64(len(weighed))):
            weighed[number] += value * spread[place, SPREAD_WEIGHTS, number + one]
            voted[number] += value * spread[place, SPREAD_RATIOS, number + one]


@inline
def _spread(
    shared: Shared, slot: np.uint64, listed: Values, spread: Values, place: np.uint64
) -> None:
    """Spread a feature's list over all classes, whose loops are then vectorized."""
    rows, width, one = shared.table.rows, np.uint64(listed.shape[1]), np.uint64(1)
    counts, own, rest, stresses = listed[COUNTS], listed[OWN], listed[REST], listed[STRESSES]
    ratios, weights = spread[place, SPREAD_RATIOS], spread[place, SPREAD_WEIGHTS]
    for number in range(width):
        counts[number] = weights[number] = 0
    row, seen, more = slot, rows[slot, DOCUMENTS], True
    while more:
        for column in range(FIRST_ENTRY, WIDTH, ENTRY):
            entry = np.uint64(np.int32(rows[row, column]))
            counts[entry], weights[entry] = rows[row, column + COUNT], rows[row, column + WEIGHT]
        row = next_row(rows, row)
        more = row != 0
    strongest = np.int32(0)  # the bits of positive floats compare as they do
    for number in range(one, width):
        ratios[number] = _ratio(shared, counts[number], seen, own[number], rest[number])
        strength = np.float32(abs(ratios[number]) * stresses[number])
        strongest = max(strongest, strength.view(np.int32))
    ratios[0] = np.int32(strongest).view(np.float32)


@inline
def clear_sums(sums: Doubles) -> None:
    for kind in range(len(sums)):
        clear(sums[kind])


@inline
def add_sums(sums: Doubles, scale: float, features: float, classes: Doubles, to: Doubles) -> None:
    """Add to the logits what a group of so many features says, at the given scale."""
    for number in range(len(to)):
        vote = classes[VOTE, number] * sums[VOTED, number] / (2 * np.sqrt(features))
        to[number] += scale * (sums[WEIGHED, number] + vote)


@kernel
def score_row(
    shared: Shared, rows: Rows, row: int, scratch: Scratch, scales: Doubles, logits: Doubles
) -> None:
    """Fill `logits` with a row for each group of features.

    `scales` gets, for each group, the factor that brings it back to its length before emphasis.
    """
    ids, values, bounds = rows
    for group in range(len(bounds)):
        start, end = bounds[group, row], bounds[group, row + 1]
        clear(logits[group])
        scales[group] = 0
        if start == end:
            continue
        clear_sums(scratch.sums)
        for first in range(start, end, BLOCK):
            last = min(first + BLOCK, end)
            look_up(shared, ids, first, last - first, scratch)
            add_block(
                shared, ids[first:last], values[first:last], scratch.stressed[first:last], scratch
            )
        plain, stressed = scratch.sums[LENGTH, PLAIN], scratch.sums[LENGTH, STRESSED]
        if 0 < stressed < np.inf:  # also passes over values that are not numbers
            scales[group] = np.sqrt(plain / stressed)
            add_sums(scratch.sums, scales[group], end - start, scratch.classes, logits[group])
