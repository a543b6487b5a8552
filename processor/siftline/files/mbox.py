"""Splits an mbox into its mails."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import BinaryIO

from siftline.documents import MAX_DOCUMENT_BYTES, Document
from siftline.errors import InputError
from siftline.files.detect import ENVELOPE
from siftline.files.entry import Entry, too_large
from siftline.files.marks import MARKING_FIELDS, header_role
from siftline.jit.trie import build_trie
from siftline.mime.stored import next_from_line, survey_mail

_NEXT_ENVELOPE = re.compile(rb"\n" + ENVELOPE.pattern)
_ENVELOPE_AFTER_BODY = re.compile(rb"(?:\r?\n){0,2}(?:" + ENVELOPE.pattern + rb"|\Z)")
_LONGEST_ENVELOPE = 1024
_CONTENT_LENGTH = re.compile(rb"\nContent-[Ll]ength:[ \t]*(\d{1,9})[ \t\r]*\n")
_ESCAPE = re.compile(rb"\n>(?=>*+From )")
_READ_FIELDS = build_trie({f"{name}*": 1 for name in (*MARKING_FIELDS, "content-length", "x-imap")})
_CHUNK = 2**18


def read_mbox(stream: BinaryIO, name: str) -> Iterator[Entry]:
    """The mails as they were before they were stored: no envelope line, and no escapes."""
    mbox, number = _Mbox(stream, name), 0
    while not mbox.finished:
        number += 1
        place = f"{name}, message {number}"
        header, mail = mbox.take(place)
        if number == 1 and b"\nX-IMAP: " in header and b"FOLDER INTERNAL DATA" in header:
            continue  # an IMAP server keeps its own notes in this mail
        alone = mbox.finished and number == 1
        document = Document(raw=mail, id=name if alone else f"{name}:{number}")
        yield Entry(document, place, role=header_role(header) if header else None)


class _Mbox:
    """Holds the unread part of an mbox, from the line break that ends an envelope."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._stream = stream
        start = stream.read(_CHUNK).removeprefix(BOM_UTF8).lstrip()
        self.finished = not start
        if start and not start.startswith(b"From "):
            raise InputError(f"{name}:1: an mbox must start with a 'From ' line")
        end = start.find(b"\n")
        if start and (end < 0 or b"\r" in start[:end].rstrip()):
            raise InputError(f"{name}:1: the lines of an mbox must end in LF or CRLF")
        self._data = bytearray(start[end:])

    def take(self, place: str) -> tuple[bytes, bytes]:
        """The next mail's header, after a line break, and the whole mail.

        The header is left empty unless it has one of the fields that are read here.
        """
        data = self._data
        end, following = self._next_envelope(place)
        header_end, is_read, may_be_escaped = survey_mail(data, end, _READ_FIELDS)
        header = bytes(data[:header_end]) if is_read else b""
        if declared := self._declared_end(header) if is_read else None:
            end, following = declared
        elif data.endswith((b"\n\n", b"\n\r\n"), 1, end):  # the blank line between two mails
            end -= 1 if data.endswith(b"\n\n", 1, end) else 2
        mail = bytes(memoryview(data)[1:end])
        if may_be_escaped and not declared:
            mail = _unescaped(mail)
        if len(mail) > MAX_DOCUMENT_BYTES:
            raise too_large(place)
        self.finished = following is None
        del data[: following or 0]
        return header, mail

    def _next_envelope(self, place: str) -> tuple[int, int | None]:
        """Where the next envelope starts, and where its line break is; None if there is none."""
        data, at, more = self._data, 0, True
        while True:
            # An envelope near the end of what has been read may be cut off.
            safe = len(data) - _LONGEST_ENVELOPE if more else len(data)
            found = _NEXT_ENVELOPE.search(data, next_from_line(data, at))
            if found and found.start() < safe:
                return found.start() + 1, found.end() - 1
            if not more:
                return len(data), None
            if safe > MAX_DOCUMENT_BYTES + len(b"\n\r\n"):
                raise too_large(place)
            at, more = max(at, safe), self._read_more()

    def _declared_end(self, header: bytes) -> tuple[int, int | None] | None:
        """Like `_next_envelope`, by the Content-Length that mboxcl2 has in place of escapes.

        None unless an envelope or the end of the file comes where it says.
        """
        length = _CONTENT_LENGTH.search(header)
        if not length or (end := len(header) + int(length[1])) > MAX_DOCUMENT_BYTES:
            return None
        data = self._data
        while len(data) < end + _LONGEST_ENVELOPE and self._read_more():
            pass
        found = _ENVELOPE_AFTER_BODY.match(data, end) if end <= len(data) else None
        if not found:
            return None
        if not found[0].strip():
            return end, None
        starts_line = data.startswith(b"\n", end - 1) or not found[0].startswith(b"From ")
        return (end, found.end() - 1) if starts_line else None

    def _read_more(self) -> bool:
        self._data += (more := self._stream.read(_CHUNK))
        return bool(more)


def _unescaped(mail: bytes) -> bytes:
    """A piece at a time, since a substitution holds an object for each match until it ends."""
    pieces, start = [], 0
    while start < len(mail):
        end = mail.find(b"\n", start + _CHUNK)
        end = len(mail) if end < 0 else end
        pieces.append(_ESCAPE.sub(b"\n", mail[start:end]))
        start = end
    return b"".join(pieces)
