"""Tells clear cases of the two commonest languages, far more quickly than a detector does."""

import numpy as np

from siftline.plugin import (
    Bytes,
    Indexes,
    Texts,
    Trie,
    build_trie,
    byte_class,
    chars,
    find,
    inline,
    kernel,
    look_up,
)

# None of these is a common word of another language in Latin letters, as some of the short are.
_TELLING = """the and you your that this with from not it our can been would what which they there
    about if when how should could were their these those some any only just does than then them she
    his who into other more out get please here because yours very much know now why where after
    before again make need want think going got something anything thanks time new one way back good
    like still wrote said says using work people free click today didn doesn isn already tomorrow
    tonight night next days thank right really never always every many might coming knew thought
    feel dear morning money number received reply myself each while though through around since
    until without two first another such little great nothing everything someone whether wish year
    years things done being"""
_SHORT = """to of is a in i for on be have are was will we at by or as but has an do so no all up me
    my us he had am s t ll m ve re go see may over u its her week day call sorry yes hello well even
    off too most must come came take give tell later down home message send sent card account help
    try find look him both last same hope"""
_WORDS = [*_TELLING.split(), *_SHORT.split()]
_NUMBERS = build_trie({word: number for number, word in enumerate(_WORDS, 1)})
_LAST_TELLING, _LAST = len(_TELLING.split()), len(_WORDS)

LEAST_TELLING, LEAST_LISTED, ONE_IN = 2, 3, 6
"""A sample needs so many distinct words of the lists, and one among every so many words."""
DENSE_SHARE = 0.4
"""Where this share of the words is listed, one telling word will do."""
LEAST_HAN = 20
"""Japanese has other signs among so many Chinese characters."""

_ENGLISH, _CHINESE = 1, 2
_CODES = None, "en", "zh"
_SPACE, _NOT_ASCII = byte_class(b" "), byte_class(rb"[\x80-\xff]")
_FIRST_HAN_BYTE, _LAST_HAN_BYTE, _HAN_BYTES = 0xE4, 0xE9, 3


def clear_languages(samples: Texts) -> list[str | None]:
    """The code of each sample, of words with spaces between, or None if it is no clear case."""
    return [_CODES[number] for number in _tell(samples.data, samples.offsets, _NUMBERS).tolist()]


@kernel
def _tell(data: Bytes, offsets: Indexes, numbers: Trie) -> Indexes:
    found, last_start = np.empty(len(offsets) - 1, np.int64), np.empty(_LAST + 1, np.int64)
    for number in range(len(last_start)):
        last_start[number] = -1
    for row in range(len(found)):
        start, end = offsets[row], offsets[row + 1]
        if find(data, start, end, _NOT_ASCII) == end:
            found[row] = _ENGLISH * _is_english(data, start, end, numbers, last_start)
        else:
            found[row] = _CHINESE * _is_chinese(data, start, end)
    return found


@inline
def _is_english(data: Bytes, start: int, end: int, numbers: Trie, last_start: Indexes) -> bool:
    """`last_start` has, for each listed word, the start of the last sample that it was in."""
    words = listed = telling = 0
    at = last_start[0] = start  # the number of all words that are not listed
    while at < end:
        after = find(data, at, end, _SPACE)
        number = look_up(data, at, after, numbers)
        is_new, last_start[number] = last_start[number] != start, start
        listed, telling = listed + is_new, telling + (is_new & (number <= _LAST_TELLING))
        words, at = words + 1, after + 1
    needed = 1 if listed >= DENSE_SHARE * words else LEAST_TELLING
    return telling >= needed and listed >= max(LEAST_LISTED, words / ONE_IN)


@inline
def _is_chinese(data: Bytes, start: int, end: int) -> bool:
    """Whether most of it is Chinese characters, and the rest is ASCII."""
    han = wide = 0
    for at in range(np.uint64(start), np.uint64(end)):
        han += (data[at] >= _FIRST_HAN_BYTE) & (data[at] <= _LAST_HAN_BYTE)
        wide += data[at] >= chars.NON_ASCII
    return han >= LEAST_HAN and wide == _HAN_BYTES * han and 2 * wide > end - start
