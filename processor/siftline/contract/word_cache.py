"""Runs a function on words once for each distinct word and language."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from siftline.contract import word_table
from siftline.contract.columns import Words
from siftline.jit.arrays import Indexes

Rewrite = Callable[[list[str], str | None], Sequence[str]]

BYTES_PER_WORD = 16


class WordCache:
    """Replaces each word by `rewrite(words, language)`, and drops it where that gives "".

    Keeps about `capacity` results and starts afresh when it is full, which changes only the
    speed. Words hold no line break. Not safe for two threads at once.
    """

    def __init__(self, rewrite: Rewrite, capacity: int = 2**18) -> None:
        self._rewrite = rewrite
        self._capacity = capacity
        # Nobody can craft two words with one key while the seeds are secret.
        self._seeds: dict[str | None, int] = defaultdict(lambda: secrets.randbits(64))
        self._clear(capacity)

    def __call__(self, words: Words, languages: Sequence[str | None]) -> Words:
        if self._count > self._capacity or self._used > self._capacity * BYTES_PER_WORD:
            self._clear(self._capacity)
        seeds = np.fromiter(map(self._seeds.__getitem__, languages), np.uint64, len(languages))
        spans = words.data, words.starts, words.ends, words.offsets
        try:
            while True:
                room = len(self._table) * 3 // 4 - self._count
                slots, new = word_table.claim(self._table, *spans, seeds, room)
                if len(new) < room:
                    break
                self._clear(len(self._table))  # this batch alone may need a larger table
            self._count += len(new)
            for language, chosen in _by_language(new, words.offsets, languages).items():
                if len(chosen):
                    self._fill(slots, words, chosen, language)
        except BaseException:
            self._clear(self._capacity)  # claimed slots without a result would drop their words
            raise
        found = word_table.gather(self._table, slots, words.offsets, words.sentence, words.token)
        result = Words(self._results, *found[:-1])
        result.hashes = found[-1]
        return result

    def _clear(self, capacity: int) -> None:
        self._table = np.zeros((2 << (capacity - 1).bit_length(), 3), np.uint64)
        self._results = np.empty(capacity * BYTES_PER_WORD, np.uint8)
        self._count = self._used = 0

    def _fill(self, slots: Indexes, words: Words, chosen: Indexes, language: str | None) -> None:
        written = word_table.as_lines(words.data, words.starts, words.ends, chosen).tobytes()
        results = self._rewrite(written.decode().split("\n"), language)
        lines = "\n".join(results).encode(errors="replace") + b"\n"
        if lines.count(b"\n") != len(chosen):
            raise ValueError("a word must be rewritten to one string without a line break")
        start, self._used = self._used, self._used + len(lines)
        if self._used > len(self._results):
            self._results = np.resize(self._results, 2 * self._used)
        self._results.data[start : self._used] = lines
        word_table.store(self._table, slots, chosen, self._results, start)


def _by_language(
    words: Indexes, offsets: Indexes, languages: Sequence[str | None]
) -> dict[str | None, Indexes]:
    present = set(languages)
    if len(present) == 1:
        return {languages[0]: words}
    numbers = {language: number for number, language in enumerate(present)}
    of_rows = np.array([numbers[language] for language in languages])
    of_words = of_rows[offsets.searchsorted(words, "right") - 1]
    return {language: words[of_words == number] for language, number in numbers.items()}
