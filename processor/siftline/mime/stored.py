"""Searches an mbox. Python's own searches would take longer than all else that reads it."""

from siftline.jit import chars, kernel
from siftline.jit.intrinsics import WIDTH, marks
from siftline.jit.text import byte_class, find, find_line, starts_with
from siftline.jit.trie import Trie, look_up

LONGEST_HEADER = 2**17

_FROM, _CRLF = tuple(b"From "), tuple(b"\r\n")
_NEWLINE, _QUOTING, _FROM_START = map(byte_class, (rb"\n", b">", b"F"))


@kernel
def next_from_line(data: bytearray, at: int) -> int:
    """The first line break from `at` on that "From " follows, or else the end."""
    return find_line(data, at, len(data), _FROM)


@kernel
def survey_mail(data: bytearray, end: int, names: Trie) -> tuple[int, bool, bool]:
    """Looks through the mail in `data[:end]`, which starts with a line break.

    Returns where its header ends, whether a field of that starts with one of `names`, and whether
    the mail may have an escaped "From ".
    """
    at, last, is_named = 0, min(end, LONGEST_HEADER), False
    while at < last:
        at = min(find(data, at, last, _NEWLINE) + 1, last)
        has_return = starts_with(data, at, last, _CRLF)
        if has_return or (at < last and data[at] == chars.NEWLINE):
            last = at + 1 + has_return
            break
        is_named |= look_up(data, at, min(at + WIDTH, last), names) != 0
    quoted = 0
    for at in range(0, end, WIDTH):
        quoted |= marks(data, at, _QUOTING) & marks(data, at + 1, _FROM_START)
    return last, is_named, quoted != 0
