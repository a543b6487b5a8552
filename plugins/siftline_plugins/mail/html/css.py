"""Reads the CSS declarations, and the old attributes, that decide whether text can be seen."""

import numpy as np
import webcolors

from siftline.plugin import Indexes, kernel
from siftline_plugins.mail.html import tree
from siftline_plugins.mail.html.tree import Records
from siftline_plugins.trie import ROOT, VALUE, Trie, build_trie, numbered

SETTING = np.dtype([(name, "i4") for name in ("node", "property", "value")])

DISPLAY, VISIBILITY, OPACITY, FONT_SIZE, COLOR, BACKGROUND, PICTURE, OVERFLOW = range(1, 9)
WIDTH, HEIGHT, MAX_WIDTH, MAX_HEIGHT, LEFT, TOP, INDENT, CLIP, TRANSFORM, FONT = range(9, 19)
PROPERTIES = build_trie(
    {"display": DISPLAY, "visibility": VISIBILITY, "opacity": OPACITY, "font-size": FONT_SIZE}
    | {"color": COLOR, "background-image": PICTURE, "font": FONT, "text-indent": INDENT}
    | {"width": WIDTH, "height": HEIGHT, "max-width": MAX_WIDTH, "max-height": MAX_HEIGHT}
    | numbered(
        {
            BACKGROUND: "background background-color",
            OVERFLOW: "overflow overflow-x overflow-y",
            LEFT: "left right margin-left",
            TOP: "top margin-top",
            CLIP: "clip clip-path",
            TRANSFORM: "transform scale",
        }
    )
)

