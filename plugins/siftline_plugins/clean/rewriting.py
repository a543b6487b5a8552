"""Drops and replaces characters, and notes which texts need more than that."""

import numpy as np
from numpy.typing import NDArray

from siftline.plugin import (
    Bytes,
    Indexes,
    byte_class,
    character,
    chars,
    copy,
    find,
    inline,
    kernel,
    starts_with,
)

OTHER, LATIN, LOOKALIKE, COMBINING, DROPPED, REPLACED = range(6)
MAY_COMPOSE, MIXED_SCRIPTS, HID_INVISIBLE, HID_STYLED, HID_REVERSED, HID_SPACED = (
    1 << bit for bit in range(6)
)

MAX_MARKS = 8
"""More marks on one letter are dropped: putting them in order takes quadratic time."""
SPARE_BYTES = 256
"""Replacements may lengthen a text by half and this much. After that, characters stay."""
_OVERRIDE, _CRLF = ord("\u202e"), tuple(b"\r\n")
_NOT_PLAIN = byte_class(rb"[^\t\n\f -~]")


@kernel
def is_plain_ascii(data: Bytes) -> bool:
    """Whether there is nothing to clean."""
    return find(data, 0, len(data), _NOT_PLAIN) == len(data)


@inline
def _after_others(data: Bytes, at: int, end: int, kinds: Bytes) -> int:
    """Where a run of characters ends that are no ASCII and need nothing done, such as Chinese."""
    while at < end and data[np.uint64(at)] >= chars.NON_ASCII:
        point, after = character(data, at, end)
        if kinds[np.uint64(point)] != OTHER:
            break
        at = after
    return at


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
    out = np.empty(len(data) * 3 // 2 + SPARE_BYTES * len(offsets), np.uint8)
    cuts, found = np.zeros(len(offsets), np.int64), np.zeros(len(offsets) - 1, np.uint8)
    size = 0
    for row in range(len(found)):
        at, end = offsets[row], offsets[row + 1]
        full = size + (end - at) * 3 // 2 + SPARE_BYTES
        last, flags, marks, styled, gap = OTHER, 0, 0, 0, False
        while at < end:
            if last <= LATIN and not gap and data[np.uint64(at)] < chars.NON_ASCII:
                stop = find(data, at, end, _NOT_PLAIN)
                if stop > at:
                    size, last = copy(data, at, stop, out, size), kinds[data[stop - 1]]
                    at, marks, styled = stop, 0, 0
                    continue
            start, at = at, _after_others(data, at, end, kinds)
            if at > start:
                size = copy(data, start, at, out, size)
                last, marks, styled, gap = OTHER, 0, 0, False
                continue
            point, at = character(data, start, end)
            kind = kinds[np.uint64(point)]
            if kind == DROPPED or starts_with(data, start, end, _CRLF):
                gap, flags = True, flags | HID_REVERSED * (point == _OVERRIDE)
                continue
            first, after = bounds[numbers[point]], bounds[numbers[point] + 1]
            if kind == REPLACED and size + after - first + end - at <= full:
                kind = kinds[character(replacements, first, after)[0]]
                styled = styled + 1 if kind == LATIN else 0
                flags |= HID_STYLED if styled > 1 else 0
                if kind != COMBINING or marks < MAX_MARKS:
                    size = copy(replacements, first, after, out, size)
            elif kind != COMBINING or marks < MAX_MARKS:
                for place in range(np.uint64(start), np.uint64(at)):
                    out[np.uint64(size)] = data[place]
                    size += 1
                styled = 0
            if kind == COMBINING:
                flags, marks = flags | MAY_COMPOSE, marks + 1
                continue
            if LATIN <= kind <= LOOKALIKE and LATIN <= last <= LOOKALIKE:
                flags |= (HID_INVISIBLE if gap else 0) | (MIXED_SCRIPTS if kind != last else 0)
            last, marks, gap = kind, 0, False
        cuts[row + 1], found[row] = size, flags
    return out[:size], cuts, found
