"""Cuts up a multipart that fast-mail-parser refuses, misreads or cannot be given."""

import re

from siftline.plugin import byte_class, find, kernel

_DECLARED = re.compile(rb'boundary ?= ?(?:"([^"\n]{1,200})|([^\s;]{1,200}))', re.IGNORECASE)
_LIKELY = re.compile(rb"\n--(\S[^\n]{0,200}+)\ncontent-", re.IGNORECASE)
_GUESS_WITHIN = 2**16
_NEWLINE, _NOT_BLANK = byte_class(b"\n"), byte_class(rb"[^ \t\r]")


def split_parts(raw: bytes, start: int, end: int, fields: bytes, most: int) -> list[list[int]]:
    """The start and end of each part; the last of `most` parts holds all the rest.

    Where the boundary in `fields` does not occur, the one that the body seems to use is taken.
    """
    before = max(start - 1, 0)
    for found in (
        _DECLARED.search(fields),
        _LIKELY.search(raw, before, min(end, start + _GUESS_WITHIN)),
    ):
        if not found:
            continue
        delimiter = b"\n--" + b"".join(found.groups(b"")).rstrip()
        spans: list[list[int]] = []
        after = raw.find(delimiter, before, end)
        for _ in range(most if after >= 0 else 0):
            line, after, closes = _next_delimiter(raw, after, end, delimiter)
            if line == end:
                break
            if spans:
                spans[-1][1] = max(line, spans[-1][0])
            if not closes:
                spans.append([min(after + 1, end), end])
            elif spans:
                break
        if spans:
            return spans
    return []


@kernel
def _next_delimiter(raw: bytes, at: int, end: int, delimiter: bytes) -> tuple[int, int, bool]:
    """The line breaks before and after it, and whether it closes the multipart."""
    while at + len(delimiter) <= end:
        same = 0
        while same < len(delimiter) and raw[at + same] == delimiter[same]:
            same += 1
        after = at + same
        if same == len(delimiter):
            closes = after + 1 < end and raw[after] == 45 and raw[after + 1] == 45
            after = find(raw, after + 2 * closes, end, _NOT_BLANK)
            if after == end or raw[after] == 10:
                return at, after, closes
        at = find(raw, max(after, at + 1), end, _NEWLINE)
    return end, end, False
