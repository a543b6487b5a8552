"""The table for more than two classes, in which each feature lists only the classes it bears on.

A row fills one line of the CPU's cache:

    sum of squared gradients, documents, next row, first row, then four times: class, count, weight

A feature's list starts in the row of its hash, and goes on in spare rows. Classes count from 1
here, so that 0 marks a free entry. Once no row is spare, a new entry replaces its list's weakest.
"""

from typing import NamedTuple

import numpy as np

from siftline.plugin import Indexes, Values, inline, kernel, prefetch
from siftline_plugins.linear.table import busier_half

SQUARES, DOCUMENTS, NEXT, OWNER, FIRST_ENTRY = range(5)
COUNT, WEIGHT, ENTRY = 1, 2, 3
WIDTH = 16
ROWS_PER_SLOT, MOST_GROWTH = 3, 16
# Row numbers are kept in floats, which hold 24 bits.
MOST_SLOTS = 2**22
_ROWS_AHEAD = np.uint64(6)

SLOTS, USED = range(2)


class Table(NamedTuple):
    """Lists, or for two classes a plain row for each feature."""

    rows: Values
    sizes: Indexes
    """The SLOTS that features are hashed into, and the rows that are USED."""


def plain_table(rows: Values) -> Table:
    return Table(rows, np.array([len(rows)] * 2, np.int64))


def listed_table(bits: int, used: Values, slots: int) -> Table:
    """A table that starts with the `used` rows. Spare rows take no memory until they are used."""
    rows = aligned_zeros(max(ROWS_PER_SLOT * min(2**bits, MOST_SLOTS), len(used)))
    rows[: len(used)] = used
    return Table(rows, np.array([slots, max(len(used), slots)], np.int64))


def aligned_zeros(rows: int) -> Values:
    cells = np.zeros((rows + 1) * WIDTH, np.float32)
    start = -(cells.ctypes.data // cells.itemsize) % WIDTH
    return cells[start : start + rows * WIDTH].reshape(rows, WIDTH)


def from_plain(bits: int, plain: Values) -> Table:
    """From rows of squares, a count for each class, and a weight for each but the first."""
    while len(plain) > MOST_SLOTS:
        plain = plain[busier_half(plain[:, 1 : 1 + plain.shape[1] // 2])]
    table = listed_table(bits, np.empty((0, WIDTH), np.float32), len(plain))
    _fill(table, plain)
    return table


@inline
def is_listed(table: Table) -> bool:
    return bool(table.rows.shape[1] == WIDTH)


@inline
def slot_mask(table: Table) -> np.uint64:
    return np.uint64(table.sizes[SLOTS] - 1)


@inline
def next_row(rows: Values, row: np.uint64) -> np.uint64:
    """The next row of a list that has entries, or 0."""
    following = _linked(rows, row)
    return following if following and rows[following, FIRST_ENTRY] else np.uint64(0)


@inline
def _linked(rows: Values, row: np.uint64) -> np.uint64:
    """Mostly the adjacent row. Put as a guess, that lets the CPU go on before the link is read."""
    if rows[row, NEXT] == np.float32(np.int64(row) + 1):
        prefetch(rows, row + _ROWS_AHEAD)
        return row + np.uint64(1)
    following = np.uint64(np.int64(rows[row, NEXT]))
    for ahead in range(np.uint64(1), _ROWS_AHEAD):
        prefetch(rows, following + ahead)
    return following


@kernel
def find_entry(table: Table, slot: np.uint64, number: int, insists: bool) -> tuple[int, int]:
    """The row and column of a class's entry, which is made if it is missing.

    Without room the column is 0, unless the caller `insists`.
    """
    rows, row, length = table.rows, np.int64(slot), 1
    weakest, least = (0, 0), np.inf
    while True:
        for column in range(FIRST_ENTRY, WIDTH, ENTRY):
            if rows[row, column] == number + 1 or not rows[row, column]:
                rows[row, column] = number + 1
                return int(row), column
            strength = rows[row, column + COUNT] + abs(rows[row, column + WEIGHT])
            if strength < least:
                weakest, least = (int(row), column), strength
        if not rows[row, NEXT] and not _extend(table, slot, row, min(length, MOST_GROWTH)):
            break
        row, length = np.int64(_linked(rows, np.uint64(row))), length + 1
    if not insists:
        return 0, 0
    entry = rows[weakest[0], weakest[1] :]
    entry[0], entry[COUNT], entry[WEIGHT] = number + 1, 0, 0
    return weakest


@inline
def _extend(table: Table, slot: np.uint64, last: np.int64, more: int) -> bool:
    """Long lists grow by several rows at once, since the CPU reads adjacent rows much sooner."""
    first = table.sizes[USED]
    table.sizes[USED] = min(first + more, len(table.rows))
    for row in range(first, table.sizes[USED]):
        table.rows[last, NEXT], table.rows[row, OWNER], last = row, slot, np.int64(row)
    return bool(table.sizes[USED] > first)


@kernel
def _fill(table: Table, plain: Values) -> None:
    classes = plain.shape[1] // 2
    for slot in range(len(plain)):
        # Weights are centred, so that a class without an entry is an average one.
        documents = mean = 0.0
        for number in range(classes):
            documents += plain[slot, 1 + number]
            mean += plain[slot, classes + number] / classes if number else 0.0
        for number in range(classes if documents or mean else 0):
            row, column = find_entry(table, np.uint64(slot), number, True)
            table.rows[row, column + COUNT] = plain[slot, 1 + number]
            table.rows[row, column + WEIGHT] = plain[slot, classes + number] * (number > 0) - mean
            table.rows[slot, SQUARES], table.rows[slot, DOCUMENTS] = plain[slot, SQUARES], documents