# A value is a colour, a length in hundredths of a pixel, or one of these.
UNSET = -(2**31)
NONE, INLINE, BLOCK, CLEAR, UNKNOWN, SHOWN, INHERIT = range(UNSET + 1, UNSET + 8)
RGB, HSL, SHAPE, IMPORTANT, NAMED_SIZE = range(UNSET + 8, UNSET + 13)
RELATIVE = 2**29
"""Added to a font size that is a percentage of the parent's."""
NAMED_COLOR = 2**24
WORDS = build_trie(
    numbered(
        {
            NONE: "none hidden collapse clip",
            INLINE: "inline* contents",
            BLOCK: "block flex grid table* list-item flow-root",
            CLEAR: "transparent",
            SHOWN: "visible auto scroll",
            INHERIT: "inherit unset currentcolor",
            RGB: "rgb rgba",
            HSL: "hsl hsla",
            IMPORTANT: "important",
            SHAPE: "rect circle scale scalex scaley",
            NAMED_SIZE: "xx-small x-small small medium large x-large xx-large initial",
        }
    )
    | {name: NAMED_COLOR + int(webcolors.name_to_hex(name)[1:], 16) for name in webcolors.names()}
)
PERCENT, EM = -1, -100
UNITS = build_trie(
    {"px": 100, "pt": 133, "pc": 1600, "in": 9600, "cm": 3780, "mm": 378, "rem": 1600}
    | {"vw": 800, "vh": 600, "%": PERCENT, "em": EM, "ex": EM // 2, "ch": EM // 2}
)
MAX_SETTINGS = 2**20


@kernel
def _comment_end(html: bytes, at: int, end: int) -> int:
    at += 3
    while at < end and not (html[at] == 47 and html[at - 1] == 42):
        at += 1
    return at


@kernel
def _starts_number(html: bytes, at: int, end: int) -> bool:
    at += html[at] == 43 or html[at] == 45
    at += at < end and html[at] == 46
    return at < end and 48 <= html[at] <= 57


@kernel
def _number(html: bytes, at: int, end: int, units: Trie) -> tuple[float, int, int]:
    """The number at `at`, its unit or 0, and where it ends."""
    sign, number, scale = -1.0 if html[at] == 45 else 1.0, 0.0, 0.0
    at += html[at] in (43, 45)
    while at < end and (48 <= html[at] <= 57 or html[at] == 46):
        if html[at] == 46:
            scale = 1.0
        elif scale:
            scale /= 10
            number += scale * (html[at] - 48)
        else:
            number = min(number * 10 + html[at] - 48, 1e4)
        at += 1
    state = ROOT
    while at < end and (97 <= html[at] | 32 <= 122 or html[at] == 37):
        state = units[state, html[at]]
        at += 1
    return sign * number, units[state, VALUE], at


@kernel
def _hex_color(html: bytes, at: int, end: int) -> tuple[int, int]:
    start, value = at, 0
    while at < end and at < start + 8 and (48 <= html[at] <= 57 or 97 <= html[at] | 32 <= 102):
        value = value << 4 | (html[at] & 15) + 9 * (html[at] > 57)
        at += 1
    digits = at - start
    if digits in (4, 8):
        if value & (1 << digits) - 1 < 1 + 3 * (digits - 4):
            return CLEAR, at
        value, digits = value >> digits, digits * 3 // 4
    if digits == 3:
        return ((value & 0xF00) << 8 | (value & 0xF0) << 4 | value & 0xF) * 17, at
    return value if digits == 6 else UNKNOWN, at


@kernel
def _value(
    html: bytes, at: int, end: int, kind: int, words: Trie, units: Trie
) -> tuple[int, bool, int]:
    """The value of a property, whether it is marked important, and where it ends."""
    value, important, function, numbers, depth = UNSET, False, 0, 0, 0
    is_color = kind in (COLOR, BACKGROUND, PICTURE)
    while at < end and (html[at] != 59 or depth > 0):
        byte = html[at]
        if byte == 47 and at + 1 < end and html[at + 1] == 42:
            at = _comment_end(html, at, end) + 1
        elif kind == 0 or (function == UNKNOWN and depth):
            depth, at = depth + (byte == 40) - (byte == 41), at + 1
        elif byte == 35:
            color, at = _hex_color(html, at + 1, end)
            value = color if is_color and value != UNKNOWN else value
        elif _starts_number(html, at, end):
            number, unit, at = _number(html, at, end, units)
            numbers += 1
            if RGB <= function <= HSL and depth:
                if function == HSL and numbers <= 3:  # only black and white are worked out
                    value = 0 if number <= 3 else 0xFFFFFF if number >= 97 else UNKNOWN
                elif numbers <= 3:
                    level = int(min(max(number * (2.55 if unit else 1.0), 0.0), 255.0))
                    value = level if numbers == 1 else max(value, 0) << 8 & 0xFFFFFF | level
                elif number * (1 if unit else 100) <= 5:
                    value = CLEAR
            elif kind == OPACITY:
                value = int(number * (1 if unit else 100))
            elif kind in (CLIP, TRANSFORM):
                if function == SHAPE and value != SHOWN:
                    value = CLEAR if abs(number) <= (1.0 if kind == CLIP else 0.05) else SHOWN
            elif not is_color and value == UNSET and (kind != FONT or unit or not number):
                if unit >= 0:
                    value = int(number * (unit or 100))
                elif kind in (FONT, FONT_SIZE):
                    value = RELATIVE + int(abs(number) * -unit)
                else:
                    value = int(number * -unit * 16)
        elif 97 <= byte | 32 <= 122:
            state = ROOT
            while at < end and (97 <= html[at] | 32 <= 122 or html[at] == 45):
                state = words[state, html[at]]
                at += 1
            word = words[state, VALUE]
            if word == IMPORTANT:
                important = True
            elif at < end and html[at] == 40:
                function, numbers = word if RGB <= word <= SHAPE else UNKNOWN, 0
                value = UNKNOWN if function == UNKNOWN else value
            elif word >= NAMED_COLOR:
                value = word - NAMED_COLOR if is_color and value != UNKNOWN else value
            elif word and value == UNSET and not (kind == BACKGROUND and word != CLEAR):
                value = word
        else:
            depth, at = depth + (byte == 40) - (byte == 41), at + 1
    return value, important, at


@kernel
def _declare(
    html: bytes,
    span: tuple[int, int],
    weight: int,
    won: Indexes,
    properties: Trie,
    words: Trie,
    units: Trie,
) -> None:
    """Enter a block's declarations in `won`, which holds the rank and value of each property."""
    (at, end), state = span, ROOT
    while at < end:
        byte = html[at]
        if byte == 47 and at + 1 < end and html[at + 1] == 42:
            at = _comment_end(html, at, end)
        elif byte == 58:
            kind = properties[state, VALUE]
            value, important, at = _value(html, at + 1, end, kind, words, units)
            kind, rank = FONT_SIZE if kind == FONT else kind, (important << 60 | weight << 32) + at
            if value != UNSET and rank >= won[kind, 0]:
                won[kind, 0], won[kind, 1] = rank, value
            state = ROOT
        elif byte > 32:
            state = ROOT if byte == 59 else properties[state, byte]
        at += 1


@kernel
def _attribute_color(html: bytes, start: int, end: int, words: Trie, units: Trie) -> int:
    color, at = _hex_color(html, start, end)  # the "#" may be left out
    if at < end or color == UNKNOWN:
        color = _value(html, start, end, COLOR, words, units)[0]
    return UNKNOWN if color == UNSET and start < end else color


@kernel
def cascade(
    html: bytes,
    nodes: Records,
    attributes: Records,
    matches: Records,
    properties: Trie,
    words: Trie,
    units: Trie,
) -> Records:
    """The declarations that win on each element, in the order of the elements."""
    settings, count = np.empty(min(len(html) + FONT * len(matches), MAX_SETTINGS), SETTING), 0
    won = np.zeros((FONT, 2), np.int64)
    match, budget = 0, 4 * len(html)  # copies of an element read its attributes again
    for index, node in enumerate(nodes):
        matched = match < len(matches) and matches[match]["node"] == index
        if not matched and node["first"] == node["last"]:
            continue
        for kind in range(FONT):
            won[kind, 0], won[kind, 1] = 0, UNSET
        for place in range(node["first"], node["last"]):
            name = attributes[place]["kind"]
            start, end = attributes[place]["start"], attributes[place]["end"]
            budget -= end - start
            if budget < 0:
                break
            kind, value, is_font = 0, UNSET, node["flags"] & tree.FONT
            if name == tree.STYLE:
                _declare(html, (start, end), 2**20, won, properties, words, units)
            elif name == tree.HIDDEN:
                kind, value = DISPLAY, NONE
            elif name == tree.PICTURE and start < end:
                kind, value = PICTURE, UNKNOWN
            elif name == tree.SIZE and is_font:
                kind, value = FONT_SIZE, NAMED_SIZE
            elif name == tree.BGCOLOR:
                kind, value = BACKGROUND, _attribute_color(html, start, end, words, units)
            elif (name == tree.COLOR and is_font) or (
                name == tree.BODY_COLOR and node["flags"] & tree.PAGE
            ):
                kind, value = COLOR, _attribute_color(html, start, end, words, units)
            if not won[kind, 0]:
                won[kind, 1] = value
        while match < len(matches) and matches[match]["node"] == index:
            span = matches[match]["start"], matches[match]["end"]
            _declare(html, span, matches[match]["weight"], won, properties, words, units)
            match += 1
        for kind in range(1, FONT):
            if won[kind, 1] != UNSET and count < len(settings):
                setting = settings[count]
                setting["node"], setting["property"], setting["value"] = index, kind, won[kind, 1]
                count += 1
    return settings[:count]
