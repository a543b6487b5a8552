"""Tables with a row for each hashed feature, which widen as classes appear."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftline.plugin import Values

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


def busier_half(counts: Values) -> NDArray[Any]:
    """The rows to keep when a table is halved: of two that now share a slot, the one more seen."""
    seen = counts.sum(axis=1, dtype=np.float64).reshape(2, -1)
    return np.arange(seen.shape[1]) + seen.shape[1] * seen.argmax(axis=0)
