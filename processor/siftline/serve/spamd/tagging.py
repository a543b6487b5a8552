"""Puts our X-Spam-* fields into a mail in place of any that it came with."""

import re
from importlib.metadata import version

from siftline.serve.spamd.rating import REQUIRED, Rating

_VERSION = version("siftline")
_HEADER_END = re.compile(rb"\n\r?\n")
_FORGED = re.compile(rb"^(?:X-Spam-.*+(?:\n[ \t].*+)*+\n?)++", re.IGNORECASE | re.MULTILINE)
# An mbox line stays first, and a stray indented line must not continue a field of ours.
_PREAMBLE = re.compile(rb"(?:From .*+\n)?+(?:[ \t].*+\n)*+")


def tag(mail: bytes, rating: Rating) -> bytes:
    """The mail with our fields on top, ended like its own first. No other byte changes."""
    top = preamble.end() if (preamble := _PREAMBLE.match(mail)) else 0
    if mail.startswith((b"\n", b"\r\n"), top):
        end = top
    else:
        end = gap.start() + 1 if (gap := _HEADER_END.search(mail, top)) else len(mail)
    newline = "\r\n" if mail.endswith(b"\r\n", 0, mail.find(b"\n", top) + 1) else "\n"
    tagged, kept = bytearray(mail[:top] + newline.join([*_fields(rating), ""]).encode()), top
    for forged in _FORGED.finditer(mail, top, end):  # `sub` would hold an object for each
        tagged += mail[kept : forged.start()]
        kept = forged.end()
    return bytes(tagged) + memoryview(mail)[kept:]


def through_header(mail: bytes) -> bytes:
    """The mail up to where `spamc --headers` takes up its own copy, so that nothing is lost.

    That is the end of the header, unless the line endings are mixed there.
    """
    gap = re.search(rb"\n\n|\r\n\r\n", mail)
    return mail[: gap.end()] if gap else mail


def _fields(rating: Rating) -> list[str]:
    answer = "Yes" if rating.is_spam else "No"
    return [
        f"X-Spam-Checker-Version: Siftline {_VERSION}",
        *(["X-Spam-Flag: YES"] if rating.is_spam else []),
        f"X-Spam-Level: {'*' * int(rating.score)}",
        f"X-Spam-Status: {answer}, score={rating.score:.1f} required={REQUIRED}"
        f" tests={rating.symbol}",
        f"\tautolearn=disabled version={_VERSION}",
    ]
