"""Tables with a row for each hashed feature, which widen as classes appear."""

import numpy as np

from siftline.plugin import Indexes, Values

# Past this many classes a table has fewer rows, so that its size stays bounded.
CLASSES_AT_FULL_SIZE = 6


def rows_for(bits: int, classes: int) -> int:
    halvings = ((classes - 1) // CLASSES_AT_FULL_SIZE).bit_length()
    return max(2**bits >> halvings, 2)


def widen(table: Values, columns: int) -> Values:
    """The table with more columns of zeros."""
    wider = np.zeros((len(table), table.shape[1] + columns), table.dtype)
    wider[:, : table.shape[1]] = table
    return wider


def busier_half(counts: Values) -> Indexes:
    """The rows to keep when a table is halved: of two that now share a slot, the one more seen."""
    seen = counts.sum(axis=1, dtype=np.float64).reshape(2, -1)
    rows: Indexes = np.arange(seen.shape[1]) + seen.shape[1] * seen.argmax(axis=0)
    return rows
