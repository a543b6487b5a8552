"""Steps that kernels take through bytes and UTF-8 text."""

import re

import numpy as np
from numpy.typing import NDArray

from siftline.jit import chars, inline, kernel
from siftline.jit.intrinsics import WIDTH, copy, lowest_bit, marks

Data = bytes | bytearray | NDArray[np.uint8]
ByteClass = tuple[int, ...]


def byte_class(pattern: bytes) -> ByteClass:
    """The first and last byte of each range in a class of a regular expression, for `find`."""
    runs = re.finditer(pattern + b"+", bytes(range(256)))
    return tuple(byte for run in runs for byte in (run.start(), run.end() - 1))


@inline
def find(data: Data, at: int, end: int, wanted: ByteClass) -> int:
    """The place of the first wanted byte from `at` on, or else `end`."""
    while at < end:
        found = marks(data, at, wanted)
        if found:
            return min(at + int(lowest_bit(found)), end)
        at += WIDTH
    return end


@inline
def starts_with(data: Data, at: int, end: int, word: Data | tuple[int, ...]) -> bool:
    """Whether `data[at:end]` starts with the bytes of `word`."""
    if at + len(word) > end:
        return False
    same = 0
    while same < len(word) and data[np.uint64(at + same)] == word[same]:
        same += 1
    return same == len(word)


@inline
def find_line(data: Data, at: int, end: int, start: tuple[int, ...]) -> int:
    """The first line break from `at` on that the two or more bytes of `start` follow, or `end`."""
    while at < end:
        found = marks(data, at, (chars.NEWLINE, chars.NEWLINE))
        found &= marks(data, at + 1, (start[0], start[0])) & marks(
            data, min(at + 2, end), (start[1], start[1])
        )
        while found:
            line = at + int(lowest_bit(found))
            if starts_with(data, line + 1, end, start):
                return line
            found &= found - 1
        at += WIDTH
    return end


@kernel
def holds_any(data: bytes, words: bytes) -> bool:
    """Whether one of the words, each ended by a zero byte, is in `data`. Far quicker than `in`."""
    start = 0
    while start < len(words):
        size = find(words, start, len(words), (0, 0)) - start
        first, last = words[start], words[start + size - 1]
        for at in range(0, len(data) - size + 1, WIDTH):
            found = marks(data, at, (first, first)) & marks(data, at + size - 1, (last, last))
            while found:
                place, same = at + lowest_bit(found), 1
                while same < size and data[place + same] == words[start + same]:
                    same += 1
                if same == size:
                    return True
                found &= found - 1
        start += size + 1
    return False


@inline
def is_letter(byte: int) -> bool:
    """Whether it is an ASCII letter."""
    return chars.LOWER_A <= byte | chars.CASE_BIT <= chars.LOWER_Z


@inline
def is_digit(byte: int) -> bool:
    return chars.ZERO <= byte <= chars.NINE


@inline
def hex_digit(byte: int) -> int:
    """What a hexadecimal digit is worth, or -1 for any other byte."""
    if is_digit(byte):
        return byte - chars.ZERO
    lower = byte | chars.CASE_BIT
    return lower - chars.LOWER_A + 10 if chars.LOWER_A <= lower <= chars.LOWER_F else -1


@inline
def is_continuation(byte: int) -> bool:
    """Whether it is a byte of a UTF-8 character other than its first."""
    return byte & 0xC0 == 0x80


@inline
def character(data: Data, at: int, end: int) -> tuple[int, int]:
    """The code point at `at`, which is before `end`, and where the next one starts."""
    point = int(data[np.uint64(at)])
    if point < 0xC0:
        return point, at + 1
    if point >> 4 == 0xE and at + 3 <= end:  # most of Asia's scripts, where the loop is slow
        second, third = data[np.uint64(at + 1)] & 0x3F, data[np.uint64(at + 2)] & 0x3F
        return (point & 0x0F) << 12 | second << 6 | third, at + 3
    after = min(at + 2 + (point >= 0xE0) + (point >= 0xF0), end)
    point &= 0x7F >> (after - at)
    for following in range(np.uint64(at + 1), np.uint64(after)):
        point = point << 6 | data[following] & 0x3F
    return min(point, 0x10FFFF), after


@inline
def add_character(out: NDArray[np.uint8], size: int, point: int) -> int:
    """Add a code point in UTF-8, and return where it ends."""
    more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
    out[size] = (0xFF80 >> more & 0xFF) | point >> 6 * more if more else point
    for place in range(more):
        out[size + 1 + place] = 0x80 | point >> 6 * (more - 1 - place) & 0x3F
    return size + 1 + more


_SPACE = byte_class(b" ")


@inline
def copy_words(
    data: Data, at: int, end: int, blank: ByteClass, out: NDArray[np.uint8], size: int, full: int
) -> int:
    """Copy into `out[size:full]` as much as fits, with one space for the blanks after each word.
    Returns where the copy ends."""
    after_word = False
    while at < end and size < full:
        blanks, spaces = marks(data, at, blank), marks(data, at, _SPACE)
        odd = blanks & (~spaces | blanks << 1 | (not after_word))
        plain = min(lowest_bit(odd), WIDTH, end - at, full - size)
        if plain:
            size, after_word = copy(data, at, at + plain, out, size), not blanks >> plain - 1 & 1
            at += plain
        if odd and at < end and size < full:
            out[size] = chars.SPACE
            size, at, after_word = size + after_word, at + lowest_bit(~blanks >> plain), False
    return size
