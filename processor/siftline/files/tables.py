"""Reads CSV and TSV as spreadsheets and scripts save them."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from siftline.config.files import FileOptions
from siftline.errors import InputError
from siftline.files.entry import Entry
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

    for place, cells in _rows(lines, name, above, separator):
        if not "".join(cells).strip() or list(map(field_name, cells)) == names:
            continue  # an empty row, or the header again where files were joined
        if len(cells) < least or "".join(cells[len(names) :]).strip():
            raise InputError(
                f"{place}: expected {len(names)} columns but found {len(cells)}; "
                f"a text with {separator!r} or a line break in it needs double quotes"
            )
        yield fields.entry(dict(zip(names, cells, strict=False)), place)


def _rows(
    lines: Iterator[str], name: str, above: int, separator: str
) -> Iterator[tuple[str, list[str]]]:
    """Each row's place and cells.

    Spreadsheets quote cells in TSV as in CSV, but scripts mostly do not. So from the first TSV
    line that makes no sense with quoting, or would swallow whole rows, quotes are only text.
    """
    csv.field_size_limit(MAX_LINE_LENGTH)
    number, quoting = above + 1, True
    while line := next(lines, ""):
        place, taken = f"{name}:{number}", [line]
        cells = None
        if quoting and '"' in line:
            cells = _unquote(_row_lines(taken, lines), separator)
            if separator == "\t" and (cells is None or _are_rows(taken, len(cells))):
                lines, taken, cells, quoting = chain(taken[1:], lines), [line], None, False
            elif cells is None:
                raise InputError(
                    f"{place}: the row's double quotes do not pair up, or it is over the limit "
                    f"of {MAX_LINE_LENGTH >> 20} Mi characters"
                )
        yield place, cells or line.removesuffix("\n").split(separator)
        number += len(taken)


def _row_lines(taken: list[str], lines: Iterator[str]) -> Iterator[str]:
    """The line in `taken` and those after it, up to the limit; each is added to `taken`."""
    yield taken[0]
    size = len(taken[0])
    for line in lines:
        taken.append(line)
        size += len(line) + 64  # what a line costs to hold, however short
        if size > MAX_LINE_LENGTH:
            return
        yield line


def _unquote(lines: Iterator[str], separator: str) -> list[str] | None:
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _are_rows(lines: list[str], width: int) -> bool:
    return len(lines) > 1 and width > 1 and all(line.count("\t") == width - 1 for line in lines)
