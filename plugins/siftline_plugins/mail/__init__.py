"""Turns a mail into the text that its reader sees, and fields for the rest."""

import numpy as np

from siftline.plugin import FIELDS, TEXT, Batch, Stage, StageType, Texts, hookimpl
from siftline_plugins.mail.links import add_link_hosts
from siftline_plugins.mail.options import MailOptions
from siftline_plugins.mail.padding import shorten
from siftline_plugins.mail.reader import FIELD_NAMES, Reader

_NO_FIELDS = (b"",) * len(FIELD_NAMES)


class Mail(Stage[MailOptions]):
    """Reads the subject, headers and text parts of a mail. Plain texts pass through."""

    name = "mail"
    options_type = MailOptions
    provides = (TEXT, FIELDS)

    def transform(self, batch: Batch) -> None:
        documents = batch.documents
        if all(document.raw is None for document in documents):
            batch[TEXT] = Texts.from_bytes([self._plain(document.text) for document in documents])
            empty = Texts(np.empty(0, np.uint8), np.zeros(len(batch) + 1, np.int64))
            batch[FIELDS] = dict.fromkeys(FIELD_NAMES, empty)
            return
        read = Reader(self.options).read
        rows = [
            (self._plain(document.text), b"", *_NO_FIELDS)
            if document.raw is None
            else read(document.raw)
            for document in documents
        ]
        text, links, *columns = map(Texts.from_bytes, zip(*rows, strict=True))
        fields = dict(zip(FIELD_NAMES, columns, strict=True))
        is_mail = [document.raw is not None for document in documents]
        fields["signals"] = add_link_hosts(fields["signals"], links, text, is_mail)
        batch[TEXT], batch[FIELDS] = text, fields

    def _plain(self, text: str | None) -> bytes:
        return shorten((text or "").encode(errors="replace"), self.options.max_characters)


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Mail]
