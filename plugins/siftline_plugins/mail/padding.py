"""Cuts a long text down to its limit, without letting padding use the limit up."""

from functools import cache

import numpy as np

from siftline.plugin import Bytes, character, kernel
from siftline_plugins.characters import INVISIBLE, property_table

SEEN, SPACE, NEWLINE, UNSEEN = range(4)
LONGEST_RUN = 16


def shorten(text: bytes, most: int) -> bytes:
    """UTF-8 text of at most `most` characters. A text within the limit stays as it is."""
    if len(text) <= most:
        return text
    return _squeeze(text, most, _kinds()).tobytes()


@cache
def _kinds() -> Bytes:
    return property_table({INVISIBLE: UNSEEN, r"[\s\u2800]": SPACE, r"\n": NEWLINE})


@kernel
def _squeeze(text: bytes, most: int, kinds: Bytes) -> Bytes:
    """Of each gap keep one space, two line breaks and one invisible character, and of a character
    that repeats, LONGEST_RUN. If all fits even without that, nothing is left out."""
    characters = 0
    for at in range(min(len(text), 4 * most + 4)):
        characters += text[at] & 0xC0 != 0x80
    fits = characters <= most
    out = np.empty(min(len(text), 4 * most), np.uint8)
    in_gap = np.zeros(4, np.int64)
    at = size = count = last = repeats = 0
    while at < len(text) and count < most:
        point, after = character(text, at, len(text))
        kind = kinds[np.uint64(point)]
        if kind == SEEN:
            repeats = repeats + 1 if point == last else 1
            last, keep = point, repeats <= LONGEST_RUN
            if keep:
                in_gap[SPACE] = in_gap[NEWLINE] = in_gap[UNSEEN] = 0
        else:
            in_gap[kind] += 1
            keep = in_gap[kind] <= 1 + (kind == NEWLINE)
        if keep or fits:
            for byte in range(at, after):
                out[np.uint64(size)] = text[np.uint64(byte)]
                size += 1
            count += 1
        at = after
    return out[:size]
