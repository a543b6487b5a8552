"""Unicode normalization, and removal of control characters and disguises."""

import unicodedata

import numpy as np

from siftline.plugin import (
    FIELDS,
    TEXT,
    Batch,
    Bytes,
    Indexes,
    Options,
    Stage,
    StageType,
    Texts,
    hookimpl,
)
from siftline_plugins.clean import rewriting
from siftline_plugins.clean.lookalikes import unmask
from siftline_plugins.clean.reordering import reordered
from siftline_plugins.clean.spacing import join_spaced, spacing_kinds
from siftline_plugins.clean.tables import tables

_DISGUISES = {
    rewriting.HID_INVISIBLE: b"\ndisguise invisible",
    rewriting.HID_STYLED: b"\ndisguise styled",
    rewriting.MIXED_SCRIPTS: b"\ndisguise lookalike",
    rewriting.HID_REVERSED: b"\ndisguise reversed",
    rewriting.HID_SPACED: b"\ndisguise spaced",
}


class Clean(Stage[Options]):
    """Normalizes Unicode (NFKC), drops invisible characters and undoes disguises."""

    name = "clean"
    version = 2
    requires = provides = (TEXT,)

    def transform(self, batch: Batch) -> None:
        data, offsets, found = _rewritten(batch[TEXT])
        batch[TEXT] = text = Texts(*join_spaced(data, offsets, spacing_kinds(), found))
        if not np.count_nonzero(found):
            return

        pieces, disguises = {}, {}
        for row in np.flatnonzero(found).tolist():
            flags = int(found[row])
            if flags & rewriting.HID_SPACED and not text.piece(row).isascii():
                flags |= rewriting.MIXED_SCRIPTS  # the letters that were joined may be
            if flags & (rewriting.MAY_COMPOSE | rewriting.MIXED_SCRIPTS):
                string = unmasked = text.piece(row).decode(errors="replace")
                if flags & rewriting.MIXED_SCRIPTS and (unmasked := unmask(string)) == string:
                    flags &= ~rewriting.MIXED_SCRIPTS
                pieces[row] = unicodedata.normalize("NFC", unmasked).encode()
            if lines := b"".join(line for flag, line in _DISGUISES.items() if flags & flag):
                disguises[row] = lines
        if pieces:
            batch[TEXT] = text.replaced(pieces)
        if disguises and FIELDS in batch:
            _add_signals(batch, disguises)


def _rewritten(text: Texts) -> tuple[Bytes, Indexes, Bytes]:
    """The texts with their new offsets, and what was found in each."""
    data, offsets = text.data, text.offsets
    if rewriting.is_plain_ascii(data):
        return data, offsets, np.zeros(len(offsets) - 1, np.uint8)
    result = rewriting.rewrite(data, offsets, *tables())
    if len(rows := np.flatnonzero(result[2] & rewriting.HID_REVERSED)):
        return rewriting.rewrite(reordered(data, offsets, rows, tables()[0]), offsets, *tables())
    return result


def _add_signals(batch: Batch, lines: dict[int, bytes]) -> None:
    fields = batch[FIELDS]
    if "signals" in fields:
        old = fields["signals"]
        new = {row: (old.piece(row) + more).lstrip() for row, more in lines.items()}
        batch[FIELDS] = fields | {"signals": old.replaced(new)}


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Clean]
