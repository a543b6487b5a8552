"""Finds words in UTF-8 text."""

from functools import cache

import numpy as np

from siftline.plugin import Bytes, Indexes, Spans, Words, kernel
from siftline_plugins.characters import property_table

OTHER, LETTER, DIGIT, MARK, UNSPACED, APOSTROPHE, POINT = range(7)

MAX_TOKEN_BYTES = 64


def find_words(sentences: Spans) -> Words:
    """Runs of letters and digits, with an apostrophe between letters or a point between digits.

    In scripts without spaces each character is a word, so bigrams of words cover the real ones.
    A word is cut off after the character that reaches MAX_TOKEN_BYTES.
    """
    data = sentences.data
    found = _scan(data, sentences.starts, sentences.ends, sentences.offsets, _kinds())
    return Words(data, *found, token=np.arange(len(found[0])))


@cache
def _kinds() -> Bytes:
    unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
    return property_table(
        {
            r"\p{L}": LETTER,
            r"\p{N}": DIGIT,
            rf"[[{unspaced}]&&\p{{L}}]": UNSPACED,
            r"\p{M}": MARK,
            "['’]": APOSTROPHE,
            "[.,]": POINT,
        }
    )


@kernel
def _wide_character(data: Bytes, at: int, end: int, kinds: Bytes) -> tuple[int, int]:
    """The kind of the character at `at`, and its length."""
    lead = int(data[at])
    length = 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)
    if length == 1 or at + length > end:
        return (int(kinds[lead]) if lead < 0x80 else OTHER), 1
    point = lead & (0x7F >> length)
    for following in range(at + 1, at + length):
        point = point << 6 | data[following] & 0x3F
    return (int(kinds[point]) if point < len(kinds) else OTHER), length


@kernel
def _scan(
    data: Bytes, firsts: Indexes, lasts: Indexes, rows: Indexes, kinds: Bytes
) -> tuple[Indexes, Indexes, Indexes, Indexes]:
    most = (lasts - firsts).sum() // 2 + len(firsts)
    starts, ends = np.empty(most, np.int64), np.empty(most, np.int64)
    sentences = np.empty(most, np.int64)
    offsets = np.zeros_like(rows)
    count = 0
    for row in range(len(rows) - 1):
        for sentence in range(rows[row], rows[row + 1]):
            at, end = firsts[sentence], lasts[sentence]
            while at < end:
                start, byte = at, data[np.uint64(at)]
                kind, length = int(kinds[byte]), 1
                if byte >= 0x80:
                    kind, length = _wide_character(data, at, end, kinds)
                at += length
                if kind != LETTER and kind != DIGIT and kind != UNSPACED:
                    continue
                last = kind
                while at < end:
                    byte = data[np.uint64(at)]
                    kind, length = int(kinds[byte]), 1
                    if byte >= 0x80:
                        kind, length = _wide_character(data, at, end, kinds)
                    if last != UNSPACED and LETTER <= kind <= DIGIT:
                        last = kind
                    elif kind != MARK:
                        joins = (kind == APOSTROPHE and last == LETTER) or (
                            kind == POINT and last == DIGIT
                        )
                        if not joins or at + length == end:
                            break
                        if _wide_character(data, at + length, end, kinds)[0] != last:
                            break
                    at += length
                cut = min(at, start + MAX_TOKEN_BYTES)
                while cut < at and data[cut] & 0xC0 == 0x80:
                    cut += 1
                starts[count], ends[count], sentences[count] = start, cut, sentence
                count += 1
        offsets[row + 1] = count
    return starts[:count], ends[:count], offsets, sentences[:count]
