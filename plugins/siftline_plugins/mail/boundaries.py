"""Cuts up a multipart that fast-mail-parser refuses, misreads or cannot be given."""

import re
from itertools import islice

_DECLARED = re.compile(rb'boundary ?= ?(?:"([^"\n]{1,200})|([^\s;]{1,200}))', re.IGNORECASE)
_LIKELY = re.compile(rb"\n--(\S[^\n]{0,200}+)\ncontent-", re.IGNORECASE)
_GUESS_WITHIN = 2**16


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
        if (first := raw.find(delimiter, before, end)) < 0:
            continue
        pattern = re.compile(re.escape(delimiter) + rb"(--)?[ \t\r]*+(?![^\n])")
        spans: list[list[int]] = []
        for line in islice(pattern.finditer(raw, first, end), most):
            if spans:
                spans[-1][1] = max(line.start(), spans[-1][0])
            if not line[1]:
                spans.append([min(line.end() + 1, end), end])
            elif spans:
                break
        if spans:
            return spans
    return []
