"""Finds which rules of a page's style sheets apply to which elements.

Selectors of tags, classes, ids, descendants and children are understood. Other rules are ignored,
and so are those that depend on the screen's size.
"""

import numpy as np

from siftline.plugin import Indexes, kernel
from siftline_plugins.mail.html.tree import CLASS, ID, SHEET, TEXT, Records
from siftline_plugins.trie import ROOT, VALUE, Trie, build_trie

# A selector is a run of steps. Each says how it is joined to the one before it.
STEP = np.dtype([(name, "i8") for name in ("key", "join", "weight", "start", "end", "next")])
MATCH = np.dtype([(name, "i8") for name in ("node", "weight", "start", "end")])
FIRST, SAME, CHILD, DESCENDANT = range(4)
ANY, DOT, HASH = 42, 46, 35

ALWAYS = build_trie(
    dict.fromkeys(("@media", "@mediaall", "@mediascreen", "@mediaonlyscreen", "@layer*"), 1)
)
MAX_STEPS = 2**16
MAX_MATCHES = 2**18
MAX_KEYS = 32
BUCKETS = 512


@kernel
def _mix(key: int, byte: int) -> int:
    return (key * 131 + (byte | 32)) & 0x7FFFFFFF


@kernel
def _in_name(byte: int) -> bool:
    return 97 <= byte | 32 <= 122 or 48 <= byte <= 57 or byte in (45, 95) or byte > 127


@kernel
def _skip_comment(html: bytes, at: int, end: int) -> int:
    """Where the comment at `at` ends, or `at` if there is none."""
    if html[at] == 47 and at + 1 < end and html[at + 1] == 42:
        at += 3
        while at < end and not (html[at] == 47 and html[at - 1] == 42):
            at += 1
        return min(at + 1, end)
    if html[at] == 60 and at + 3 < end and html[at + 1] == 33:
        return at + 4  # "<!--" hid style sheets from old browsers
    return at


@kernel
def _read_selectors(
    html: bytes, at: int, end: int, block_end: int, steps: Records, count: int
) -> int:
    """Add the selectors in `at:end`. The last step of each points at the declarations."""
    first, join, weight, understood = count, FIRST, 0, True
    while at <= end:
        byte = html[at] if at < end else 44
        if at < end and _skip_comment(html, at, end) > at:
            at = _skip_comment(html, at, end)
            continue
        at += 1
        if byte == 44:
            if understood and count > first:
                last = steps[count - 1]
                last["weight"], last["start"], last["end"] = weight, end + 1, block_end
                first = count
            count, join, weight, understood = first, FIRST, 0, True
        elif byte <= 32:
            join = DESCENDANT if join == SAME else join
        elif byte == 62 and join != FIRST:
            join = CHILD
        elif (byte in (ANY, DOT, HASH) or _in_name(byte)) and count < len(steps):
            key = _mix(0, byte)
            while at < end and _in_name(html[at]):
                key = _mix(key, html[at])
                at += 1
            step = steps[count]
            step["key"], step["join"], step["end"] = key, join, 0
            weight += 1 << 12 if byte == HASH else 1 << 6 if byte == DOT else byte != ANY
            count, join = count + 1, SAME
            understood &= count - first <= 16
        else:
            understood = False
    return count


@kernel
def _read_sheet(html: bytes, at: int, end: int, always: Trie, steps: Records, count: int) -> int:
    start, state, depth, brace, is_rule = at, ROOT, 0, 0, True
    while at < end:
        byte = html[at]
        if byte in (47, 60) and _skip_comment(html, at, end) > at:
            at = _skip_comment(html, at, end)
            continue
        if depth:
            depth += (byte == 123) - (byte == 125)
            if is_rule and (depth == 0 or at + 1 == end):
                count = _read_selectors(html, start, brace, at + (depth > 0), steps, count)
            if depth == 0:
                start, state, is_rule = at + 1, ROOT, True
        elif byte == 123 and not always[state, VALUE]:
            depth, brace = 1, at
        elif byte in (59, 123, 125):
            start, state, is_rule = at + 1, ROOT, True
        elif byte > 32:
            state, is_rule = always[state, byte], is_rule and byte != 64
        at += 1
    return count


