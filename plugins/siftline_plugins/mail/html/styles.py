"""Which declarations put text out of sight."""

import re
from functools import lru_cache
from typing import NamedTuple

from tinycss2.color4 import Color, parse_color  # type: ignore[import-untyped]

MAX_STYLE = 2048
"""How many characters are read of a rule, and of all the rules that match one element."""
NORMAL_PIXELS, OFF_SCREEN_PIXELS = 16.0, -500
FAINT = 0.05

UNSET, CLEAR, UNKNOWN = -1, -2, -3
"""Any other colour is 0xRRGGBB."""
CLIPPED, COLOR, DISPLAY, OPACITY, TINY = range(1, 6)
WAYS = dict(enumerate(b"clipped color display opacity tiny".split(), CLIPPED))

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
_SIX_DIGITS = re.compile(r"#[0-9a-fA-F]{6}")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16}
_PIXELS |= {"vw": 8, "vh": 6}
_OF_PARENT = {"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}
_INHERITED = ("", "inherit", "unset", "currentcolor")


class Style(NamedTuple):
    """What an element's declarations say. UNSET leaves a matter to its parent or its tag."""

    gone: int = 0
    """The way in which it is hidden with all that it holds."""
    is_block: int = UNSET
    is_visible: int = UNSET
    pixels: float = UNSET
    scale: float = 1
    """The font size as a multiple of the parent's, where `pixels` is UNSET."""
    color: int = UNSET
    background: int = UNSET


PLAIN = Style()


def as_css(attribute: str, value: str) -> str:
    """The declarations that `style`, or an attribute from before CSS, stands for."""
    if attribute in ("color", "text", "bgcolor"):
        value = value.strip()
        value = "#" + value if _SIX_DIGITS.fullmatch("#" + value) else value
        return f"{'background' if attribute == 'bgcolor' else 'color'}:{value[:80]}"
    if attribute == "background":
        return "background-image:url()" if value else ""
    return {"hidden": "display:none", "size": "font-size:medium"}.get(attribute, value)


@lru_cache(4096)
def read_style(css: str) -> Style:
    """The later declaration wins, unless the earlier is important. Never raises."""
    css = COMMENT.sub("", css) if "/*" in css else css
    found = _DECLARATION.findall(";" + css.lower())
    if "!" in css:
        found.sort(key=lambda declaration: bool(declaration[2]))
    return _style_of(*{_SAME_AS.get(name, name): value for name, value, _ in found}.items())


@lru_cache(4096)
def _style_of(*winners: tuple[str, str]) -> Style:
    """Many styles differ only in what has no bearing here, such as the typeface."""
    said = {name: value.strip() for name, value in winners}
    display, visibility = said.get("display", ""), said.get("visibility", "")
    is_block = UNSET
    if display.startswith(("inline", "contents", "block", "flex", "grid", "table", "list-item")):
        is_block = not display.startswith(("inline", "contents"))
    has_picture = "(" in said.get("background-image", "")
    background = UNKNOWN if has_picture else _color(said.get("background", "")[:200])
    return Style(
        _gone(said),
        is_block,
        {"visible": True, "hidden": False, "collapse": False}.get(visibility, UNSET),
        *_font_size(said.get("font-size", "")),
        _color(said.get("color", "")[:200]),
        UNSET if background == CLEAR else background,
    )


def _gone(said: dict[str, str]) -> int:
    for name, value in said.items():
        if name == "display" and value == "none":
            return DISPLAY
        if name == "opacity" and (number := _LENGTH.match(value)):
            if float(number[1]) <= (100 * FAINT if number[2] else FAINT):
                return OPACITY
        elif name.endswith(("width", "height")):
            if said.get("overflow") in ("hidden", "clip") and 0 <= _pixels(value) <= 1:
                return CLIPPED
        elif name.endswith(("left", "right", "top", "indent")):
            if _pixels(value) <= OFF_SCREEN_PIXELS:
                return CLIPPED
        elif name in ("clip", "transform") and (shape := _SHAPE.search(value)):
            sizes = [abs(float(size)) for size in re.findall(_NUMBER, shape[1])]
            if sizes and max(sizes) <= (1 if name == "clip" else FAINT):
                return CLIPPED
    return 0


def _pixels(value: str) -> float:
    if not (length := _LENGTH.match(value)):
        return NORMAL_PIXELS
    return float(length[1]) * (
        _PIXELS.get(length[2]) or NORMAL_PIXELS * _OF_PARENT.get(length[2], 1)
    )


def _font_size(value: str) -> tuple[float, float]:
    for number, unit in _LENGTH.findall(value):
        if unit in _OF_PARENT:
            return UNSET, abs(float(number)) * _OF_PARENT[unit]
        if (unit or not float(number)) and float(number) >= 0:  # a bare number is a weight
            return float(number) * _PIXELS.get(unit, NORMAL_PIXELS), 1
    return UNSET if value in _INHERITED else NORMAL_PIXELS, 1


@lru_cache(4096)
def _color(value: str) -> int:
    """A picture, and a colour that is not worked out, are UNKNOWN."""
    if value in _INHERITED or value == "none":
        return UNSET
    if _SIX_DIGITS.fullmatch(value):  # most new colours, and tinycss2 is slow
        return int(value[1:], 16)
    if "url(" not in value and "gradient(" not in value:
        for word in _COLOR.findall(value)[:4]:
            try:
                if isinstance(color := parse_color(word), Color):
                    levels = (min(max(level, 0), 1) for level in color.to("srgb").coordinates)
                    packed = int.from_bytes(round(255 * level) for level in levels)
                    return CLEAR if color.alpha <= FAINT else packed
            except (ArithmeticError, NotImplementedError, TypeError, ValueError):
                break  # another colour space, or numbers beyond reason
    return UNKNOWN
