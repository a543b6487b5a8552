"""Parses HTML into a flat list of nodes, in linear time.

Tags are cut as the HTML standard says. Of its rules for building the tree, those are followed that
decide which element a text belongs to: implied ends, scopes and formatting that carries over.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftline.plugin import kernel
from siftline_plugins.trie import ROOT, VALUE, Trie, build_trie, numbered

Records = NDArray[Any]

# A node is a text or a start tag at `start:end`. Its attributes are `first:last` of their list.
SPAN = [("start", "i8"), ("end", "i8")]
NODE = np.dtype(SPAN + [(n, "i4") for n in ("parent", "flags", "name", "first", "last", "depth")])
ATTRIBUTE = np.dtype([*SPAN, ("kind", "i8")])

TEXT, COPY, BLOCK, VOID, RAW, UNSHOWN, SHEET, FORMAT, ANCHOR, BREAK = (1 << n for n in range(10))
PRE, PARAGRAPH, ITEM, LIST, CELL, ROW, SECTION, TABLE, PAGE, FONT = (1 << n for n in range(10, 20))
TAGS = build_trie(
    numbered(
        {
            BLOCK: """address article aside blockquote caption center dd details dialog dir div dl
                dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend
                li listing main marquee menu nav ol option p pre section summary table tbody td
                textarea tfoot th thead tr ul xmp""",
            VOID: """area base basefont br col embed frame head hr image img input link meta param
                source track wbr""",
            RAW: "iframe noembed noframes script style title",
            UNSHOWN: "datalist iframe noembed noframes rp script style template title",
            SHEET: "style",
            FORMAT: "a b big code em font i nobr s small strike strong tt u",
            ANCHOR: "a",
            BREAK: "br",
            PRE: "listing pre textarea xmp",
            PARAGRAPH: "p",
            ITEM: "dd dt li option",
            LIST: "dir dl menu ol select ul",
            CELL: "caption td th",
            ROW: "tr",
            SECTION: "tbody tfoot thead",
            TABLE: "table",
            PAGE: "body html",
            FONT: "font",
        }
    )
)
STYLE, CLASS, ID, HIDDEN, COLOR, BODY_COLOR, BGCOLOR, PICTURE, SIZE, LINK = range(1, 11)
ATTRIBUTES = build_trie(
    {"style": STYLE, "class": CLASS, "id": ID, "hidden": HIDDEN, "color": COLOR, "size": SIZE}
    | {"text": BODY_COLOR, "bgcolor": BGCOLOR, "background": PICTURE}
    | {"href": LINK, "src": LINK, "action": LINK}
)
MAX_NODES = 2**20
MAX_COPIES = 4


@kernel
def _find(html: bytes, at: int, byte: int) -> int:
    while at < len(html) and html[np.uint64(at)] != byte:
        at += 1
    return at


@kernel
def _ends_name(byte: int) -> bool:
    return byte <= 32 or byte == 47 or byte == 62


@kernel
def _skip_blanks(html: bytes, at: int) -> int:
    while at < len(html) and html[at] <= 32:
        at += 1
    return at


@kernel
def _comment_end(html: bytes, start: int) -> int:
    """Where the comment, doctype or other such markup at `start` ends."""
    at = _find(html, start, 62)
    if start + 3 < len(html) and html[start + 1] == 33 and html[start + 2] == html[start + 3] == 45:
        while at < len(html):
            dash = at - 1 - (html[at - 1] == 33 and at > start + 6)
            if html[dash] == 45 and html[dash - 1] == 45:
                break
            at = _find(html, at + 1, 62)
    return at + 1


@kernel
def _raw_text_end(html: bytes, at: int, name: int, length: int) -> int:
    """Where the end tag is whose name equals `html[name : name + length]`."""
    while True:
        at = _find(html, at, 60)
        if at + length + 2 >= len(html):
            return len(html)
        same = html[at + 1] == 47 and _ends_name(html[at + length + 2])
        for offset in range(length):
            same &= html[at + 2 + offset] | 32 == html[name + offset] | 32
        if same:
            return at
        at += 1


@kernel
def _read_attributes(
    html: bytes, at: int, names: Trie, attributes: Records, count: int
) -> tuple[int, int]:
    """Note a tag's attributes of interest. Returns where its ">" is, and their new count."""
    seen = 1  # only the first of a name counts, and kind 0 is of no interest
    while at < len(html) and html[at] != 62:
        if _ends_name(html[at]):
            at += 1
            continue
        state = names[ROOT, html[at]]
        at += 1
        while at < len(html) and not _ends_name(html[at]) and html[at] != 61:
            state = names[state, html[at]]
            at += 1
        start = end = at = _skip_blanks(html, at)
        if at < len(html) and html[at] == 61:
            start = at = _skip_blanks(html, at + 1)
            if at < len(html) and (html[at] == 34 or html[at] == 39):
                start, end = at + 1, _find(html, at + 1, html[at])
                at = end + 1
            else:
                while at < len(html) and html[at] > 32 and html[at] != 62:
                    at += 1
                end = at
        kind = names[state, VALUE]
        if not seen >> kind & 1 and count < len(attributes):
            seen |= 1 << kind
            attribute = attributes[count]
            attribute["kind"], attribute["start"], attribute["end"] = kind, start, end
            count += 1
    return at, count


