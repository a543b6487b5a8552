"""Writes out a page's visible text, its links and its tags."""

from functools import cache
from html.entities import html5

import numpy as np

from siftline.plugin import Bytes, kernel
from siftline_plugins.mail.html import looks, tree
from siftline_plugins.mail.html.tree import Records
from siftline_plugins.trie import ROOT, VALUE, Trie, build_trie

SPLIT_WORD = 1 << 8
"""Is found beside the flags of `looks` that hid some text."""
MAX_TAG_BYTES = 200
MAX_LINK_BYTES = 300
MAX_LINKS_BYTES = 2**15

# Browsers read the references 128 to 159 as Windows-1252.
_C1 = np.array([ord(bytes([n]).decode("cp1252", "ignore") or " ") for n in range(128, 160)])


@cache
def entities() -> Trie:
    """The named character references. Those few of two characters give only the first."""
    return build_trie({name: ord(text[0]) for name, text in html5.items()}, fold_case=False)


@kernel
def _reference(html: bytes, start: int, end: int, names: Trie) -> tuple[int, int]:
    """The character that the "&" at `start` stands for, and where the reference ends."""
    point, after, at = 38, start + 1, start + 1
    if at + 1 < end and html[at] == 35:
        base = 16 if html[at + 1] | 32 == 120 else 10
        at = first = at + 1 + (base == 16)
        number = 0
        while at < end and (48 <= html[at] <= 57 or (base == 16 and 97 <= html[at] | 32 <= 102)):
            number = min(number * base + (html[at] & 15) + 9 * (html[at] > 57), 0x110000)
            at += 1
        if at == first:
            return point, after
        if number == 0 or number == 0x110000 or 0xD800 <= number < 0xE000:
            number = 0xFFFD
        point = _C1[number - 128] if 128 <= number < 160 else number
        return point, at + (at < end and html[at] == 59)
    state = ROOT
    while state and at < end:
        state = names[state, html[at]]
        at += 1
        if names[state, VALUE]:
            point, after = names[state, VALUE], at
    return point, after


@kernel
def _write(
    html: bytes, at: int, end: int, keep_lines: bool, names: Trie, out: Bytes, size: int
) -> int:
    """Add text with its references resolved and its blanks collapsed. Returns the new size."""
    last = out[size - 1]
    while at < end:
        point = int(html[np.uint64(at)])
        at += 1
        if point == 38:
            point, at = _reference(html, at - 1, end, names)
            point = 32 if point == 0xA0 else point
            if point >= 0x80:
                following = 1 + (point >= 0x800) + (point >= 0x10000)
                out[size] = 0xFF80 >> following & 0xFF | point >> 6 * following
                for place in range(1, following + 1):
                    out[size + place] = last = 0x80 | point >> 6 * (following - place) & 0x3F
                size += following + 1
                continue
        if point == 32 or 9 <= point <= 13:
            point = 10 if keep_lines and point == 10 else 32
            if point == 32 and (last == 32 or last == 10):
                continue
        out[np.uint64(size)] = last = point
        size += 1
    return size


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
def _is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@kernel
def write_text(html: bytes, nodes: Records, seen: Records, names: Trie) -> tuple[Bytes, int]:
    """The text that can be seen, with a blank line between blocks, and the disguises found."""
    out = np.empty(len(html) + 2 * len(nodes) + 4, np.uint8)
    out[0] = out[1] = 10
    size, block, found = 2, 0, 0
    for index in range(1, len(nodes)):
        node, flags = nodes[index], seen[index]["flags"]
        if not node["flags"] & tree.TEXT:
            if not flags & (looks.UNSHOWN | looks.REMOVED | looks.CLIPPED):
                if seen[index]["block"] == index:
                    size = _end_line(out, size, 2)
                elif node["flags"] & tree.BREAK:
                    size = _end_line(out, size, 1)
            continue
        if flags & looks.UNSHOWN:
            continue
        start, end, keep_lines = node["start"], node["end"], flags & looks.PRE != 0
        if flags & looks.HIDDEN:
            written = _write(html, start, end, False, names, out, size)
            if written > size + 1 or (written > size and out[size] != 32):
                found |= flags & looks.HIDDEN
            elif not flags & (looks.REMOVED | looks.CLIPPED):
                size = written  # a blank parts words whatever its colour
            continue
        if seen[index]["block"] != block:
            size, block = _end_line(out, size, 2), seen[index]["block"]
        written = _write(html, start, end, keep_lines, names, out, size)
        if written > size and _is_letter(out[size - 1]) and _is_letter(out[size]):
            found |= SPLIT_WORD
        size = written
    return out[2:size], found


@kernel
def write_links(html: bytes, attributes: Records, names: Trie) -> Bytes:
    """The start of each address that the page links to or loads, one a line."""
    out = np.empty(MAX_LINKS_BYTES + MAX_LINK_BYTES + 2, np.uint8)
    out[0], size = 10, 1
    for attribute in attributes:
        if attribute["kind"] == tree.LINK and size < MAX_LINKS_BYTES:
            start = end = attribute["start"]
            slashes = 0
            while end < min(attribute["end"], start + MAX_LINK_BYTES) and slashes < 3:
                slashes, end = slashes + (html[end] == 47), end + 1
            size = _write(html, start, end, False, names, out, size)
            out[size] = 10
            size += 1
    return out[1:size]


@kernel
def write_tags(html: bytes, nodes: Records, room: int) -> Bytes:
    """The first start tags, one a line, in at most `room` bytes."""
    out, size = np.empty(min(room, len(html)), np.uint8), 0
    for node in nodes:
        if node["flags"] & (tree.TEXT | tree.COPY):
            continue
        full = min(size + MAX_TAG_BYTES, len(out) - 1)
        if size >= full:
            break
        after_word = False
        for at in range(np.uint64(node["start"] + 1), np.uint64(node["end"] - 1)):
            out[np.uint64(size)] = max(html[at], 32)
            size += (html[at] > 32) | after_word
            after_word = html[at] > 32
            if size == full:
                break
        out[size] = 10
        size += 1
    return out[:size]