@kernel
def _keys(html: bytes, nodes: Records, attributes: Records) -> tuple[Indexes, Indexes]:
    """What selectors can name each element by, and where each node's keys start."""
    keys = np.empty(2 * len(nodes) + len(html) // 2 + MAX_KEYS, np.int32)
    offsets, count = np.zeros(len(nodes) + 1, np.int32), 0
    for index, node in enumerate(nodes):
        if not node["flags"] & TEXT and count + MAX_KEYS <= len(keys):
            most, at, key = count + MAX_KEYS, node["start"] + 1, 0
            while at < min(node["end"], node["start"] + 32) and _in_name(html[at]):
                key = _mix(key, html[at])
                at += 1
            keys[count], keys[count + 1] = key, _mix(0, ANY)
            count += 2
            for place in range(node["first"], node["last"]):
                kind, at = attributes[place]["kind"], attributes[place]["start"]
                end = min(attributes[place]["end"], at + 1024)
                while kind in (CLASS, ID) and at < end and count < most:
                    start, key = at, _mix(0, DOT if kind == CLASS else HASH)
                    while at < end and html[at] > 32:
                        key = _mix(key, html[at])
                        at += 1
                    keys[count] = key
                    count, at = count + (at > start), at + 1
        offsets[index + 1] = count
    return keys, offsets  # type: ignore[return-value]


@kernel
def _applies(
    steps: Records, step: int, nodes: Records, node: int, keys: Indexes, offsets: Indexes
) -> tuple[bool, int]:
    """Whether the selector that ends at `step` picks the node, and the work that this took."""
    retry_step, retry_node, work = -1, 0, 0
    while True:
        found = False
        for place in range(offsets[node], offsets[node + 1]):
            found |= keys[place] == steps[step]["key"]
        work += 1 + offsets[node + 1] - offsets[node]
        join = steps[step]["join"]
        if found and join == FIRST:
            return True, work
        if found and (join == SAME or node):
            step, node = step - 1, node if join == SAME else nodes[node]["parent"]
            if join == DESCENDANT:
                retry_step, retry_node = step, node
        elif retry_step >= 0 and retry_node:
            retry_node = nodes[retry_node]["parent"]
            step, node = retry_step, retry_node
        else:
            return False, work


@kernel
def match_rules(html: bytes, nodes: Records, attributes: Records, always: Trie) -> Records:
    """Each pair of an element and a block of declarations for it, in the order of the elements.

    Matching stops once it has cost a fixed multiple of the page's length.
    """
    steps, count = np.empty(min(len(html), MAX_STEPS), STEP), 0
    for node in nodes:
        if node["flags"] & TEXT and nodes[node["parent"]]["flags"] & SHEET:
            count = _read_sheet(html, node["start"], node["end"], always, steps, count)
    matches, found = np.empty(min(count * len(nodes), MAX_MATCHES), MATCH), 0
    if not count:
        return matches
    heads = np.full(BUCKETS, -1, np.int32)
    for last in range(count):
        if steps[last]["end"]:
            bucket = steps[last]["key"] % BUCKETS
            steps[last]["next"], heads[bucket] = heads[bucket], last
    keys, offsets = _keys(html, nodes, attributes)
    budget = 32 * len(html) + 2**16
    for index in range(1, len(nodes)):
        for place in range(offsets[index], offsets[index + 1]):
            last = heads[keys[place] % BUCKETS]
            while last >= 0 and budget > 0 and found < len(matches):
                step, budget = steps[last], budget - 1
                if step["key"] == keys[place]:
                    applies, work = _applies(steps, last, nodes, index, keys, offsets)
                    budget -= work
                    if applies:
                        match = matches[found]
                        match["node"], match["weight"] = index, step["weight"]
                        match["start"], match["end"] = step["start"], step["end"]
                        found, budget = found + 1, budget - (step["end"] - step["start"])
                last = step["next"]
    return matches[:found]
