"""Turns a mail into the text that its reader sees, and fields for the rest."""

from collections.abc import Sequence

from siftline.plugin import FIELDS, TEXT, Batch, Document, Stage, StageType, Texts, hookimpl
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
        is_mail = [document.raw is not None for document in documents]
        if not any(is_mail):
            batch[TEXT] = Texts.from_bytes(self._plain(documents))
            batch[FIELDS] = dict.fromkeys(FIELD_NAMES, Texts.from_bytes([b""] * len(documents)))
            return
        read = Reader(self.options).read
        rows = [
            (*self._plain([document]), b"", *_NO_FIELDS)
            if document.raw is None
            else read(document.raw)
            for document in documents
        ]
        text, links, *columns = map(Texts.from_bytes, zip(*rows, strict=True))
        fields = dict(zip(FIELD_NAMES, columns, strict=True))
        fields["signals"] = add_link_hosts(fields["signals"], links, text, is_mail)
        batch[TEXT], batch[FIELDS] = text, fields

    def _plain(self, documents: Sequence[Document]) -> list[bytes]:
        most = self.options.max_characters
        texts = [(document.text or "").encode("utf-8", "replace") for document in documents]
        return [text if len(text) <= most else shorten(text, most) for text in texts]


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Mail]
