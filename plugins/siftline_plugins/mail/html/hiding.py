"""Works out how each element looks, and so whose text its reader cannot see."""

import re
from functools import lru_cache
from html import unescape
from struct import Struct

import numpy as np

from siftline.plugin import Indexes, Values, inline, kernel
from siftline_plugins.mail.html import styles
from siftline_plugins.mail.html.outline import Outline
from siftline_plugins.mail.html.styles import CLEAR, COLOR, DISPLAY, TINY, UNKNOWN, UNSET, Style

# The columns of a look, which are the fields of a Style and then one more.
GONE, IS_BLOCK, IS_VISIBLE, PIXELS, SCALE, FOREGROUND, BACKGROUND, HIDDEN = range(8)
TINY_PIXELS, NEAR = 3, 16

_ROW = Struct("7f4x")
_PAPER = _ROW.pack(
    *Style(is_visible=True, pixels=styles.NORMAL_PIXELS, color=0, background=0xFFFFFF)
)
_LINK_BLUE = 0x0000EE
_ATTRIBUTE = re.compile(r' (\w+)(?:="([^"]*)")?')
_ANY_TAG = ("hidden", "bgcolor", "background")
_OLD_ATTRIBUTES = {"font": (*_ANY_TAG, "color", "size"), "body": (*_ANY_TAG, "text")}


def looks_of(page: Outline) -> Values:
    """A row for each numbered element. HIDDEN is the way in which its own text is, or 0."""
    rows = bytearray().join([_PAPER, *map(_own_look, page.stylings[1:])])
    looks = np.frombuffer(rows, np.float32).reshape(-1, HIDDEN + 1)
    _inherit(looks, page.parents)
    return looks


@lru_cache(4096)
def _own_look(styling: bytes) -> bytes:
    written = styling.decode(errors="replace")
    tag, values = written.partition(" ")[0], dict(_ATTRIBUTE.findall(written))
    names = [name for name in (*_OLD_ATTRIBUTES.get(tag, _ANY_TAG), "style") if name in values]
    style = styles.read_style(";".join([styles.as_css(n, unescape(values[n])) for n in names]))
    if tag == "a" and style.color == UNSET:
        style = style._replace(color=_LINK_BLUE)
    elif tag in ("td", "th"):  # cells stand apart even as inline boxes
        style = style._replace(is_block=UNSET)
    return _ROW.pack(*style)


@inline
def _blends_in(color: int, background: int) -> bool:
    """Whether text of one colour cannot be made out on the other."""
    if color == CLEAR or background == UNKNOWN:
        return color == CLEAR
    near = color != UNKNOWN
    for shift in (0, 8, 16):
        near &= abs((color >> shift & 255) - (background >> shift & 255)) <= NEAR
    return near


@kernel
def _inherit(looks: Values, parents: Indexes) -> None:
    for element in range(1, len(parents)):
        look, above = looks[element], looks[parents[element]]
        look[GONE] = above[GONE] or look[GONE]
        if look[PIXELS] == UNSET:
            look[PIXELS] = above[PIXELS] * look[SCALE]
        for column in (IS_VISIBLE, FOREGROUND, BACKGROUND):
            if look[column] == UNSET:
                look[column] = above[column]
        if look[GONE] or not look[IS_VISIBLE]:
            look[HIDDEN] = look[GONE] or DISPLAY
        elif look[PIXELS] <= TINY_PIXELS:
            look[HIDDEN] = TINY
        elif _blends_in(int(look[FOREGROUND]), int(look[BACKGROUND])):
            look[HIDDEN] = COLOR
