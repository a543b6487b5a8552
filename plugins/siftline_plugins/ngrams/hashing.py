"""Kernels that hash n-grams and count the distinct ones.

The hashing kernels give every n-gram in order of appearance, as `ids` cut by `offsets`.
"""

import numpy as np

from siftline.plugin import Bytes, FeatureIds, Hashes, Indexes, Values, kernel

ODD = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)


@kernel
def _mix(state: np.uint64, value: np.uint64) -> np.uint64:
    return ((state ^ (state >> HALF)) + value) * ODD


@kernel
def _feature_id(state: np.uint64) -> np.uint32:
    return max(np.uint32(state >> HALF), np.uint32(1))  # 0 marks an empty place in `distinct`


@kernel
def word_grams(
    hashes: Hashes, sentence: Indexes, offsets: Indexes, salt: np.uint64, low: int, high: int
) -> tuple[FeatureIds, Indexes]:
    """Runs of `low` to `high` words that lie in one sentence."""
    ids = np.empty(len(hashes) * (high - low + 1), np.uint32)
    bounds = np.zeros_like(offsets)
    count = np.uint64(0)
    for row in range(len(offsets) - 1):
        end = np.uint64(offsets[row + 1])
        for first in range(np.uint64(offsets[row]), end):
            state = salt
            for word in range(first, min(first + np.uint64(high), end)):
                state = _mix(state, hashes[word])
                ids[min(count, np.uint64(len(ids) - 1))] = _feature_id(state)
                whole = np.int64(word - first) + 1 >= low
                count += np.uint64(whole & (sentence[word] == sentence[first]))
        bounds[row + 1] = count
    return ids[:count], bounds


@kernel
def byte_grams(
    data: Bytes, offsets: Indexes, salt: np.uint64, size: int, limit: int
) -> tuple[FeatureIds, Indexes]:
    """Runs of `size` bytes, at most 8, in the first `limit` bytes."""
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
            window = window << np.uint64(8) | np.uint64(byte)
        text = text[size - 1 :]
        for at in range(len(found)):
            window = (window << np.uint64(8) | np.uint64(text[at])) & mask
            found[at] = _feature_id((window + salt) * ODD)
    return ids, bounds


@kernel
def field_words(data: Bytes, offsets: Indexes) -> tuple[Indexes, Indexes, Indexes, Indexes, Hashes]:
    """Runs of ASCII letters, digits and higher bytes, with each line as a sentence."""
    most = len(data) // 2 + len(offsets)
    starts, ends = np.empty(most, np.int64), np.empty(most, np.int64)
    lines, hashes = np.empty(most, np.int64), np.empty(most, np.uint64)
    bounds = np.zeros_like(offsets)
    count = line = 0
    for row in range(len(offsets) - 1):
        at, end = offsets[row], offsets[row + 1]
        while at < end:
            start, state = at, np.uint64(0)
            while at < end:
                byte = data[np.uint64(at)]
                if not (48 <= byte <= 57 or 97 <= byte | 32 <= 122 or byte >= 128):
                    break
                state = (state + np.uint64(byte | 32)) * ODD
                at += 1
            if at > start:
                starts[count], ends[count], lines[count], hashes[count] = start, at, line, state
                count += 1
            line += at < end and data[at] == 10
            at += 1
        bounds[row + 1] = count
    return starts[:count], ends[:count], bounds, lines[:count], hashes[:count]


@kernel
def distinct(ids: FeatureIds, offsets: Indexes) -> tuple[FeatureIds, Values, Indexes]:
    """Each document's ids without repeats, in order of first appearance."""
    longest = 0
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    seen = np.empty(16 * longest + 16, np.uint32)
    kept = np.empty(len(ids) + 1, np.uint32)
    bounds = np.zeros_like(offsets)
    count = np.uint64(0)
    for row in range(len(offsets) - 1):
        size = 16
        while size < 4 * (offsets[row + 1] - offsets[row]):
            size *= 2
        seen[:size] = 0
        mask = np.uint64(size - 1)
        for feature in ids[offsets[row] : offsets[row + 1]]:
            place = np.uint64(feature) & mask
            while (seen[place] != 0) & (seen[place] != feature):
                place = (place + np.uint64(1)) & mask
            kept[count] = feature
            count += np.uint64(seen[place] == 0)
            seen[place] = feature
        bounds[row + 1] = count
    return kept[:count], np.ones(count, np.float32), bounds
