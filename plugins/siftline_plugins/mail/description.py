"""What a part's header says of its content, as fast-mail-parser reads it."""

import re
from functools import lru_cache

import webencodings
from fast_mail_parser import PyLazyMimePart, parse_email_tree
from msgspec import Struct

from siftline_plugins.mail.charsets import find_charset

PLAIN, HTML, MESSAGE = b"text/plain", b"text/html", b"message/rfc822"
_MESSAGES = (MESSAGE, b"message/global", b"message/news")
_MAX_VALUE = 2048

_KIND = re.compile(r"([\w.+-]{1,80})\s*+/\s*+([\w.+-]{1,80})", re.ASCII)
_WORD = re.compile(r"[\w-]{1,40}", re.ASCII)
_CHARSET = re.compile(r"\bcharset\s*+=(?:3D)?[\s\"'\\]*+([\w.:-]{1,40})", re.ASCII | re.IGNORECASE)
_BOUNDARY = re.compile(rb'(?<=; )boundary="[^"\n]++"(?=\n)')
_JOINS_LINES = re.compile(r'\bdelsp\s*+=[\s"]*+yes', re.IGNORECASE)


class Description(Struct, frozen=True, gc=False):
    kind: bytes
    encoding: bytes
    charset: webencodings.Encoding | None
    joins_lines: bool
    name: bytes
    attached: bool
    is_text: bool
    is_container: bool
    note: bytes
    """A signal that tells of all this."""


@lru_cache(512)
def describe_fields(fields: bytes) -> Description:
    """The description in the `Content-` fields that `read_header` picked."""
    if (usual := _BOUNDARY.sub(b"", fields, 1)) != fields:  # it alone is new in every mail
        return describe_fields(usual)
    return describe(parse_email_tree(fields + b"\n", mode="lazy"))


def describe(part: PyLazyMimePart) -> Description:
    fields = {name.lower(): values[0][:_MAX_VALUE] for name, values in part.headers.items()}
    return _describe(
        fields.get("content-type") or part.content_type,
        fields.get("content-transfer-encoding", ""),
        part.filename[-_MAX_VALUE:],
        part.disposition == "attachment",
    )


@lru_cache(512)
def _describe(content_type: str, transfer: str, name: str, attached: bool) -> Description:
    found = _KIND.search(content_type.partition(";")[0])
    kind = "/".join(found.groups()).lower().encode() if found else PLAIN
    encoding = found[0].lower().encode() if (found := _WORD.search(transfer)) else b""
    label = found[1].lower() if (found := _CHARSET.search(content_type)) else ""
    return Description(
        kind,
        encoding,
        find_charset(label),
        _JOINS_LINES.search(content_type) is not None,
        name.encode(),
        attached,
        kind.startswith(b"text/") or kind == b"message/delivery-status",
        kind.startswith(b"multipart/") or kind in _MESSAGES,
        b"part %s %s %s" % (kind, label.encode(), encoding),
    )
