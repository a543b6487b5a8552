"""The shapes of a batch's columns: flat arrays, cut into documents by `offsets`.

Document `row` owns the items from `offsets[row]` up to `offsets[row + 1]`. Columns are never
changed in place: a stage puts a new one into the batch.
"""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from siftline.contract.word_table import hash_spans
from siftline.jit.arrays import Bytes, Doubles, FeatureIds, Hashes, Indexes, Values

_NO_BYTES = np.empty(0, np.uint8)


def offsets_of(pieces: Sequence[Sized]) -> Indexes:
    """Where each of `pieces` starts once they are joined, and where the last one ends."""
    return np.fromiter(accumulate(map(len, pieces), initial=0), np.int64, len(pieces) + 1)


@dataclass
class Texts:
    """One byte string for each document. In the text column they are valid UTF-8."""

    data: Bytes
    offsets: Indexes

    @classmethod
    def from_bytes(cls, pieces: Sequence[bytes]) -> Self:
        if not any(pieces):  # as most fields of most documents are
            return cls(_NO_BYTES, np.zeros(len(pieces) + 1, np.int64))
        # A read-only array would make numba compile every kernel a second time.
        return cls(np.frombuffer(bytearray().join(pieces), np.uint8), offsets_of(pieces))

    @classmethod
    def from_strings(cls, strings: Sequence[str]) -> Self:
        return cls.from_bytes([string.encode(errors="replace") for string in strings])

    def piece(self, row: int) -> bytes:
        return self.data[self.offsets[row] : self.offsets[row + 1]].tobytes()

    def replaced(self, pieces: Mapping[int, bytes]) -> "Texts":
        """The same texts, but for these rows."""
        data, sizes, kept = bytearray(), np.diff(self.offsets, prepend=0), 0
        for row, piece in sorted(pieces.items()):
            data += self.data[kept : self.offsets[row]].data
            data += piece
            kept, sizes[row + 1] = self.offsets[row + 1], len(piece)
        data += self.data[kept:].data
        return Texts(np.frombuffer(data, np.uint8), sizes.cumsum())

    def pieces(self) -> list[bytes]:
        data = self.data.tobytes()
        return [data[start:end] for start, end in pairwise(self.offsets.tolist())]

    def strings(self) -> list[str]:
        return [piece.decode(errors="replace") for piece in self.pieces()]


@dataclass
class Spans:
    """Stretches of the UTF-8 bytes in `data`, such as the sentences of the text column."""

    data: Bytes
    starts: Indexes
    ends: Indexes
    offsets: Indexes

    def strings(self) -> list[str]:
        """Every stretch as a string. This is slow: it loops in Python."""
        data, spans = self.data.data, zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [str(data[start:end], "utf-8", "replace") for start, end in spans]

    def lists(self) -> list[list[str]]:
        """The `strings` of each document."""
        strings = self.strings()
        return [strings[start:end] for start, end in pairwise(self.offsets.tolist())]


@dataclass
class Words(Spans):
    """Tokens or terms.

    Words of one sentence have the same number in `sentence`. `token` is the index, in the tokens
    column, of the token that a word came from.
    """

    sentence: Indexes
    token: Indexes

    @cached_property
    def hashes(self) -> Hashes:
        """A hash of each word's bytes, the same on every machine."""
        return hash_spans(self.data, self.starts, self.ends)


@dataclass
class Passages:
    """The feature ids of each document's whole text in reading order, to judge it piece by piece.

    Document `row` has the ids from `bounds[kind, row]` up to `bounds[kind, row + 1]` of each kind
    of text. A passage is `2 * steps[kind]` of them, and one starts at every step. An id may come
    twice, and 0 is no feature. `names()` has readable text for each id.
    """

    ids: FeatureIds
    bounds: Indexes
    steps: Indexes
    replaces: range
    """The groups of `Features` that come from the text, and that a passage stands in for."""
    names: Callable[[], list[str]] = list
    """Set only while the batch is being explained."""


@dataclass
class Features:
    """Sparse vectors, in groups that are scaled apart (the text, the headers, and so on).

    Document `row` has the features from `bounds[group, row]` up to `bounds[group, row + 1]` in
    each group, and no id twice there. Ids are 32-bit hashes: a stage uses as many of the low bits
    as its tables need. `names` has readable text for each id, or "", and is set only while the
    batch is being explained.
    """

    ids: FeatureIds
    values: Values
    bounds: Indexes
    names: list[str] | None = None
    lengths: Sequence[float] = ()
    """The length that scaling should give each group, if not 1 for all."""
    passages: Passages | None = None

    def __post_init__(self) -> None:
        self.lengths = self.lengths or [1.0] * len(self.bounds)

    def indexes(self, row: int) -> Indexes:
        """Where the features of one document are, over all groups."""
        return np.concatenate([np.arange(*bounds[row : row + 2]) for bounds in self.bounds])

    def beside(self, other: "Features") -> "Features":
        """These groups, followed by those of `other`."""
        passages = self.passages
        if other.passages:
            groups, shift = other.passages.replaces, len(self.bounds)
            shifted = range(groups.start + shift, groups.stop + shift)
            passages = replace(other.passages, replaces=shifted)
        return Features(
            np.concatenate([self.ids, other.ids]),
            np.concatenate([self.values, other.values]),
            np.concatenate([self.bounds, other.bounds + len(self.ids)]),
            None if self.names is None else self.names + (other.names or [""] * len(other.ids)),
            [*self.lengths, *other.lengths],
            passages,
        )


@dataclass
class Scores:
    """A learner's result: a row of probabilities for each document, a column for each class.

    `evidence(row, label, over)` gives the log-odds of one class over another, and what each of
    `features.indexes(row)` adds to them. A learner that cannot tell leaves it unset.
    `other_evidence`, with the same arguments, gives what the labels of the document's own user
    add, and the named shares that come from none of those features. After learning, `counted`
    may say how much each row's label counted, from 0 to 1.
    """

    probabilities: Doubles
    evidence: Callable[[int, int, int], tuple[float, Doubles]] | None = None
    other_evidence: Callable[[int, int, int], tuple[float, list[tuple[str, float]]]] | None = None
    counted: Doubles | None = None
