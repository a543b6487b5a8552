"""Kernels that hash n-grams and pick out the distinct ones.

The hashing kernels give an id for every place where an n-gram could start, and NO_GRAM where
none does, so an id's index tells where it came from.
"""

import numpy as np

from siftline.plugin import Bytes, FeatureIds, Hashes, Indexes, Values, inline, kernel

NO_GRAM = np.uint32(0)
ODD = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)
ONE = np.uint64(1)
NEWLINE = 10

# What a byte counts as in a field's words: letters in lower case, and 0 outside a word.
WORD_BYTES = np.array(
    [byte if byte > 127 else bytes([byte]).isalnum() * (byte | 32) for byte in range(256)], np.uint8
)


@inline
def _feature_id(state: np.uint64) -> np.uint32:
    return max(np.uint32(state >> HALF), np.uint32(1))


@kernel
def unit_grams(
    hashes: Hashes, sentence: Indexes, offsets: Indexes, salt: np.uint64, low: int, high: int
) -> tuple[FeatureIds, Indexes]:
    """For each word or character, the runs of `low` to `high` from it that lie in one sentence.

    Documents must not share a sentence number.
    """
    sizes = high - low + 1
    ids = np.zeros(len(hashes) * sizes, np.uint32)
    states = np.full(len(hashes), salt)
    for size in range(1, high + 1):
        last_hashes, last_sentence = hashes[size - 1 :], sentence[size - 1 :]
        for first in range(len(last_hashes)):
            states[first] = ((states[first] ^ states[first] >> HALF) + last_hashes[first]) * ODD
        if size >= low:
            of_size = ids[size - low :: sizes]
            for first in range(len(last_hashes)):
                whole = np.uint32(sentence[first] == last_sentence[first])
                of_size[first] = _feature_id(states[first]) * whole
    return ids, offsets * sizes


@kernel
def byte_grams(
    data: Bytes, offsets: Indexes, salt: np.uint64, size: int, limit: int
) -> tuple[FeatureIds, Indexes]:
    """Runs of `size` bytes, at most 8, in the first `limit`, whatever their ASCII case."""
    bounds = np.zeros_like(offsets)
    for row in range(len(offsets) - 1):
        length = min(offsets[row + 1] - offsets[row], limit)
        bounds[row + 1] = bounds[row] + max(length - size + 1, 0)
    ids = np.empty(bounds[-1], np.uint32)
    mask = ~np.uint64(0) >> np.uint64(64 - 8 * size)
    for row in range(len(offsets) - 1):
        text, found = data[offsets[row] : offsets[row + 1]], ids[bounds[row] : bounds[row + 1]]
        window = np.uint64(0)
        for byte in text[: size - 1]:
            window = window << np.uint64(8) | np.uint64(max(WORD_BYTES[byte], byte))
        text = text[size - 1 :]
        for at in range(len(found)):
            window = (
                window << np.uint64(8) | np.uint64(max(WORD_BYTES[text[at]], text[at]))
            ) & mask
            found[at] = _feature_id((window + salt) * ODD)
    return ids, bounds


@kernel
def field_grams(data: Bytes, offsets: Indexes, salt: np.uint64) -> tuple[FeatureIds, Indexes]:
    """Words, which here are runs of WORD_BYTES, and pairs of them within a line."""
    most = len(data) // 2 + len(offsets)
    hashes, lines = np.empty(most, np.uint64), np.empty(most, np.int64)
    bounds = np.zeros_like(offsets)
    count, line = np.uint64(0), 0
    for row in range(len(offsets) - 1):
        state = inside = np.uint64(0)
        # No branches: words end at random, and a wrong guess costs more than these stores.
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            byte = np.uint64(WORD_BYTES[data[at]])
            hashes[count], lines[count] = state, line
            was_inside, inside = inside, np.uint64(byte != 0)
            count += was_inside & ~inside
            state = (state * np.uint64(257) + byte) & -inside
            line += data[at] == NEWLINE
        hashes[count], lines[count] = state, line
        count += inside
        bounds[row + 1] = count
        line += 1
    return unit_grams(hashes[:count], lines[:count], bounds, salt, 1, 2)


@kernel
def distinct(
    ids: FeatureIds, offsets: Indexes, scatter: np.uint64
) -> tuple[FeatureIds, Values, Indexes]:
    """Each document's ids without repeats, a 1 for each, and their bounds as in `Features`.

    The groups follow each other in `ids`, which is overwritten. Each has a row of `offsets` from
    its own start. `scatter` is any odd number. It does not change the result, and while it is
    secret nobody can craft a text that makes the search slow.
    """
    bounds = np.empty_like(offsets)
    rows, longest = offsets.shape[1] - 1, 0
    for group in range(len(offsets)):
        for row in range(rows):
            longest = max(longest, offsets[group, row + 1] - offsets[group, row])
    seen, fresh = np.empty(16 * longest + 16, np.uint32), np.empty(longest, np.uint32)
    count, start = np.uint64(0), 0
    for group in range(len(offsets)):
        bounds[group, 0] = count
        for row in range(rows):
            size = offsets[group, row + 1] - offsets[group, row]
            _mark_repeats(ids, start, size, scatter, seen, fresh)
            # In a loop of its own: the search would wait to learn where each id is stored.
            for at in range(np.uint64(size)):
                ids[count] = fresh[at]
                count += np.uint64(fresh[at] != NO_GRAM)
            bounds[group, row + 1], start = count, start + size
    return ids[:count], np.ones(count, np.float32), bounds


@inline
def _mark_repeats(
    ids: FeatureIds, start: int, size: int, scatter: np.uint64, seen: FeatureIds, fresh: FeatureIds
) -> None:
    """Copy `size` ids into `fresh`, with NO_GRAM for each that came before."""
    bits = 4
    while 1 << bits < 8 * size:
        bits += 1
    mask, shift = np.uint64((1 << bits) - 1), np.uint64(64 - bits)
    for free in range(mask + ONE):
        seen[free] = NO_GRAM
    for at in range(np.uint64(size)):
        feature = ids[np.uint64(start) + at]
        place = np.uint64(feature) * scatter >> shift
        while min(seen[place], seen[place] ^ feature) != 0:  # neither free nor this id
            place = (place + ONE) & mask
        fresh[at], seen[place] = seen[place] ^ feature, feature


@kernel
def occurrences(
    ids: FeatureIds, offsets: Indexes, kept: FeatureIds, bounds: Indexes, counts: Values
) -> None:
    """Write into `counts` how often each kept id is among its document's `ids`."""
    for row in range(len(offsets) - 1):
        ordered = np.sort(ids[offsets[row] : offsets[row + 1]])
        for at in range(bounds[row], bounds[row + 1]):
            first = np.searchsorted(ordered, kept[at])
            counts[at] = np.searchsorted(ordered, kept[at], side="right") - first
