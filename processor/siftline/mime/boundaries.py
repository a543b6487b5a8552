"""Cuts a multipart at its boundary lines, and reads the header of each part."""

import re

import numpy as np

from siftline.jit import chars, kernel
from siftline.jit.arrays import Bytes, Indexes
from siftline.jit.text import byte_class, find, find_line, starts_with
from siftline.jit.trie import Trie
from siftline.mime.header import HEAD_BYTES, HEAD_NAMES, SPANS, scan_head

MAX_BOUNDARY_BYTES = 200
_LIKELY = re.compile(rb"\n--(\S[^\n]{0,%d}+)\n(?i:content-)" % MAX_BOUNDARY_BYTES)
_GUESS_WITHIN = 2**16
_NOT_BLANK = byte_class(rb"[^ \t\r]")
_DASHES = tuple(b"--")


def split_parts(
    raw: bytes, start: int, end: int, boundary: bytes, most: int
) -> list[tuple[bytes, list[int]]]:
    """For each part in a body, the three lines of `read_head`, and its content's start and end.

    The last of `most` parts holds all the rest. Where `boundary` does not occur, the one that the
    body seems to use is taken.
    """
    before = max(start - 1, 0)
    heads, spans = _split(raw, before, end, boundary.rstrip(), most if boundary else 0, HEAD_NAMES)
    if not len(spans) and (likely := _LIKELY.search(raw, before, min(end, start + _GUESS_WITHIN))):
        heads, spans = _split(raw, before, end, likely[1].rstrip(), most, HEAD_NAMES)
    return list(zip(heads.tobytes().split(b"\0")[:-1:2], spans.tolist(), strict=True))


@kernel
def _split(
    raw: bytes, at: int, end: int, boundary: bytes, most: int, names: Trie
) -> tuple[Bytes, Indexes]:
    spans, count = np.empty((most, 2), np.int64), 0
    while count < most:
        line = find_line(raw, at, end, _DASHES)
        if line == end:
            break
        at = line + len("\n--")
        if not starts_with(raw, at, end, boundary):
            continue
        closes = starts_with(raw, at + len(boundary), end, _DASHES)
        at = find(raw, at + len(boundary) + 2 * closes, end, _NOT_BLANK)
        if at < end and raw[at] != chars.NEWLINE:
            continue
        if count:
            spans[count - 1, 1] = max(line, spans[count - 1, 0])
        if not closes:
            spans[count, 0], spans[count, 1] = min(at + 1, end), end
            count += 1
        elif count:
            break
    heads, values = (
        np.empty(min(count * HEAD_BYTES, end + 4 * count), np.uint8),
        np.empty(SPANS, np.int64),
    )
    size = 0
    for part in range(count):
        size, spans[part, 0] = scan_head(
            raw, spans[part, 0], spans[part, 1], names, values, heads, size
        )
    return heads[:size], spans[:count]
