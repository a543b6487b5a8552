"""One look at a page's tags as they were written, before lexbor is given it."""

import numpy as np

from siftline.plugin import Bytes, byte_class, copy_words, find, inline, kernel
from siftline_plugins.trie import ROOT, VALUE, Trie, build_trie, numbered

BLOCK_NAMES = """address article aside blockquote caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing
    main marquee menu nav ol option p pre section summary table tbody td textarea tfoot th thead
    tr ul"""
LITERAL_NAMES = ("plaintext", "xmp")
SPECIAL_NAMES = (
    *("style", "script", "title", "template", "iframe", "noembed", "noframes", "datalist", "rp"),
    *LITERAL_NAMES,
)
BLOCK, BREAK, PRE, SPECIAL, FORMAT, INERT, PAGE, VOID, ANCHOR, NAMED = (1 << n for n in range(10))
STYLED, IS_END = 1 << 10, 1 << 11
"""What an outline adds to the kind of a tag."""
TAGS = build_trie(
    numbered(
        {
            BLOCK: BLOCK_NAMES,
            BREAK: "br",
            PRE: "listing pre textarea",
            SPECIAL: " ".join(SPECIAL_NAMES),
            FORMAT: "a b big code em font i nobr s small strike strong tt u",
            INERT: "br img span",
            PAGE: "body html",
            VOID: """area base basefont bgsound br col embed frame hr img input keygen link meta
                param source track wbr""",
            ANCHOR: "a",
            NAMED: "a body font td th",  # their look depends on their name
        }
    )
)
LINKS = build_trie({"href": 1, "src": 1, "action": 1})
_BLANK, _VALUE_END = byte_class(rb"[\0- ]"), byte_class(rb"[ \t\n\f\r>]")
MAX_TAG_BYTES = 200
MAX_LINK_BYTES = 300
MAX_LINKS_BYTES = 2**15

# A unit of work is about a nanosecond, or a byte of memory, in the worst case.
TAG_WORK, LEVEL_WORK, COPY_WORK = 4000, 4, 200


def work_of_nesting(depth: int) -> int:
    """The work of that many start tags, each inside the one before."""
    return depth * TAG_WORK + LEVEL_WORK * depth * (depth + 1) // 2


@inline
def _skip(html: bytes, at: int, byte: int) -> int:
    return find(html, at, len(html), (byte, byte))


@inline
def _is_blank(byte: int) -> bool:
    return byte <= 32 and byte in (32, 10, 9, 13, 12)


@inline
def _name(html: bytes, at: int, stop: int, names: Trie) -> tuple[int, int]:
    """The trie's state after the name at `at`, and where the name ends."""
    state = names[ROOT, html[at]]
    for place in range(np.uint64(at + 1), np.uint64(len(html))):
        byte = html[place]
        if byte <= 62 and (byte in (47, 62, stop) or _is_blank(byte)):
            return state, np.int64(place)  # type: ignore[return-value]
        state = names[np.uint32(state), byte]
    return state, len(html)


@inline
def _value(html: bytes, at: int) -> tuple[int, int, int]:
    """The span of the value after an attribute's name, and where the attribute ends."""
    while at < len(html) and _is_blank(html[at]):
        at += 1
    if at == len(html) or html[at] != 61:
        return at, at, at
    at += 1
    while at < len(html) and _is_blank(html[at]):
        at += 1
    if at < len(html) and html[at] in (34, 39):
        end = _skip(html, at + 1, html[at])
        return at + 1, end, min(end + 1, len(html))
    start = at
    at = find(html, at, len(html), _VALUE_END)
    return start, at, at


@inline
def _add(html: bytes, start: int, end: int, out: Bytes, size: int) -> int:
    """Copy as much as fits, as a line with single spaces."""
    if size >= len(out):
        return size
    end = min(end, start + len(out) - size - 1)
    size = copy_words(html, start, end, _BLANK, out, size, len(out) - 1)
    out[size] = 10
    return size + 1


@kernel
def survey(
    html: bytes, markup_bytes: int, most_work: int, tags: Trie, link_names: Trie
) -> tuple[Bytes, Bytes, Bytes, int]:
    """A line for each of the first start tags, links and special tags; and a bound on the work.

    A parser may search all open elements at each tag, and copy each open formatting element.
    Whatever could be a tag counts, even in a comment, so no context hides one from the bound.
    """
    markup, links = np.empty(markup_bytes, np.uint8), np.empty(MAX_LINKS_BYTES, np.uint8)
    special, unclosed = np.empty(len(html), np.uint8), np.empty((16, 2), np.int64)
    in_markup = in_links = in_special = work = each_tag = depth = on_page = end = 0
    start = _skip(html, 0, 60)
    while start + 2 < len(html):
        is_end = html[start + 1] == 47
        first = start + 1 + is_end
        if not 97 <= html[first] | 32 <= 122:
            work, depth = work + TAG_WORK * (is_end or html[first] in (33, 63)), 0
            start = _skip(html, start + 1, 60)
            continue
        tag, at = _name(html, first, 62, tags)
        kind = tags[tag, VALUE]
        if kind & SPECIAL and not is_end:
            in_special = _add(html, first, at, special, in_special)
        count = on_page if kind & PAGE else 0  # repeated body tags pool their attributes
        while at < len(html) and html[at] != 62:
            if html[at] == 47 or _is_blank(html[at]):
                at += 1
                continue
            state, name_end = _name(html, at, 61, link_names)
            value, value_end, at = _value(html, name_end)
            count, work = count + 1, work + LEVEL_WORK * count + COPY_WORK
            if link_names[state, VALUE]:
                stop, slashes = value, 0
                while stop < min(value_end, value + MAX_LINK_BYTES) and slashes < 3:
                    stop, slashes = stop + 1, slashes + (html[stop] == 47)
                in_links = _add(html, value, stop, links, in_links)
        if start < end:
            work, depth = work + LEVEL_WORK * (at - start), 0
        elif not is_end:
            in_markup = _add(html, first, min(at, first + MAX_TAG_BYTES), markup, in_markup)
        on_page = count if kind & PAGE else on_page

        # A formatting element is surely closed only if nothing odd stands before its end tag.
        if kind & FORMAT and not is_end:
            copy = COPY_WORK * (1 + count) + at - start
            depth, each_tag = depth % len(unclosed) + 1, each_tag + copy
            unclosed[depth - 1, 0], unclosed[depth - 1, 1] = tag, copy
        elif is_end and depth and unclosed[depth - 1, 0] == tag:
            depth, each_tag = depth - 1, each_tag - unclosed[depth - 1, 1]
        elif not kind & INERT:
            depth = 0
        each_tag += 0 if is_end else LEVEL_WORK
        work, end = work + each_tag + (0 if is_end else TAG_WORK), max(end, at)
        start = _skip(html, start + 1 if work <= most_work else end, 60)
    return markup[:in_markup], links[:in_links], special[:in_special], work
