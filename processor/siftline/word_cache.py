"""Runs a function on words once for each distinct word and language."""

import secrets
from collections.abc import Callable, Sequence

import numpy as np

from siftline.columns import Bytes, Hashes, Indexes, Texts, Words, hash_spans
from siftline.jit import kernel

Rewrite = Callable[[list[str], str | None], Sequence[str]]

# A table row. An empty one has key 0; SPAN holds start << 32 | length of the result's bytes.
KEY, HASH, SPAN = 0, 1, 2
NEWLINE = 10
BYTES_PER_WORD = 16


class WordCache:
    """Replaces each word by `rewrite(words, language)`, and drops it where that gives "".

    Keeps about `capacity` results and starts afresh when it is full, which changes only the
    speed. Words hold no line break. Not safe for two threads at once.
    """

    def __init__(self, rewrite: Rewrite, capacity: int = 2**18) -> None:
        self._rewrite = rewrite
        self._capacity = capacity
        # Nobody can craft two words with one key while the seed is secret.
        self._seed = np.uint64(secrets.randbits(64))
        self._salts: dict[str | None, int] = {}
        self._clear(capacity)

    def __call__(self, words: Words, languages: Sequence[str | None]) -> Words:
        if self._count > self._capacity or self._used > self._capacity * BYTES_PER_WORD:
            self._clear(self._capacity)
        for language in set(languages).difference(self._salts):
            self._salts[language] = secrets.randbits(64)
        salts = np.array([self._salts[language] for language in languages], np.uint64)
        keys = hash_spans(words.data, words.starts, words.ends, self._seed)
        try:
            while True:
                room = len(self._table) * 3 // 4 - self._count
                slots, new, rows = _claim(self._table, keys, words.offsets, salts, room)
                if len(new) < room:
                    break
                self._clear(len(self._table))  # this batch alone may need a larger table
            self._count += len(new)
            for language in {languages[row] for row in set(rows.tolist())}:
                chosen = new[salts[rows] == self._salts[language]]
                self._fill(slots[chosen], words, chosen, language)
        except BaseException:
            self._clear(self._capacity)  # claimed slots without a result would drop their words
            raise
        *spans, hashes = _gather(self._table, slots, words.offsets, words.sentence, words.token)
        result = Words(self._results, *spans)
        result.hashes = hashes
        return result

    def _clear(self, capacity: int) -> None:
        self._table = np.zeros((2 << (capacity - 1).bit_length(), 3), np.uint64)
        self._results = np.empty(capacity * BYTES_PER_WORD, np.uint8)
        self._count = self._used = 0

    def _fill(self, slots: Indexes, words: Words, chosen: Indexes, language: str | None) -> None:
        lines = _lines(words.data, words.starts, words.ends, chosen).tobytes().decode()
        results = Texts.from_strings(["\n".join([*self._rewrite(lines.split("\n"), language), ""])])
        ends = np.flatnonzero(results.data == NEWLINE)
        if len(ends) != len(slots):
            raise ValueError("a word must be rewritten to one string without a line break")
        starts = np.concatenate(((0,), ends[:-1] + 1))
        used = self._used + len(results.data)
        if used > len(self._results):
            self._results = np.resize(self._results, 2 * used)
        self._results[self._used : used] = results.data
        self._table[slots, HASH] = hash_spans(results.data, starts, ends, np.uint64(0))
        self._table[slots, SPAN] = (starts + self._used) << 32 | (ends - starts)
        self._used = used


@kernel
def _claim(
    table: Hashes, keys: Hashes, offsets: Indexes, salts: Hashes, room: int
) -> tuple[Indexes, Indexes, Indexes]:
    """Each word's slot, and the index and row of the words that took a new one, up to `room`."""
    mask = np.uint64(len(table) - 1)
    slots = np.empty(len(keys), np.int64)
    new, rows = np.empty_like(slots), np.empty_like(slots)
    count = 0
    for row in range(len(salts)):
        for word in range(offsets[row], offsets[row + 1]):
            key = (keys[word] ^ salts[row]) | np.uint64(1)
            slot = (key >> np.uint64(32)) & mask
            while table[slot, KEY] != key:
                if table[slot, KEY] != 0:
                    slot = (slot + np.uint64(1)) & mask
                elif count >= room:
                    return slots, new[:count], rows[:count]
                else:
                    table[slot, KEY] = key
                    new[count], rows[count] = word, row
                    count += 1
            slots[word] = slot
    return slots, new[:count], rows[:count]


@kernel
def _lines(data: Bytes, starts: Indexes, ends: Indexes, chosen: Indexes) -> Bytes:
    size = 0
    for word in chosen:
        size += ends[word] - starts[word] + 1
    lines = np.empty(size, np.uint8)
    size = 0
    for word in chosen:
        for at in range(starts[word], ends[word]):
            lines[size] = data[at]
            size += 1
        lines[size] = NEWLINE
        size += 1
    return lines[: size - 1]


@kernel
def _gather(
    table: Hashes, slots: Indexes, offsets: Indexes, sentence: Indexes, token: Indexes
) -> tuple[Indexes, Indexes, Indexes, Indexes, Indexes, Hashes]:
    starts, ends = np.empty_like(slots), np.empty_like(slots)
    sentences, tokens = np.empty_like(slots), np.empty_like(slots)
    hashes = np.empty(len(slots), np.uint64)
    kept_offsets = np.zeros_like(offsets)
    kept = np.uint64(0)
    for row in range(len(offsets) - 1):
        for word in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            slot = np.uint64(slots[word])
            start, length = table[slot, SPAN] >> np.uint64(32), np.uint32(table[slot, SPAN])
            starts[kept], ends[kept] = start, start + length
            hashes[kept] = table[slot, HASH]
            sentences[kept], tokens[kept] = sentence[word], token[word]
            kept += np.uint64(length != 0)  # without a branch: stop words come at random
        kept_offsets[row + 1] = kept
    return starts[:kept], ends[:kept], kept_offsets, sentences[:kept], tokens[:kept], hashes[:kept]
