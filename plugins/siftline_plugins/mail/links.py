"""Adds a signal for each host that a mail links to, for a whole batch at once."""

import numpy as np
from numpy.typing import NDArray

from siftline.plugin import Bytes, Indexes, Texts, byte_class, copy, find, inline, kernel

MAX_HOSTS, MAX_HOST_BYTES, MAX_USER_BYTES = 200, 253, 200
_WORDS = np.frombuffer(bytearray(b"\nlink numeric escaped "), np.uint8)
_NUMERIC, _ESCAPED = 6, 14
_COLON = byte_class(b":")


def add_link_hosts(signals: Texts, links: Texts, text: Texts, is_mail: list[bool]) -> Texts:
    """`signals` with a line for each distinct host in a mail's `links` and `text`."""
    sources = (links.data, text.data), (links.offsets, text.offsets)
    return Texts(*_add_hosts(signals.data, signals.offsets, *sources, np.array(is_mail), _WORDS))


@inline
def _read_host(data: Bytes, start: int, end: int, host: Bytes) -> tuple[int, bool]:
    """Copy the host that follows "://" in lower case. Returns its length, and if it had escapes."""
    for at in range(start, min(end, start + MAX_USER_BYTES)):
        if data[at] <= 32 or data[at] in (47, 92, 63, 35, 60, 62, 34, 39):  # /\?#<>"'
            break
        if data[at] == 64:
            start = at + 1
    at, size, escaped = start, 0, False
    while at < end and size < len(host):
        byte = int(data[at])
        if byte == 37 and at + 2 < end:
            high, low = data[at + 1], data[at + 2]
            byte = ((high & 15) + 9 * (high > 57) << 4 | (low & 15) + 9 * (low > 57)) & 255
            at, escaped = at + 2, True
        is_letter = 97 <= byte | 32 <= 122
        if not (is_letter or 48 <= byte <= 57 or byte in (45, 46, 95)):
            break
        host[size] = byte | 32 * is_letter
        at, size = at + 1, size + 1
    while size and host[size - 1] == 46:
        size -= 1
    return size, escaped


@kernel
def _add_hosts(
    signals: Bytes,
    bounds: Indexes,
    sources: tuple[Bytes, Bytes],
    offsets: tuple[Indexes, Indexes],
    is_mail: NDArray[np.bool_],
    words: Bytes,
) -> tuple[Bytes, Indexes]:
    out = np.empty(len(signals) + 6 * (len(sources[0]) + len(sources[1])), np.uint8)
    host, known = np.empty(MAX_HOST_BYTES, np.uint8), np.empty(MAX_HOSTS, np.int64)
    cuts, size = np.zeros(len(bounds), np.int64), 0
    for row in range(len(is_mail)):
        size, count = copy(signals, bounds[row], bounds[row + 1], out, size), 0
        for source in range(2 * is_mail[row]):
            data, start, end = sources[source], offsets[source][row], offsets[source][row + 1]
            at = start
            while count < MAX_HOSTS and at < end:
                at = find(data, at, end, _COLON) + 1
                if at + 1 >= end or data[at] != 47 or data[at + 1] != 47:
                    continue
                length, escaped = _read_host(data, at + 2, end, host)
                key, is_new = int(escaped), length > 0
                for place in range(length):
                    key = key * 1_000_003 + host[place]
                for place in range(count):
                    is_new &= known[place] != key
                if is_new:
                    known[count], count = key, count + 1
                    last = _ESCAPED if 48 <= host[length - 1] <= 57 else _NUMERIC
                    size = copy(words, int(size == cuts[row]), last, out, size)
                    size = copy(words, _ESCAPED, len(words) if escaped else _ESCAPED, out, size)
                    size = copy(host, 0, length, out, size)
        cuts[row + 1] = size
    return out[:size], cuts