@kernel
def _closed_by(nodes: Records, open_: int, name: int, flags: int, is_end: bool) -> int:
    """The open element that a tag closes, or 0."""
    wanted, barrier = 0, TABLE | CELL
    if flags & (CELL | ROW | SECTION | TABLE) and (is_end or not flags & TABLE):
        wanted, barrier = flags & (CELL | ROW | SECTION), TABLE
    elif flags & ITEM:
        wanted, barrier = ITEM, barrier | LIST
    elif is_end:
        barrier |= 0 if flags & (BLOCK | FORMAT | UNSHOWN) else BLOCK
    elif flags & (BLOCK | ANCHOR):
        wanted, barrier = (ANCHOR, barrier) if flags & ANCHOR else (PARAGRAPH, BLOCK)
    else:
        return 0
    inner = 0
    while open_:
        node = nodes[open_]
        if node["name"] == name if is_end else node["flags"] & wanted:
            return open_
        if node["flags"] & barrier:
            break
        if not is_end and node["flags"] & (CELL | ROW) and flags & (ROW | SECTION):
            inner = open_
        open_ = node["parent"]
    return inner


@kernel
def _close(nodes: Records, count: int, open_: int, closed: int) -> tuple[int, int]:
    """Close an element and reopen, as copies, those inside it that outlive it."""
    flags = nodes[closed]["flags"]
    outlive = FORMAT | BLOCK if flags & FORMAT else FORMAT
    if flags & (CELL | ROW | SECTION | TABLE | UNSHOWN):
        outlive = 0
    first, most = count, min(count + MAX_COPIES, len(nodes) - 2)
    while open_ != closed and count < most:
        if nodes[open_]["flags"] & outlive:
            nodes[count]["parent"] = open_
            count += 1
        open_ = nodes[open_]["parent"]
    for low in range(first, (first + count) // 2):  # they were found innermost first
        inner, outer = nodes[low], nodes[first + count - 1 - low]
        inner["parent"], outer["parent"] = outer["parent"], inner["parent"]
    open_ = nodes[closed]["parent"]
    for copy in range(first, count):
        nodes[copy] = nodes[nodes[copy]["parent"]]
        nodes[copy]["flags"] |= COPY
        nodes[copy]["parent"], nodes[copy]["depth"] = open_, nodes[open_]["depth"] + 1
        open_ = copy
    return count, open_


@kernel
def _add(nodes: Records, index: int, parent: int, flags: int, start: int, end: int) -> None:
    node = nodes[index]
    node["name"] = node["first"] = node["last"] = node["depth"] = 0
    node["parent"], node["flags"], node["start"], node["end"] = parent, flags, start, end
    node["depth"] = nodes[parent]["depth"] + 1


@kernel
def parse(html: bytes, max_depth: int, tags: Trie, names: Trie) -> tuple[Records, Records]:
    """The nodes in document order, after a root, and their attributes.

    An element that would lie deeper than `max_depth` becomes its parent's sibling.
    """
    brackets = 2
    for place in range(np.uint64(len(html))):
        brackets += html[place] == 60
    nodes = np.empty(min((MAX_COPIES + 2) * brackets, MAX_NODES), NODE)
    attributes = np.empty(min(len(html) // 3 + 1, MAX_NODES), ATTRIBUTE)
    _add(nodes, 0, 0, COPY, 0, 0)
    count, noted, open_, text, at = 1, 0, 0, 0, 0
    while text < len(html) and count < len(nodes) - 3:
        start = _find(html, at, 60)
        is_end = start + 2 < len(html) and html[start + 1] == 47
        at = name_start = start + 1 + is_end
        is_tag = at < len(html) and 97 <= html[at] | 32 <= 122
        is_comment = not is_tag and at < len(html) and (is_end or html[at] in (33, 63))
        if start < len(html) and not is_tag and not is_comment:
            continue
        if text < start:
            _add(nodes, count, open_, TEXT, text, start)
            count += 1
        if not is_tag:
            text = at = _comment_end(html, start)
            continue

        state, name = ROOT, 0
        while at < len(html) and not _ends_name(html[at]):
            state, name = tags[state, html[at]], (name * 131 + (html[at] | 32)) & 0x7FFFFFFF
            at += 1
        flags, name_length, first = tags[state, VALUE], at - name_start, noted
        if name_length == 2 and flags & BLOCK and html[at - 1] <= 57:
            name = 0  # the end of any heading closes any other
        at, noted = _read_attributes(html, at, names, attributes, noted)
        text = at = at + 1
        if at > len(html) or (is_end and flags & PAGE):
            continue
        closed = _closed_by(nodes, open_, name, flags, is_end)
        if closed:
            count, open_ = _close(nodes, count, open_, closed)
        if is_end and (closed or not flags & (BREAK | PARAGRAPH)):
            continue

        if nodes[open_]["depth"] > max_depth:
            open_ = nodes[open_]["parent"]
        _add(nodes, count, open_, flags, start, at)
        nodes[count]["name"], nodes[count]["first"], nodes[count]["last"] = name, first, noted
        if not is_end and not flags & VOID:
            open_ = count
        count += 1
        if flags & RAW:
            at = _raw_text_end(html, at, name_start, name_length)
    return nodes[:count], attributes[:noted]
