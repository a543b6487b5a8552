"""Reads the headers of a whole batch of mails, and tells which mails need no decoding."""

import numpy as np

from siftline.plugin import (
    HEAD_BYTES,
    HEAD_NAMES,
    NOT_IN_A_PLAIN_SUBJECT,
    SPANS,
    Bytes,
    Indexes,
    Trie,
    byte_class,
    find,
    find_line,
    inline,
    is_plain_subject,
    kernel,
    offsets_of,
    scan_head,
    starts_with,
    stripped_end,
)
from siftline_plugins.mail.header import BEYOND_THE_ROOM, MAX_FIELD_BYTES, TRIES, pick_fields
from siftline_plugins.mail.parts import UU_BEGIN

PLAIN_SUBJECT, PLAIN_FIELDS, PLAIN_BODY = 1, 2, 4
"""A plain subject is ASCII, plain fields have no encoded words, and a plain body no CR or file."""
MAX_PLAIN_BYTES = 2**16

_TEXTS, _TRIES = 6, (HEAD_NAMES, NOT_IN_A_PLAIN_SUBJECT, *TRIES)
_ZERO, _QUESTION, _RETURN = map(byte_class, (rb"\0", rb"\?", rb"\r"))
_ENCODED_WORD = tuple(b"=?")

Outline = tuple[int, int, int, bytes, bytes, bytes, bytes, bytes, bytes]
"""The body's span without the blanks at its end, what is plain, the two texts of `scan_head`, and
the four of `pick_fields`."""
CONTENT = 3
"""The place of the lines that describe the content."""


def outlines(mails: list[bytes], room: int) -> list[Outline]:
    """About `room` bytes of each header are learned from."""
    out, facts = _outline(b"".join(mails), offsets_of(mails), room, _TRIES)
    texts = iter(out.tobytes().split(b"\0"))
    return list(zip(*facts.tolist(), *[texts] * _TEXTS, strict=False))


@kernel
def _outline(
    raw: bytes, offsets: Indexes, room: int, tries: tuple[Trie, Trie, Trie, Trie, Trie]
) -> tuple[Bytes, Indexes]:
    rows, most = len(offsets) - 1, MAX_FIELD_BYTES
    for row in range(rows):  # no byte is written more than twice
        most += min(2 * (offsets[row + 1] - offsets[row]) + 16, HEAD_BYTES + room + BEYOND_THE_ROOM)
    out, size = np.empty(most, np.uint8), 0
    facts, spans = np.empty((3, rows), np.int64), np.empty(SPANS, np.int64)
    for row in range(rows):
        start, end = offsets[row], stripped_end(raw, offsets[row], offsets[row + 1])
        fields, body = scan_head(raw, start, end, tries[0], spans, out, size)
        subject = find(out, size, fields, _ZERO) + 1
        size = pick_fields(raw, start, body, fields + room, tries[2:], out, fields)
        facts[0, row], facts[1, row] = body - start, end - start
        facts[2, row] = (
            PLAIN_SUBJECT * is_plain_subject(out, subject, fields - 1, tries[1])
            | PLAIN_FIELDS * (not _has_encoded_word(out, fields, size))
            | PLAIN_BODY * _is_plain_body(raw, start, body, end)
        )
    return out[:size], facts


@inline
def _has_encoded_word(out: Bytes, at: int, end: int) -> bool:
    at = find(out, at, end, _QUESTION)
    while at < end and not starts_with(out, at - 1, end, _ENCODED_WORD):
        at = find(out, at + 1, end, _QUESTION)
    return at < end


@inline
def _is_plain_body(raw: bytes, start: int, body: int, end: int) -> bool:
    if end - body > MAX_PLAIN_BYTES or find(raw, body, end, _RETURN) < end:
        return False
    return find_line(raw, max(body - 1, start), end, UU_BEGIN) == end
