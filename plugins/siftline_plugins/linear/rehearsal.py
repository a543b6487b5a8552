"""Keeps one-sided feedback from tilting a model.

People teach a folder of ham and then one of spam, or report nothing but spam. Gradient descent
alone then drifts towards the latest class. So while one class has most of the recent labels, each
of them is followed by a step on a remembered document of another class.
"""

from typing import NamedTuple

import numpy as np

from siftline.plugin import Doubles, FeatureIds, Indexes, Values, kernel

KEPT_FEATURES = 1024
KEPT_GROUPS = 8
RECENT_LABELS = 100
# Feedback is one-sided from these odds of one class against the rest.
ONE_SIDED_ODDS = 3.0
FREE = -1
_PLACE_BITS, _NEVER = 16, 2**62


class Memory(NamedTuple):
    """A bounded, evenly shared sample of the features of labelled documents."""

    ids: FeatureIds
    values: Values
    ends: Indexes
    classes: Indexes
    """The class at each place, or FREE."""
    keys: Indexes
    ages: Indexes
    clock: Indexes
    """How many documents have been stored, and the place last rehearsed."""
    shares: Doubles
    """Each class's share of the recent labels."""


class Plan(NamedTuple):
    """For each row of a batch, what to rehearse after it, and how one-sided feedback was before."""

    ids: FeatureIds
    values: Values
    bounds: Indexes
    """Row `2 * n` is what follows row `n` of the batch."""
    targets: Indexes
    dominant: Indexes
    excess: Doubles
    """The log of how far the dominant class's odds are beyond ONE_SIDED_ODDS."""


def empty_memory(places: int) -> Memory:
    return Memory(
        ids=np.zeros((places, KEPT_FEATURES), np.uint32),
        values=np.zeros((places, KEPT_FEATURES), np.float32),
        ends=np.zeros((places, KEPT_GROUPS), np.int64),
        classes=np.full(places, FREE),
        keys=np.zeros(places, np.int64),
        ages=np.zeros(places, np.int64),
        clock=np.zeros(2, np.int64),
        shares=np.zeros(2),
    )


@kernel
def one_sidedness(shares: Doubles) -> tuple[int, float]:
    """The class with most of the recent labels, and its excess as in `Plan`."""
    dominant, total = 0, 0.0  # loading numba's `argmax` or `sum` would import SciPy at start-up
    for number, share in enumerate(shares):
        dominant, total = number if share > shares[dominant] else dominant, total + share
    # Half a label for each side, and three more while the window fills.
    even = (0.5 + 3 * (1 - total)) / RECENT_LABELS
    odds = (shares[dominant] + even) / (total - shares[dominant] + even)
    return dominant, max(np.log(odds / ONE_SIDED_ODDS), 0.0)


@kernel
def _place_for(memory: Memory, key: int) -> int:
    """The place of this document, else a free one, else the oldest of the largest class."""
    classes, keys, ages = memory.classes, memory.keys, memory.ages
    # No branches, so that each search is vectorized.
    found = places = len(classes)
    for place in range(places):
        found = min(found, place if (classes[place] == FREE) | (keys[place] == key) else places)
    if found < places:
        return found
    most = 0
    for number in range(len(memory.shares)):
        held, oldest = 0, _NEVER
        for place in range(places):
            own = classes[place] == number
            held += own
            oldest = min(oldest, (ages[place] << _PLACE_BITS) + place if own else _NEVER)
        if held > most:
            most, found = held, oldest % 2**_PLACE_BITS
    return found


@kernel
def _store(
    memory: Memory, ids: FeatureIds, values: Values, bounds: Indexes, row: int, target: int
) -> None:
    key = size = 0
    for group in range(len(bounds)):
        for at in range(np.uint64(bounds[group, row]), np.uint64(bounds[group, row + 1])):
            key += ids[at]
        size += bounds[group, row + 1] - bounds[group, row]
    place, stride = _place_for(memory, key), 1 + size // (KEPT_FEATURES - KEPT_GROUPS)
    kept_ids, kept_values = memory.ids[place], memory.values[place]
    count = groups = 0
    for group in range(len(bounds)):
        if bounds[group, row] < bounds[group, row + 1] and groups < KEPT_GROUPS:
            for at in range(bounds[group, row], bounds[group, row + 1], stride):
                kept_ids[count], kept_values[count] = ids[at], values[at]
                count += 1
            memory.ends[place, groups:] = count
            groups += 1
    memory.ends[place, groups:] = count
    memory.classes[place], memory.keys[place], memory.ages[place] = target, key, memory.clock[0]
    memory.clock[0] += 1


@kernel
def _next_of_another_class(memory: Memory, target: int) -> int:
    for _ in range(len(memory.classes)):
        memory.clock[1] = (memory.clock[1] + 1) % len(memory.classes)
        if memory.classes[memory.clock[1]] not in (FREE, target):
            return int(memory.clock[1])
    return FREE


@kernel
def plan(
    memory: Memory, ids: FeatureIds, values: Values, bounds: Indexes, targets: Indexes
) -> Plan:
    """Remember a batch's labelled rows and choose the rehearsals. Depends on no weights."""
    rows, room = len(targets), len(targets) * KEPT_FEATURES
    chosen = Plan(
        np.empty(room, np.uint32),
        np.empty(room, np.float32),
        np.zeros((KEPT_GROUPS, 2 * rows), np.int64),
        np.full(rows, FREE),
        np.zeros(rows, np.int64),
        np.zeros(rows),
    )
    used = 0
    dominant, excess = one_sidedness(memory.shares)
    for row, target in enumerate(targets):
        chosen.dominant[row], chosen.excess[row] = dominant, excess
        if target < 0 or len(memory.classes) == 0:
            continue
        _store(memory, ids, values, bounds, row, target)
        for number in range(len(memory.shares)):
            memory.shares[number] += ((number == target) - memory.shares[number]) / RECENT_LABELS
        dominant, excess = one_sidedness(memory.shares)
        place = _next_of_another_class(memory, target) if excess and target == dominant else FREE
        if place == FREE:
            continue
        chosen.targets[row], start = memory.classes[place], 0
        for group, end in enumerate(memory.ends[place]):
            chosen.bounds[group, 2 * row] = used + start
            chosen.bounds[group, 2 * row + 1] = used + end
            start = end
        for at in range(start):
            chosen.ids[used + at] = memory.ids[place, at]
            chosen.values[used + at] = memory.values[place, at]
        used += start
    return chosen
