"""Reads the values of Content-Type and Content-Disposition."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from siftline_plugins.mail.charsets import find_charset, to_utf8

_COMMENT = rb"(?:\([^()]*+\)\s*+)?"
_KIND = re.compile(rb'\s*+%s"?([\w.+-]{1,80})(?:\s*+(/)\s*+([\w.+-]{1,80}))?' % _COMMENT)
_PARAMETER = re.compile(
    rb"[;\s](charset|boundary|name|filename|delsp)(\*\d{1,3})?(\*)?\s*+=\s*+%s"
    rb'(?:"((?:[^"\\]|\\.)*+)"?|([^;\r\n]*))' % _COMMENT,
    re.IGNORECASE,
)
_LABEL = re.compile(rb"(?:3D)?[\s\"'\\]*([\w.:-]{0,40})")
_FOLD = re.compile(rb"\r?\n")


class Described(NamedTuple):
    """`kind` is such as b"text/html" or b"attachment", and is empty if there is none."""

    kind: bytes
    charset: str
    boundary: bytes
    name: bytes
    joins_lines: bool


@lru_cache(512)
def describe(value: bytes) -> Described:
    """What a field says, with RFC 2231 continuations and escapes undone. Never raises."""
    value = _FOLD.sub(b"", value)
    kind = _KIND.match(value)
    sections: dict[bytes, dict[int, bytes]] = {}
    labels: dict[bytes, str] = {}
    for name, number, escaped, quoted, bare in _PARAMETER.findall(value):
        name, piece = name.lower(), quoted or bare.strip()
        if escaped:
            if piece.count(b"'") >= 2 and number in (b"", b"*0"):
                label, _, piece = piece.split(b"'", 2)
                labels[name] = label[:40].decode("latin-1")
            piece = unquote_to_bytes(piece)
        sections.setdefault(name, {}).setdefault(int(number[1:] or 0), piece)
    found = {name: b"".join(parts[n] for n in sorted(parts)) for name, parts in sections.items()}
    for name, declared in labels.items():
        if charset := find_charset(declared):
            found[name] = to_utf8(found[name], charset)
    label = _LABEL.match(found.get(b"charset", b""))
    return Described(
        b"".join(kind.groups(b"")).lower() if kind else b"",
        label[1].decode().lower() if label else "",
        found.get(b"boundary", b"").rstrip(),
        found.get(b"filename") or found.get(b"name", b""),
        found.get(b"delsp", b"").lower() == b"yes",
    )
