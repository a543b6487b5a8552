"""Settings that name a file, which is looked for beside the configuration file."""

import os
from pathlib import Path
from typing import Any, Self

import msgspec

from siftline.config.options import Options

PATH = msgspec.Meta(extra={"path": True})
"""Marks a stage's option as a path: `Annotated[str, PATH, about("The word list.")]`."""


class Written(str):
    """A stage's setting from the configuration file in `folder`. Only the stage knows its type."""

    folder: Path

    def within(self, folder: Path) -> Self:
        self.folder = folder
        return self


def locate(kind: type[Options], table: dict[str, Any]) -> dict[str, Any]:
    """The table, with its paths completed where they exist beside the configuration file."""
    marked = {
        field.encode_name
        for field in msgspec.structs.fields(kind)
        if PATH in getattr(field.type, "__metadata__", ())
    }
    located = dict(table)
    for name, value in table.items():
        if isinstance(value, Written):
            beside = value.folder / value
            found = name in marked and value and os.path.exists(beside)  # noqa: PTH110
            located[name] = str(beside if found else value)
    return located
