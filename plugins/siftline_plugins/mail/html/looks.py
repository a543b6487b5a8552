"""Works out how each node looks: whether it can be seen, and which block it lies in."""

import numpy as np

from siftline.plugin import kernel
from siftline_plugins.mail.html import css, tree
from siftline_plugins.mail.html.tree import Records

LOOK = np.dtype([(name, "i4") for name in ("flags", "block", "size", "color", "background")])

# Ways to be out of sight. A child can undo only the last three.
UNSHOWN, REMOVED, FADED, CLIPPED, INVISIBLE, TINY, SAME_COLOR = (1 << n for n in range(7))
HIDDEN = (1 << 7) - 1
PRE = 1 << 7

NORMAL_SIZE = 1600
TINY_SIZE = 300
SLIVER = 100
OFF_SCREEN = -50_000
FAINT_PERCENT = 5
NEAR_COLOR = 16
WHITE, BLACK, LINK_BLUE = 0xFFFFFF, 0x000000, 0x0000EE


@kernel
def _blends_in(color: int, background: int) -> bool:
    if color < 0 or background < 0:
        return color == css.CLEAR
    distance = 0
    for shift in (0, 8, 16):
        distance = max(distance, abs((color >> shift & 255) - (background >> shift & 255)))
    return distance <= NEAR_COLOR


@kernel
def work_out_looks(nodes: Records, settings: Records) -> Records:
    """Each node's look, from its parent's and its own settings. The page is black on white."""
    looks = np.empty(len(nodes), LOOK)
    root = looks[0]
    root["flags"], root["block"], root["size"] = 0, 0, NORMAL_SIZE
    root["color"], root["background"] = BLACK, WHITE
    place = 0
    for index in range(1, len(nodes)):
        tag, parent = nodes[index]["flags"], looks[nodes[index]["parent"]]
        looks[index] = parent
        if tag & tree.TEXT:
            continue
        look, flags = looks[index], parent["flags"] & ~(TINY | SAME_COLOR)
        flags |= (UNSHOWN if tag & tree.UNSHOWN else 0) | (PRE if tag & tree.PRE else 0)
        is_block, crops, is_sliver = tag & tree.BLOCK != 0, False, False
        if tag & tree.ANCHOR:
            look["color"] = LINK_BLUE
        while place < len(settings) and settings[place]["node"] == index:
            kind, value = settings[place]["property"], settings[place]["value"]
            is_number = value > css.NAMED_SIZE
            place += 1
            if kind == css.DISPLAY:
                flags |= REMOVED if value == css.NONE else 0
                is_block = value == css.BLOCK or (is_block and value != css.INLINE)
                is_block |= tag & tree.CELL != 0
            elif kind == css.VISIBILITY and value in (css.NONE, css.SHOWN):
                flags = flags | INVISIBLE if value == css.NONE else flags & ~INVISIBLE
            elif kind == css.OPACITY and is_number and value <= FAINT_PERCENT:
                flags |= FADED
            elif kind == css.FONT_SIZE and value >= css.RELATIVE:
                look["size"] = min(parent["size"] * (value - css.RELATIVE) // 100, 10**6)
            elif kind == css.FONT_SIZE and value != css.INHERIT:
                look["size"] = value if value >= 0 else NORMAL_SIZE
            elif kind == css.COLOR:
                look["color"] = parent["color"] if value == css.INHERIT else value
            elif kind in (css.BACKGROUND, css.PICTURE) and (is_number or value == css.UNKNOWN):
                look["background"] = value
            elif kind == css.OVERFLOW:
                crops = value == css.NONE
            elif css.WIDTH <= kind <= css.MAX_HEIGHT:
                is_sliver |= 0 <= value <= SLIVER
            elif css.LEFT <= kind <= css.INDENT:
                flags |= CLIPPED if is_number and value <= OFF_SCREEN else 0
            elif kind in (css.CLIP, css.TRANSFORM) and value == css.CLEAR:
                flags |= CLIPPED
        flags |= CLIPPED if crops and is_sliver else 0
        flags |= TINY if look["size"] <= TINY_SIZE else 0
        flags |= SAME_COLOR if _blends_in(look["color"], look["background"]) else 0
        look["flags"] = flags
        if is_block:
            look["block"] = index
    return looks
