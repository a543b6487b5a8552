"""Turns HTML into the text that a mail program shows: parse, match, cascade, look, write."""

from typing import NamedTuple

from siftline_plugins.mail.html import css, looks, selectors, tree, writing
from siftline_plugins.mail.options import MailOptions

_DISGUISES = {
    looks.REMOVED | looks.INVISIBLE: b"disguise hidden display",
    looks.FADED: b"disguise hidden opacity",
    looks.CLIPPED: b"disguise hidden clipped",
    looks.TINY: b"disguise hidden tiny",
    looks.SAME_COLOR: b"disguise hidden color",
    writing.SPLIT_WORD: b"disguise split",
}


class Page(NamedTuple):
    """`markup` and `links` have a line for each tag or address."""

    text: bytes
    markup: bytes
    links: bytes
    signals: list[bytes]


def render(html: bytes, options: MailOptions, markup_bytes: int) -> Page:
    """Read a page in UTF-8 or another superset of ASCII. Takes linear time and never raises."""
    nodes, attributes = tree.parse(html, options.max_html_depth, tree.TAGS, tree.ATTRIBUTES)
    matches = selectors.match_rules(html, nodes, attributes, selectors.ALWAYS)
    settings = css.cascade(html, nodes, attributes, matches, css.PROPERTIES, css.WORDS, css.UNITS)
    seen = looks.work_out_looks(nodes, settings)
    text, found = writing.write_text(html, nodes, seen, writing.entities())
    return Page(
        text.tobytes().strip(),
        writing.write_tags(html, nodes, markup_bytes).tobytes(),
        writing.write_links(html, attributes, writing.entities()).tobytes(),
        [line for flags, line in _DISGUISES.items() if found & flags],
    )
