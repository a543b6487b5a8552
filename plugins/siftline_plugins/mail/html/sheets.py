"""Cuts style sheets into rules, and has lexbor match their selectors."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from threading import local
from typing import NamedTuple

from selectolax.lexbor import LexborCSSSelector, LexborNode, SelectolaxError

from siftline_plugins.mail.html.styles import COMMENT, MAX_STYLE, PLAIN, read_style
from siftline_plugins.mail.html.tags import TAG_WORK

_PIECE = re.compile(r"([^{}]*+)([{}]|\Z)")
_ALWAYS = re.compile(r"@media\s*(?:all|(?:only\s+)?screen)?|@layer.*", re.IGNORECASE)
# Pseudo-classes tell of states, such as hovering, or can cost any amount of time.
_PLAIN_SELECTOR = re.compile(r"[^:~]{1,200}")
_STEP = re.compile(r"(?:\[[^]]*+]|\s*+[>+]\s*+|\S)++")
_NAME = re.compile(r"\[[^]]*+]|[#.]?[\w-]+")
_NODE_WORK, _CHARACTER_WORK, _WRITING_WORK = 50, 200, 25


@dataclass
class Allowance:
    """The work that one mail's HTML may still cause, and the size of the page at hand."""

    left: int
    nodes: int = 0

    def spend(self, work: int) -> bool:
        """Whether there was enough."""
        enough = work <= self.left
        self.left = max(self.left - work, 0)
        return enough


class Rule(NamedTuple):
    selector: str
    css: str


class _Matcher(local):
    """Setting up lexbor's selector engine takes as long as parsing a page, so it is kept."""

    def __init__(self) -> None:
        self.find = LexborCSSSelector().find  # type: ignore[no-untyped-call]


_matcher = _Matcher()


def read_rules(sheet: str, allowance: Allowance) -> list[Rule]:
    """The rules that bear on what is seen, on a screen of any size."""
    sheet = sheet[: allowance.left // 2 // _CHARACTER_WORK]
    allowance.spend(len(sheet) * _CHARACTER_WORK)
    rules: list[Rule] = []
    heads: list[str] = []
    for text, brace in _PIECE.findall(COMMENT.sub("", sheet).replace("!--", "").replace("-->", "")):
        if brace == "{":
            head = text.rpartition(";")[2].strip("< \t\n")
            if heads or not _ALWAYS.fullmatch(head):
                heads.append(head)
        elif heads:
            head, css = heads.pop(), text[:MAX_STYLE]
            if not heads and "@" not in head and read_style(css) != PLAIN:
                selectors = filter(_PLAIN_SELECTOR.fullmatch, map(str.strip, head.split(",")))
                rules += [Rule(selector, css) for selector in selectors]
    return rules


def apply_rules(rules: list[Rule], root: LexborNode, allowance: Allowance) -> None:
    """Put each rule's declarations before those in the `style` of the elements that it matches."""
    matched: dict[int, tuple[LexborNode, list[str]]] = {}
    for nodes, css in _match(rules, root, allowance):
        for node in nodes:
            matched.setdefault(node.mem_id, (node, []))[1].append(css)
    for node, declarations in matched.values():
        attributes = node.attrs
        attributes["style"] = f"{';'.join(declarations)[-MAX_STYLE:]};{attributes.sget('style')}"


def _match(
    rules: list[Rule], root: LexborNode, allowance: Allowance
) -> Iterator[tuple[list[LexborNode], str]]:
    """Each rule's elements and declarations, the weakest first, while the allowance lasts."""
    for selector, css in sorted(rules, key=_specificity):
        steps = _STEP.findall(selector)
        if not allowance.spend(TAG_WORK + allowance.nodes * _NODE_WORK * (1 + len(selector) // 8)):
            break
        try:
            nodes = _matcher.find(steps[0], root)
            for outer, inner in pairwise(steps):
                allowance.spend(len(nodes) * TAG_WORK)
                nodes = _inside(nodes, outer, inner)
        except SelectolaxError:
            continue
        # Each element gets a copy of the declarations.
        if not allowance.spend(len(nodes) * (TAG_WORK // 4 + len(css) * _WRITING_WORK)):
            break
        yield nodes, css


def _inside(nodes: list[LexborNode], outer: str, inner: str) -> list[LexborNode]:
    """Given a selector with several descendant steps, lexbor tries every choice of ancestors."""
    found, covered = [], set[int]()
    for node in nodes:
        if node.mem_id not in covered:
            covered.update(each.mem_id for each in _matcher.find(outer, node))
            found += [each for each in _matcher.find(inner, node) if each.mem_id != node.mem_id]
    return found


def _specificity(rule: Rule) -> int:
    return sum({"#": 10_000, ".": 100, "[": 100}.get(name[0], 1) for name in _NAME.findall(rule[0]))
