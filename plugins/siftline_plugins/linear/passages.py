"""Looks for spam in every passage of a text, so that innocent filler does not hide it.

A passage is two halves, and each half belongs to two passages, so every id is looked up once.
"""

from typing import NamedTuple

import numpy as np

from siftline.plugin import Doubles, FeatureIds, Hashes, Indexes, Values, inline, kernel
from siftline_plugins.linear.logits import lead, quick_log, scaled
from siftline_plugins.linear.scoring import add_block, add_sums, clear_sums, look_up
from siftline_plugins.linear.shared import BLOCK, LENGTH, PENALTY, SEEN, STRESSED, Scratch, Shared

# A passage is weaker evidence than a whole text, so headers and markup get more say beside it.
PASSAGE_LENGTH = 1.0
PASSAGE_FIELDS = 1.1
# In log-odds. Good mail has doubtful passages too, so only one that is nearly sure counts.
PASSAGE_FLOOR = 4.0
PASSAGE_BIAS = 0.3
SEEN_PLACES = 512


class PassageArrays(NamedTuple):
    """The arrays of `Passages`, and the first group that they replace and the one after."""

    ids: FeatureIds
    bounds: Indexes
    steps: Indexes
    first_group: int
    end_group: int


@inline
def has_passages(passages: PassageArrays, row: int) -> bool:
    found = False
    for kind in range(len(passages.bounds)):
        found |= _is_cut(passages, kind, row)
    return found


@inline
def _is_cut(passages: PassageArrays, kind: int, row: int) -> bool:
    """A short text of the first kind is its own only passage, and is scored already."""
    size = passages.bounds[kind, row + 1] - passages.bounds[kind, row]
    return bool(size > (0 if kind else 2 * passages.steps[kind]))


@inline
def look_up_half(
    shared: Shared,
    ids: FeatureIds,
    half: int,
    start: int,
    seen: Hashes,
    scratch: Scratch,
    values: Values,
) -> int:
    """Look up a block of the half that begins at `half`, and fill in the values of its ids.

    As in a whole text, a feature counts once and by its rarity. Returns how many count.
    """
    look_up(shared, ids, start, len(values), scratch)
    documents, counted = np.float32(shared.total[0] + 1), 0
    for at in range(np.uint64(len(values))):
        rarity = documents / (scratch.block[SEEN, at] + np.float32(1))
        values[at] = np.float32(1) + max(quick_log(rarity), np.float32(0))
    for at in range(np.uint64(len(values))):
        feature = np.uint64(ids[np.uint64(start) + at])
        place, mark = feature % np.uint64(SEEN_PLACES), np.uint64(half << 32) | feature
        is_new = (feature != 0) & (seen[place] != mark)
        values[at] *= np.float32(is_new)
        seen[place], counted = mark, counted + is_new
    return counted


@kernel
def worst_passage(
    shared: Shared,
    passages: PassageArrays,
    row: int,
    spam: int,
    vote: float,
    by_group: Doubles,
    scratch: Scratch,
    logits: Doubles,
) -> tuple[int, int, int]:
    """Replace `logits` by those of the passage that is most like spam, if it beats the whole.

    A louder `vote` raises the floor with it.
    Returns where that passage's ids start, where its second half does and where it ends, or zeros.
    """
    ids, bounds, steps, first_group, end_group = passages
    found, best = (0, 0, 0), max(lead(logits, spam), PASSAGE_FLOOR * vote)
    vectors, both = np.empty((2, len(logits))), np.empty_like(scratch.sums)
    values, seen = np.empty((2, BLOCK), np.float32), np.zeros(SEEN_PLACES, np.uint64)
    around, passage = vectors[0], vectors[1]
    scaled(scratch.classes[PENALTY], -1.0, around)
    around[spam] -= PASSAGE_BIAS
    for group in range(len(by_group)):
        if not first_group <= group < end_group:
            for number in range(len(logits)):
                around[number] += PASSAGE_FIELDS * by_group[group, number]

    for kind in range(len(bounds)):
        start, end, step = bounds[kind, row], bounds[kind, row + 1], steps[kind]
        if not _is_cut(passages, kind, row):
            continue
        clear_sums(both)
        features = 0
        for half in range(start, end, step):
            half_end, earlier_features, features = min(half + step, end), features, 0
            clear_sums(scratch.sums)
            for first in range(half, half_end, BLOCK):
                size = min(BLOCK, half_end - first)
                features += look_up_half(shared, ids, half, first, seen, scratch, values[0, :size])
                add_block(shared, ids[first:], values[0, :size], values[1, :size], scratch)
            for line in range(len(both)):
                for number in range(len(logits)):
                    both[line, number] += scratch.sums[line, number]
            if both[LENGTH, STRESSED] > 0 and (half > start or half_end == end):
                scaled(around, 1.0, passage)
                scale = PASSAGE_LENGTH / np.sqrt(both[LENGTH, STRESSED])
                add_sums(both, scale, earlier_features + features, scratch.classes, passage)
                if lead(passage, spam) > best:
                    found, best = (max(half - step, start), half, half_end), lead(passage, spam)
                    scaled(passage, 1.0, logits)
            for line in range(len(both)):
                scaled(scratch.sums[line], 1.0, both[line])
    return found
