"""Which declarations put text out of sight."""

import re
from functools import lru_cache

from msgspec import Struct
from tinycss2.color4 import Color, parse_color  # type: ignore[import-untyped]

MAX_STYLE = 2048
"""How many characters of one element's declarations are read."""
NORMAL_PIXELS, TINY_PIXELS, OFF_SCREEN_PIXELS = 16.0, 3, -500
FAINT, NEAR = 0.05, 16

Rgb = tuple[int, ...]
WHITE, BLACK, LINK_BLUE = (255, 255, 255), (0, 0, 0), (0, 0, 238)
CLEAR, UNKNOWN = (-100,) * 3, (-200,) * 3

COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_DECLARATION = re.compile(
    r""";\s*+(display|visibility|opacity|font(?:-size)?|color|background(?:-color|-image)?
        |overflow(?:-[xy])?|(?:max-)?(?:width|height)|(?:margin-)?(?:left|top)|right|text-indent
        |clip(?:-path)?|transform)\s*+:((?:[^;(!]++|\([^)]*+\)?)*+)(!\s*important)?""",
    re.VERBOSE,
)
_SAME_AS = {"font": "font-size", "background-color": "background", "clip-path": "clip"}
_SAME_AS |= {"overflow-x": "overflow", "overflow-y": "overflow"}
_NUMBER = r"[-+]?(?:\d{1,9}(?:\.\d{1,9})?|\.\d{1,9})"
_LENGTH = re.compile(rf"(?<!\S)({_NUMBER})(%|[a-z]*)")
_SHAPE = re.compile(r"(?:rect|circle|scale[xy]?)\(([^)]*)")
_COLOR = re.compile(r"[#\w]++(?:\([^()]{0,60}\))?")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16}
_PIXELS |= {"vw": 8, "vh": 6}
_OF_PARENT = {"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}
_INHERITED = ("", "inherit", "unset", "currentcolor")


class Style(Struct, frozen=True, cache_hash=True):
    """What an element's declarations say. None leaves a matter to its parent or its tag."""

    gone: bytes | None
    """How it is hidden with all that it holds."""
    is_block: bool | None
    is_visible: bool | None
    pixels: float | None
    scale: float
    """The font size as a multiple of the parent's, where `pixels` is None."""
    color: Rgb | None
    background: Rgb | None


PLAIN = Style(None, None, None, None, 1, None, None)


def as_css(attribute: str, value: str) -> str:
    """The declarations that `style`, or an attribute from before CSS, stands for."""
    if attribute in ("color", "text", "bgcolor"):
        value = value.strip()
        value = (
            "#" + value if len(value) == 6 and not value.strip("0123456789abcdefABCDEF") else value
        )
        return f"{'background' if attribute == 'bgcolor' else 'color'}:{value[:80]}"
    if attribute == "background":
        return "background-image:url()" if value else ""
    return {"hidden": "display:none", "size": "font-size:medium"}.get(attribute, value[:MAX_STYLE])


def blends_in(color: Rgb, background: Rgb) -> bool:
    """Whether text of one colour cannot be made out on the other."""
    if color == CLEAR or background == UNKNOWN:
        return color == CLEAR
    (red, green, blue), (r, g, b) = color, background
    return abs(red - r) <= NEAR and abs(green - g) <= NEAR and abs(blue - b) <= NEAR


@lru_cache(4096)
def read_style(css: str) -> Style:
    """The later declaration wins, unless the earlier is important. Never raises."""
    found = _DECLARATION.findall(";" + COMMENT.sub("", css.lower()))
    if "!" in css:
        found.sort(key=lambda declaration: bool(declaration[2]))
    said = {_SAME_AS.get(name, name): value.strip() for name, value, _ in found}
    display, visibility = said.get("display", ""), said.get("visibility")
    is_block = None
    if display.startswith(("inline", "contents", "block", "flex", "grid", "table", "list-item")):
        is_block = not display.startswith(("inline", "contents"))
    has_picture = "(" in said.get("background-image", "")
    background = UNKNOWN if has_picture else _color(said.get("background", "")[:200])
    return Style(
        _gone(said),
        is_block,
        {"visible": True, "hidden": False, "collapse": False}.get(visibility or ""),
        *_font_size(said.get("font-size", "")),
        _color(said.get("color", "")[:200]),
        None if background == CLEAR else background,
    )


def _gone(said: dict[str, str]) -> bytes | None:
    for name, value in said.items():
        if name == "display" and value == "none":
            return b"display"
        if name == "opacity" and (number := _LENGTH.match(value)):
            if float(number[1]) <= (100 * FAINT if number[2] else FAINT):
                return b"opacity"
        elif name.endswith(("width", "height")):
            if said.get("overflow") in ("hidden", "clip") and 0 <= _pixels(value) <= 1:
                return b"clipped"
        elif name.endswith(("left", "right", "top", "indent")):
            if _pixels(value) <= OFF_SCREEN_PIXELS:
                return b"clipped"
        elif name in ("clip", "transform") and (shape := _SHAPE.search(value)):
            sizes = [abs(float(size)) for size in re.findall(_NUMBER, shape[1])]
            if sizes and max(sizes) <= (1 if name == "clip" else FAINT):
                return b"clipped"
    return None


def _pixels(value: str) -> float:
    if not (length := _LENGTH.match(value)):
        return NORMAL_PIXELS
    return float(length[1]) * (
        _PIXELS.get(length[2]) or NORMAL_PIXELS * _OF_PARENT.get(length[2], 1)
    )


def _font_size(value: str) -> tuple[float | None, float]:
    for number, unit in _LENGTH.findall(value):
        if unit in _OF_PARENT:
            return None, abs(float(number)) * _OF_PARENT[unit]
        if (unit or not float(number)) and float(number) >= 0:  # a bare number is a weight
            return float(number) * _PIXELS.get(unit, NORMAL_PIXELS), 1
    return None if value in _INHERITED else NORMAL_PIXELS, 1


@lru_cache(4096)
def _color(value: str) -> Rgb | None:
    """A picture, and a colour that is not worked out, are UNKNOWN."""
    if value in _INHERITED or value == "none":
        return None
    if "url(" not in value and "gradient(" not in value:
        for word in _COLOR.findall(value)[:4]:
            try:
                if isinstance(color := parse_color(word), Color):
                    levels = (min(max(level, 0), 1) for level in color.to("srgb").coordinates)
                    return CLEAR if color.alpha <= FAINT else tuple(round(255 * n) for n in levels)
            except (ArithmeticError, NotImplementedError, TypeError, ValueError):
                break  # another colour space, or numbers beyond reason
    return UNKNOWN
