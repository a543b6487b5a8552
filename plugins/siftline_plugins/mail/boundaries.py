"""Cuts the body of a multipart into its parts."""

import re

import numpy as np

from siftline.plugin import Indexes, kernel

_LIKELY_BOUNDARY = re.compile(rb"\n--(\S[^\r\n]{0,200}+)\r?\ncontent-", re.IGNORECASE)
_GUESS_WITHIN = 2**16
BLOCK = 64


def split_parts(raw: bytes, start: int, end: int, boundary: bytes, most: int) -> list[list[int]]:
    """The start and end of each part; the last of `most` parts holds all the rest.

    Where the declared boundary does not occur, the one that the body seems to use is taken.
    """
    spans: list[list[int]] = _split(raw, start, end, boundary, most).tolist() if boundary else []
    if not spans and (
        guess := _LIKELY_BOUNDARY.search(raw, max(start - 1, 0), min(end, start + _GUESS_WITHIN))
    ):
        spans = _split(raw, start, end, guess[1].rstrip(), most).tolist()
    return spans


@kernel
def _next_dashes(raw: bytes, at: int, end: int) -> int:
    """Where the next line that starts with two dashes is, or `end`."""
    while at + 1 < end:
        stop, dashes = min(at + BLOCK, end - 1), False
        # This loop has no branch, so it is vectorized: base64 has no dash and flies by.
        for place in range(np.uint64(at), np.uint64(stop)):
            dashes |= raw[place] == 45
        if dashes:
            for first in range(at, stop):
                if raw[first] == 45 and raw[first + 1] == 45:  # noqa: SIM102
                    if first == 0 or raw[first - 1] == 10:
                        return first
        at = stop
    return end


@kernel
def _split(raw: bytes, at: int, end: int, boundary: bytes, most: int) -> Indexes:
    spans = np.empty((most, 2), np.int64)
    count = 0
    while count < most:
        line = _next_dashes(raw, at, end)
        if line == end:
            break
        at, matched = line + 2, 0
        while at < end and matched < len(boundary) and raw[at] == boundary[matched]:
            at, matched = at + 1, matched + 1
        if matched < len(boundary):
            continue
        closes = at + 1 < end and raw[at] == 45 and raw[at + 1] == 45
        at += 2 * closes
        while at < end and raw[at] <= 32 and raw[at] != 10:
            at += 1
        if at < end and raw[at] != 10:
            continue
        if count:
            spans[count - 1, 1] = line
        if closes and count:
            break
        if not closes:
            spans[count, 0], spans[count, 1] = min(at + 1, end), end
            count += 1
    return spans[:count]
