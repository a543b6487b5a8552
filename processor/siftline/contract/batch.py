"""A batch of documents and the columns that stages add to it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, compress, count
from operator import eq
from typing import Any, Generic, TypeVar

from siftline.contract.columns import Features, Scores, Spans, Texts, Words
from siftline.documents import Document
from siftline.jit.arrays import Values
from siftline.runtime.memory import expect_large_batches

# Enough to spread Python's cost for each batch thin, and little enough to stay in the CPU's cache.
BATCH_ROWS, BATCH_BYTES = 2048, 2**21

_MAIL_BODY = re.compile(rb"\n\r?\n\S|\n\r?\n[^\S\r\n]++\S")

Value = TypeVar("Value")


@dataclass(frozen=True)
class Column(Generic[Value]):
    """The name and type of a column. A plugin may define its own."""

    name: str


TEXT = Column[Texts]("text")
"""What a reader sees: for a mail, the subject, a blank line and the body."""
FIELDS = Column[dict[str, Texts]]("fields")
"""What else is known, such as headers and markup, as lines of words that need not be UTF-8."""
LANGUAGE = Column[list[str | None]]("language")
SENTENCES = Column[Spans]("sentences")
TOKENS = Column[Words]("tokens")
"""Words as they were written."""
TERMS = Column[Words]("terms")
"""Words as they are counted: the tokens, until a stage rewrites or drops some."""
FEATURES = Column[Features]("features")
VECTORS = Column[Values]("vectors")
"""A dense row for each document, of length 1, or all zeros."""
SCORES = Column[Scores]("scores")


class Batch:
    """Documents that move through the stages together.

    `explain` asks for features' names. `classes` has the name of each class number, from the first
    learning stage on.
    """

    def __init__(self, documents: Sequence[Document], explain: bool = False) -> None:
        self.documents = documents
        self.explain = explain
        self.classes: Sequence[str] = ()
        self._columns: dict[str, Any] = {}
        self._empty_rows: list[int] = []

    def __len__(self) -> int:
        return len(self.documents)

    def __contains__(self, column: Column[Any]) -> bool:
        return column.name in self._columns

    def __getitem__(self, column: Column[Value]) -> Value:
        value: Value = self._columns[column.name]
        return value

    def __setitem__(self, column: Column[Value], value: Value) -> None:
        self._columns[column.name] = value

    def get(self, column: Column[Value], default: Value) -> Value:
        value: Value = self._columns.get(column.name, default)
        return value

    def languages(self) -> list[str | None]:
        """Each document's language; None throughout if no stage has detected it."""
        return self._columns.get(LANGUAGE.name) or [None] * len(self.documents)

    def empty_rows(self) -> list[int]:
        """The documents that have no text, and that are not mails with a body, such as an image."""
        if TOKENS in self and TEXT in self:
            offsets = self[TOKENS].offsets.data
            return [
                row
                for row in compress(count(), map(eq, offsets, offsets[1:]))  # those without words
                if not (self[TEXT].piece(row).strip() or self.documents[row].metadata)
                and not _MAIL_BODY.search(self.documents[row].raw or b"")
            ]
        return self._empty_rows

    def keep(self, columns: Sequence[Column[Any]]) -> None:
        """Drop all other columns."""
        self._empty_rows = self.empty_rows()
        names = {column.name for column in columns}
        self._columns = {name: value for name, value in self._columns.items() if name in names}

    def add_features(self, features: Features) -> None:
        """Put more groups beside those that earlier stages made."""
        self[FEATURES] = self[FEATURES].beside(features) if FEATURES in self else features


def batch_slices(documents: Sequence[Document]) -> Iterator[slice]:
    """Cuts documents into batches. One that is over BATCH_BYTES goes alone."""
    if len(documents) == 1:
        yield slice(1)
        return
    sizes = [0, *accumulate([each.size for each in documents])]
    if sizes[-1] > BATCH_BYTES:
        expect_large_batches()
    end = 0
    while end < len(documents):
        start, fitting = end, bisect_right(sizes, sizes[end] + BATCH_BYTES) - 1
        end = min(max(fitting, start + 1), start + BATCH_ROWS)
        yield slice(start, end)
