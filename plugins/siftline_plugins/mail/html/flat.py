"""Makes a page that would cost the parser too much into one without nesting."""

import re

from siftline_plugins.mail.html.tags import BLOCK_NAMES

_MARKUP = re.compile(
    rb"""<(?: !--.*?(?:-->|\Z)
            | (?P<unshown>script|style|title)\b[^>]*+>?(?P<content>.*?)(?:</(?P=unshown)[^>]*+>|\Z)
            | (?P<name>[a-z]\w*+)
              (?P<attributes>(?:\s++[\w-]++(?:=(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++))?){1,16}+)\s*+>
              (?P<text>[^<]++)
            | /?(?P<bare>[a-z]\w*+)[^>]*+>?
            | [!?/][^>]*+>?
            | )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE | re.ASCII,
)
_GAPS = dict.fromkeys(BLOCK_NAMES.encode().split(), b"\f") | {b"br": b" "}


def flatten(html: bytes, most: int) -> bytes:
    """Keep the text, and `most` style sheets and start tags, each around the text right after it.

    What lies behind a text is no longer known, so the page gets a picture for a background.
    """
    page, at = bytearray(b"<body background=unknown>"), 0
    for found in _MARKUP.finditer(html):
        unshown, content, name, attributes, text, bare = found.groups(b"")
        page += html[at : found.start()] + _GAPS.get((name or bare).lower(), b"")
        at = found.end()
        if most > 0 and text:
            page += b"<span%s>%s</span>" % (attributes, text)
            most -= 1
        elif most > 0 and unshown.lower() == b"style":
            page += b"<style>%s</style>" % content.replace(b"<", b" ")
            most -= 1
        else:
            page += b"&lt;" if found[0] == b"<" else text
    return bytes(page + html[at:])
