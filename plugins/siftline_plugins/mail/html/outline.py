"""Finds the tags in a page that lexbor has parsed and written out again.

lexbor's own `text` knows no blocks or styles, and visiting each element from Python is slow. In
what it writes, tags are balanced, values have double quotes, and there are only four references.
"""

from typing import NamedTuple

import numpy as np

from siftline.plugin import Bytes, Indexes, byte_class, copy, find, inline, kernel
from siftline_plugins.mail.html.styles import MAX_STYLE
from siftline_plugins.mail.html.tags import ANCHOR, IS_END, NAMED, STYLED, VOID
from siftline_plugins.trie import ROOT, VALUE, Trie, build_trie

START, END, KIND, ELEMENT, AFTER = range(5)

# How many bytes of each value count. A style may hold what the style sheets say, and its own.
STYLING = build_trie(
    {"style": 2 * MAX_STYLE, "color": 200, "text": 200, "bgcolor": 200}
    | {"background": 1, "hidden": 1, "size": 1}
)
_OPENING, _CLOSING, _QUOTE = byte_class(b"<"), byte_class(b">"), byte_class(b'"')


class Outline(NamedTuple):
    """Elements that may look unlike their parents are numbered from 1. The paper is 0."""

    tags: Indexes
    """For each tag or comment, its span and kind, and the numbers of the innermost such elements
    that it and the text after it belong to. The last row has only a start: the page's end."""
    parents: Indexes
    stylings: list[bytes]
    """Each one's styling attributes, after any name that matters: `font color="red" size="2"`."""


def outline(page: bytes, names: Trie) -> Outline:
    tags, parents, stylings = _walk(page, names, STYLING)
    return Outline(tags, parents, stylings.tobytes().split(b"\0"))


@inline
def _name(page: bytes, at: int, stop: int, names: Trie) -> tuple[int, int]:
    """The number of the name at `at`, and where it ends."""
    state, at = names[ROOT, page[at]], at + 1
    while at < len(page):
        byte = page[np.uint64(at)]
        if byte == 32 or byte == 62 or byte == stop:
            break
        state, at = names[state, byte], at + 1
    return int(names[state, VALUE]), at


@inline
def _comment_end(page: bytes, at: int) -> int:
    at = find(page, at + len("<!----"), len(page), _CLOSING)
    while at < len(page) and not page[at - 1] == page[at - 2] == 45:
        at = find(page, at + 1, len(page), _CLOSING)
    return at


@kernel
def _walk(page: bytes, names: Trie, styling: Trie) -> tuple[Indexes, Indexes, Bytes]:
    most = len(page) // 3 + 2
    tags, parents = np.empty((most, 5), np.int64), np.empty(most, np.int64)
    open_kinds, stylings = np.empty(most, np.int64), np.empty(len(page) + 1, np.uint8)
    count = depth = size = elements = current = parents[0] = 0
    start = find(page, 0, len(page), _OPENING)
    while start + 2 < len(page):
        kind, element = 0, current
        if page[start + 1] == 33:
            at = _comment_end(page, start)
        elif page[start + 1] == 63:  # a processing instruction, such as <?php ?>
            at = find(page, start, len(page), _CLOSING)
        elif page[start + 1] == 47:
            kind, at = _name(page, start + 2, 62, names)
            if depth and not kind & VOID:
                depth -= 1
                kind = open_kinds[depth]
                current = parents[current] if kind & STYLED else current
            kind |= IS_END
        else:
            kind, at = _name(page, start + 1, 62, names)
            stylings[size] = 0
            written = copy(page, start + 1, at if kind & NAMED else start + 1, stylings, size + 1)
            kind |= STYLED if kind & ANCHOR else 0
            while at + 1 < len(page) and page[at] == 32:
                attribute = at
                kept, at = _name(page, at + 1, 61, styling)
                value = at
                if at + 1 < len(page) and page[at] == 61:
                    value, at = at + 2, find(page, at + 2, len(page), _QUOTE) + 1
                if kept:
                    last = max(min(at - 1, value + kept), value)
                    written, kind = copy(page, attribute, last, stylings, written), kind | STYLED
                    if at > value:
                        stylings[written] = 34
                        written += 1
            if kind & STYLED:
                element = elements = elements + 1
                parents[element], size = current, written
            if not kind & VOID:
                open_kinds[depth], depth, current = kind, depth + 1, element
        tags[count, START], tags[count, END], tags[count, KIND] = start, at + 1, kind
        tags[count, ELEMENT], tags[count, AFTER] = element, current
        count, start = count + 1, find(page, at + 1, len(page), _OPENING)
    tags[count, START] = len(page)
    return tags[: count + 1], parents[: elements + 1], stylings[:size]
