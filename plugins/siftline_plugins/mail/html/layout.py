"""Sets blocks and lines apart in a page that lexbor has parsed and written out again.

lexbor's own `text` knows no blocks, and marking each from Python is slow. In what it writes, tags
are balanced, values have double quotes, and there are only four references.
"""

import numpy as np

from siftline.plugin import Bytes, kernel
from siftline_plugins.mail.html.tags import BLOCK, BREAK, PRE
from siftline_plugins.trie import ROOT, VALUE, Trie

GAP = "\f"
"""Stands in the text for the edge of a block."""


@kernel
def _tag(page: bytes, at: int, tags: Trie) -> tuple[int, int]:
    """The kind of the tag or comment whose "<" is before `at`, and where it ends."""
    if page[at] == 33:
        at += 5
        while at < len(page) and not (page[at] == 62 and page[at - 1] == page[at - 2] == 45):
            at += 1
        return 0, at + 1
    at, state, quoted = at + (page[at] == 47), ROOT, False
    while at < len(page) and page[at] != 32 and page[at] != 62:
        state = tags[state, page[at]]
        at += 1
    for place in range(np.uint64(at), np.uint64(len(page))):
        if page[place] == 34:  # a stray quote may be part of a name
            quoted = not quoted and page[place - np.uint64(1)] == 61
        elif page[place] == 62 and not quoted:
            return tags[state, VALUE], np.int64(place) + 1  # type: ignore[return-value]
    return 0, len(page)


@kernel
def _end_line(out: Bytes, size: int, breaks: int) -> int:
    """Add up to `breaks` line breaks, but never a second blank line."""
    size -= int(out[size - 1] == 32)
    for _ in range(breaks):
        if out[size - 1] != 10 or out[size - 2] != 10:
            out[size] = 10
            size += 1
    return size


@kernel
def lay_out(page: bytes, tags: Trie) -> tuple[Bytes, bool]:
    """The text, with a blank line between blocks, and whether a tag stood inside a word."""
    out = np.empty(2 * len(page) + 2, np.uint8)
    out[0] = out[1] = last = 10
    at, size, in_pre, is_split = 0, 2, 0, False
    while at < len(page):
        byte = int(page[np.uint64(at)])
        at += 1
        if byte == 60 and at < len(page):
            is_end = page[at] == 47
            kind, at = _tag(page, at, tags)
            in_pre += (kind & PRE != 0) * (1 - 2 * is_end)
            if kind & (BLOCK | BREAK):
                size, last = _end_line(out, size, 1 if kind & BREAK else 2), 10
            elif at < len(page):
                is_split |= 97 <= last | 32 <= 122 and 97 <= page[at] | 32 <= 122
            continue
        if byte == 12:
            size, last = _end_line(out, size, 2), 10
            continue
        if byte == 38 and at < len(page):  # &amp; &lt; &gt; &nbsp;
            first = page[at]
            byte = 38 if first == 97 else 60 if first == 108 else 62 if first == 103 else 32
            at += 4 if byte == 38 else 5 if byte == 32 else 3
        if byte <= 32 and (byte == 32 or 9 <= byte <= 13) and not (in_pre and byte == 10):
            if last == 32 or last == 10:
                continue
            byte = 32
        out[np.uint64(size)] = last = byte
        size += 1
    return out[2:size], is_split
