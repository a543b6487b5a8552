"""Splits an mbox into its mails."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from siftline.documents import MAX_DOCUMENT_BYTES, Document
from siftline.errors import InputError
from siftline.files.entry import Entry, too_large

# Not every writer escapes "From " in a body, so a line must look like an envelope to start a
# mail: it has a date, or it has nothing but a sender and a header follows.
ENVELOPE = re.compile(
    rb"From (?:(?:.{0,300}? )?(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:\w{3} +\d\d?|\d\d? \w{3} \d+)"
    rb" +\d\d?:\d\d.{0,80}\n|(?:\S{1,200}@.{1,300}|\S{0,200}[ \r]{0,9})\n(?=[\w-]{1,80}:(?!//)))"
)
_LONGEST_ENVELOPE = 1024
_ESCAPED = re.compile(rb"\n>(>*From )")
_CHUNK = 2**18


def read_mbox(stream: BinaryIO, name: str, label: str | None) -> Iterator[Entry]:
    """The mails as they were before they were stored: no envelope line, and no escapes."""
    for number, (mail, last) in enumerate(_split(stream, name), 1):
        place = f"{name}, message {number}"
        if len(mail) > MAX_DOCUMENT_BYTES:
            raise too_large(place)
        alone = last and number == 1
        yield Entry(Document(raw=mail, id=name if alone else f"{name}:{number}"), place, label)


def _split(stream: BinaryIO, name: str) -> Iterator[tuple[bytes, bool]]:
    """Each mail, and whether it is the last. Stops at one that is over the limit."""
    data = stream.read(_CHUNK).removeprefix(b"\xef\xbb\xbf").lstrip()
    if not data:
        return
    if not data.startswith(b"From "):
        raise InputError(f"{name}:1: an mbox must start with a 'From ' line")
    start = at = data.find(b"\n") + 1
    if not start or b"\r" in data[:start].rstrip():
        raise InputError(f"{name}:1: the lines of an mbox must end in LF or CRLF")
    escaped, size = False, _CHUNK
    while True:
        more = stream.read(size)
        # An envelope near the end may be cut off, so it waits for the next round.
        end = max(at, len(data) - _LONGEST_ENVELOPE) if more else len(data)
        while (found := data.find(b"From ", at, end + 4)) >= 0:
            at = found + 1
            before = data[found - 1 : found]
            if before == b"\n" and (envelope := ENVELOPE.match(data, found)):
                yield _restore(data, start, found, escaped), False
                start, at, escaped = envelope.end(), envelope.end(), False
            elif before == b">":
                escaped = True
        if not more or end - start > MAX_DOCUMENT_BYTES + 2:
            yield _restore(data, start, len(data), escaped), True
            return
        # Reads grow with a long mail, or appending to it would take quadratic time.
        size = min(max(_CHUNK, len(data) - start), MAX_DOCUMENT_BYTES // 4)
        kept = start - 1
        data, start, at = data[kept:] + more, start - kept, max(at, end) - kept


def _restore(data: bytes, start: int, end: int, escaped: bool) -> bytes:
    if data.endswith(b"\n\n", start, end):
        end -= 1
    elif data.endswith(b"\n\r\n", start, end):
        end -= 2
    return _ESCAPED.sub(rb"\n\1", data[start:end]) if escaped else data[start:end]
