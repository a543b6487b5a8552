"""Takes out of a page the text that its reader cannot see."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from html import unescape
from itertools import repeat

from msgspec import Struct
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from siftline_plugins.mail.html import styles
from siftline_plugins.mail.html.layout import GAP
from siftline_plugins.mail.html.sheets import Allowance, Rule, match, matcher
from siftline_plugins.mail.html.styles import (
    MAX_STYLE,
    PLAIN,
    Rgb,
    Style,
    as_css,
    blends_in,
    read_style,
)
from siftline_plugins.mail.html.tags import BLOCK_NAMES

_BLOCKS = frozenset(BLOCK_NAMES.split())
_ANY_TAG = ("hidden", "bgcolor", "background")
_OLD_ATTRIBUTES = {"font": (*_ANY_TAG, "color", "size"), "body": (*_ANY_TAG, "text")}
_STYLING = frozenset(("style", "color", "size", "text", *_ANY_TAG))
_MANY_COLORS = 64


class Look(Struct, frozen=True, cache_hash=True):
    """How an element's text looks. The page is black on white."""

    gone: bytes | None = None
    is_visible: bool = True
    pixels: float = styles.NORMAL_PIXELS
    color: Rgb = styles.BLACK
    background: Rgb = styles.WHITE
    hidden: bytes | None = None
    """Why its own text cannot be seen, though that of a child may be."""
    is_pale: bool = False


_ON_PAPER = Look()


def remove_hidden(
    tree: LexborHTMLParser, notes: Iterable[str], rules: list[Rule], allowance: Allowance
) -> list[bytes]:
    """Returns a signal for each way in which text was hidden.

    The page's distinct styles are judged first, and only elements with a suspect one are visited.
    """
    noted = {_noted_style(note[:MAX_STYLE]) for note in notes if "=" in note}
    used = [style for _, style in noted] + [read_style(rule.css) for rule in rules]
    risky = _risky_backgrounds(used)
    suspect = {style for style in used if style.background in risky or _is_suspect(style)}
    if not suspect or (root := tree.root) is None:
        return []
    nodes: list[LexborNode] = []
    from_sheets: dict[int, list[str]] = defaultdict(list)
    for matched, css in match(rules, root, allowance):
        nodes += matched if read_style(css) in suspect else ()
        for node in matched:
            from_sheets[node.mem_id].append(css)
    for name in sorted({name for name, style in noted if style in suspect}):
        for node in matcher.find(f"[{name}]", root):
            if _attribute_style(name, (node.attrs.get(name) or "")[:MAX_STYLE]) in suspect:
                nodes.append(node)
    return [b"disguise hidden " + way for way in sorted(_Page(from_sheets).clear(nodes, risky))]


@lru_cache(4096)
def _noted_style(note: str) -> tuple[str, Style]:
    name, _, value = note.partition("=")
    return name.lower(), _attribute_style(name.lower(), unescape(value))


@lru_cache(4096)
def _attribute_style(name: str, value: str) -> Style:
    return read_style(as_css(name, value))


def _risky_backgrounds(used: list[Style]) -> set[Rgb]:
    """Those, other than white, in which one of a page's colours would vanish."""
    painted = {style.background for style in used if style.background} - {styles.WHITE}
    colors = {style.color for style in used if style.color} | {styles.BLACK, styles.LINK_BLUE}
    if len(colors) > _MANY_COLORS:
        return painted
    return {each for each in painted if any(map(blends_in, colors, repeat(each)))}


@lru_cache(4096)
def _is_suspect(style: Style) -> bool:
    """Whether a style may hide text on a white page, or change its blocks."""
    look = _inherit(_ON_PAPER, replace(style, background=None), False)
    return bool(look.gone or look.hidden or style.scale < 1 or style.is_block is not None)


@lru_cache(4096)
def _inherit(parent: Look, style: Style, is_link: bool) -> Look:
    is_visible = parent.is_visible if style.is_visible is None else style.is_visible
    pixels = parent.pixels * style.scale if style.pixels is None else style.pixels
    color = style.color or (styles.LINK_BLUE if is_link else parent.color)
    background = style.background or parent.background
    hidden = b"color" if blends_in(color, background) else None
    hidden = b"display" if not is_visible else b"tiny" if pixels <= styles.TINY_PIXELS else hidden
    is_pale = blends_in(color, styles.WHITE)
    return Look(parent.gone or style.gone, is_visible, pixels, color, background, hidden, is_pale)


@lru_cache(4096)
def _cascade(tag: str, from_sheets: str, *attributes: tuple[str, str]) -> Style:
    values = dict(attributes)
    old = [as_css(n, values[n]) for n in _OLD_ATTRIBUTES.get(tag, _ANY_TAG) if n in values]
    return read_style(";".join(filter(None, [*old, from_sheets, values.get("style")])))


class _Page:
    """Works out each element's look once, from its parent's."""

    def __init__(self, from_sheets: dict[int, list[str]]) -> None:
        self._from_sheets = from_sheets
        self._looks: dict[int, Look] = {}

    def clear(self, nodes: list[LexborNode], risky: set[Rgb]) -> set[bytes]:
        """Remove what is hidden in and below `nodes`, and return the ways in which it was."""
        visited, hidden, reshaped = set(), [], []
        pending = [(node, self._look(node.parent)) for node in nodes]
        for node, above in pending:
            if node.mem_id in visited:
                continue
            visited.add(node.mem_id)
            look, style = self._styled(node, above)
            if look.gone and node.tag != "html":
                hidden.append((node, look.gone))
                continue
            if style.is_block is not None and style.is_block != (node.tag in _BLOCKS):
                reshaped.append(node)
            if not (look.gone or look.hidden or look.is_pale or look.background in risky):
                continue  # whatever hides text further down is itself a suspect
            for child in node.iter(include_text=bool(look.hidden)):
                if child.is_element_node:
                    pending.append((child, look))
                elif look.hidden and (child.text_content or "").strip():  # blanks still part words
                    hidden.append((child, look.hidden))
        for node, _ in hidden:
            node.decompose(recursive=False)
        ways = {way for node, way in hidden if node.text().strip()}
        for node in reshaped:
            if node.tag not in _BLOCKS:
                node.insert_before(GAP)
                node.insert_after(GAP)
            elif node.tag not in ("td", "th"):
                node.unwrap(delete_empty=True)
        return ways

    def _look(self, node: LexborNode | None) -> Look:
        unknown, looks = [], self._looks
        while node is not None and node.mem_id not in looks:
            unknown.append(node)
            node = node.parent
        look = _ON_PAPER if node is None else looks[node.mem_id]
        for node in reversed(unknown):
            look = looks[node.mem_id] = self._styled(node, look)[0]
        return look

    def _styled(self, node: LexborNode, above: Look) -> tuple[Look, Style]:
        attributes, tag, rules = node.attributes, node.tag, self._from_sheets.get(node.mem_id)
        if not rules and _STYLING.isdisjoint(attributes):
            return _inherit(above, PLAIN, True) if tag == "a" else above, PLAIN
        values = [(n, (v or "")[:MAX_STYLE]) for n, v in attributes.items() if n in _STYLING]
        style = _cascade(tag, ";".join(rules)[-MAX_STYLE:] if rules else "", *values)
        return _inherit(above, style, tag == "a"), style
