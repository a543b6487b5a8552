"""Reads CSV and TSV as spreadsheets and scripts save them."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from siftline.config.files import FileOptions
from siftline.errors import InputError
from siftline.files.entry import Entry, too_large
from siftline.files.records import RAW_FIELD, Fields, field_name
from siftline.files.text import MAX_LINE_LENGTH

SEPARATORS = ",\t;|"
# Titles and notes may stand above the header.
HEADER_WITHIN_LINES = 30
MAX_HEADER_LENGTH = 2**16


def find_header(lines: Iterable[str], wanted: set[str]) -> tuple[int, str, list[str]] | None:
    """The line number, separator and names of the first row that has one of these names."""
    for number, line in enumerate(islice(lines, HEADER_WITHIN_LINES), 1):
        for separator in sorted(SEPARATORS, key=lambda mark: mark not in line):
            cells = next(csv.reader([line[:MAX_HEADER_LENGTH]], delimiter=separator), [])
            names = [field_name(cell).strip('"') for cell in cells]
            if wanted.intersection(names):
                return number, separator, names
    return None


def read_table(lines: Iterator[str], name: str, options: FileOptions) -> Iterator[Entry]:
    first = next(lines, "")
    if not first:
        return
    lines, fields = chain([first], lines), Fields(options)
    if options.columns:
        separator = "\t" if "\t" in first else max(SEPARATORS, key=first.count)
        header = 0, separator, [field_name(column) for column in options.columns]
    elif found := find_header(lines, {fields.text, RAW_FIELD}):
        header = found
    else:
        raise InputError(
            f"{name}:1: no header row names a column {options.text_column!r} (the file starts "
            f"with {first.strip()[:60]!r}); use --set files.text_column=NAME and "
            "files.label_column=NAME, or files.columns=label,text if there is no header"
        )
    above, separator, names = header
    for column in (fields.text, fields.label):
        if names.count(column) > 1:
            raise InputError(f"{name}:{above}: two columns are named {column!r}")
    needed = (fields.text, fields.label, RAW_FIELD)
    least = max((at for at, column in enumerate(names, 1) if column in needed), default=0)

    for place, cells in _Rows(lines, name, above, separator):
        if not "".join(cells).strip() or list(map(field_name, cells)) == names:
            continue  # an empty row, or the header again where files were joined
        if len(cells) < least or "".join(cells[len(names) :]).strip():
            raise InputError(
                f"{place}: expected {len(names)} columns but found {len(cells)}; "
                f"a text with {separator!r} or a line break in it needs double quotes"
            )
        yield fields.entry(dict(zip(names, cells, strict=False)), place)


class _Rows:
    """Each row's place and cells.

    Spreadsheets quote cells in TSV as in CSV, but scripts mostly do not. So a TSV line that makes
    no sense with quoting, or would swallow whole rows, is taken as it stands.
    """

    def __init__(self, lines: Iterator[str], name: str, above: int, separator: str) -> None:
        self._lines, self._name, self._separator = lines, name, separator
        self._number = above + 1
        self._put_back: deque[str] = deque()
        csv.field_size_limit(MAX_LINE_LENGTH)

    def __iter__(self) -> Iterator[tuple[str, list[str]]]:
        while line := self._next_line():
            place, taken = f"{self._name}:{self._number}", [line]
            cells = self._unquote(taken, place) if '"' in line else None
            if cells is None:
                self._put_back.extendleft(reversed(taken[1:]))
                taken, cells = [line], line.removesuffix("\n").split(self._separator)
            self._number += len(taken)
            yield place, cells

    def _next_line(self) -> str:
        return self._put_back.popleft() if self._put_back else next(self._lines, "")

    def _unquote(self, taken: list[str], place: str) -> list[str] | None:
        tabs = self._separator == "\t"
        lines = self._row_lines(taken, place)
        try:
            cells = next(
                csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
            )
        except csv.Error as error:
            if tabs:
                return None
            raise InputError(f"{place}: the row's double quotes do not pair up") from error
        if (
            tabs
            and len(taken) > 1
            and all(line.count("\t") == len(cells) - 1 > 0 for line in taken)
        ):
            return None
        return cells

    def _row_lines(self, taken: list[str], place: str) -> Iterator[str]:
        yield taken[0]
        size = len(taken[0])
        while line := self._next_line():
            taken.append(line)
            size += len(line) + 64  # what a line costs to hold, however short
            if size > MAX_LINE_LENGTH:
                raise too_large(place)
            yield line
