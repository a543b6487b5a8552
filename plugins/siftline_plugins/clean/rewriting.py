"""Drops and replaces characters, and notes which texts need more than that."""

import numpy as np
from numpy.typing import NDArray

from siftline.plugin import Bytes, Indexes, kernel

OTHER, LATIN, LOOKALIKE, COMBINING, DROPPED, REPLACED = range(6)
MAY_COMPOSE, MIXED_SCRIPTS, HID_INVISIBLE, HID_STYLED = 1, 2, 4, 8

MAX_MARKS = 8
"""More marks on one letter are dropped: putting them in order takes quadratic time."""
GROWTH = 11
"""No replacement has more than this many times the bytes of its character."""
BLOCK = 64


@kernel
def _is_plain(data: Bytes, start: int, end: int) -> bool:
    odd = False
    for at in range(np.uint64(start), np.uint64(end)):  # no branch, so that it is vectorized
        odd |= (data[at] > 126) | ((data[at] < 32) & (data[at] != 9) & (data[at] != 10))
    return not odd


@kernel
def is_plain_ascii(data: Bytes) -> bool:
    """Whether there is nothing to clean."""
    return _is_plain(data, np.int64(0), len(data))  # type: ignore[arg-type]


@kernel
def _character(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The code point at `at`, and its length."""
    point = int(data[np.uint64(at)])
    length = min(1 + (point >= 0xC0) + (point >= 0xE0) + (point >= 0xF0), end - at)
    if length > 1:
        point &= 0x7F >> length
        for following in range(np.uint64(at + 1), np.uint64(at + length)):
            point = point << 6 | data[following] & 0x3F
    return min(point, 0x10FFFF), length


@kernel
def rewrite(
    data: Bytes,
    offsets: Indexes,
    kinds: Bytes,
    numbers: NDArray[np.uint16],
    replacements: Bytes,
    bounds: Indexes,
) -> tuple[Bytes, Indexes, Bytes]:
    """The texts with their new offsets, and what was found in each."""
    wide = 0
    for byte in data:
        wide += byte > 127
    out = np.empty(len(data) + GROWTH * wide, np.uint8)
    cuts, found = np.zeros(len(offsets), np.int64), np.zeros(len(offsets) - 1, np.uint8)
    size = 0
    for row in range(len(found)):
        at, end = offsets[row], offsets[row + 1]
        last, flags, marks, styled, gap = OTHER, 0, 0, 0, False
        while at < end:
            stop = min(at + BLOCK, end)
            if last <= LATIN and not gap and _is_plain(data, at, stop):
                source, target = data[at:stop], out[size:]
                for place in range(len(source)):
                    target[place] = source[place]
                size, at, last, marks, styled = size + stop - at, stop, kinds[data[stop - 1]], 0, 0
            while at < stop:
                point, length = _character(data, at, end)
                kind, at = kinds[point], at + length
                if kind == DROPPED or (point == 13 and at < end and data[at] == 10):
                    gap = True
                    continue
                if kind == REPLACED:
                    first, after = bounds[numbers[point]], bounds[numbers[point] + 1]
                    kind = kinds[_character(replacements, first, after)[0]]
                    styled = styled + 1 if kind == LATIN else 0
                    for place in range(first, after):
                        out[np.uint64(size)] = replacements[place]
                        size += 1
                    flags |= HID_STYLED if styled > 1 else 0
                elif kind != COMBINING or marks < MAX_MARKS:
                    for place in range(at - length, at):
                        out[np.uint64(size)] = data[np.uint64(place)]
                        size += 1
                    styled = 0
                if kind == COMBINING:
                    flags, marks = flags | MAY_COMPOSE, marks + 1
                    if marks > MAX_MARKS and kinds[point] == REPLACED:
                        size -= bounds[numbers[point] + 1] - bounds[numbers[point]]
                    continue
                if LATIN <= kind <= LOOKALIKE and LATIN <= last <= LOOKALIKE:
                    flags |= (HID_INVISIBLE if gap else 0) | (MIXED_SCRIPTS if kind != last else 0)
                last, marks, gap = kind, 0, False
        cuts[row + 1], found[row] = size, flags
    return out[:size], cuts, found
