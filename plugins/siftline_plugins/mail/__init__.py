"""Turns a mail into the text that its reader sees, and fields for the rest."""

from siftline.plugin import FIELDS, TEXT, Batch, Stage, StageType, Texts, hookimpl
from siftline_plugins.mail.links import add_link_hosts
from siftline_plugins.mail.options import MailOptions
from siftline_plugins.mail.padding import shorten
from siftline_plugins.mail.reader import FIELD_NAMES, MailReader

_NO_FIELDS = (b"",) * len(FIELD_NAMES)


class Mail(Stage[MailOptions]):
    """Reads a mail with its attachments, or a PDF or Word file. Plain texts pass through."""

    name = "mail"
    version = 2
    options_type = MailOptions
    provides = (TEXT, FIELDS)

    def __init__(self, options: MailOptions) -> None:
        super().__init__(options)
        self._reader = MailReader(options)

    def transform(self, batch: Batch) -> None:
        documents, most = batch.documents, self.options.max_characters
        texts = [
            shorten(each.text.encode("utf-8", "replace"), most)
            for each in documents
            if each.text is not None
        ]
        if len(texts) == len(documents):
            batch[TEXT] = Texts.from_bytes(texts)
            batch[FIELDS] = dict.fromkeys(FIELD_NAMES, Texts.from_bytes([b""] * len(texts)))
            return
        rows = self._reader.read([each.raw for each in documents if each.raw is not None])
        is_mail = [each.raw is not None for each in documents]
        if texts:
            mails, plain = iter(rows), ((text, b"", *_NO_FIELDS) for text in texts)
            rows = [next(mails if mail else plain) for mail in is_mail]
        empty = Texts.from_bytes([b""] * len(rows))
        text, links, *columns = [
            Texts.from_bytes(pieces) if any(pieces) else empty for pieces in zip(*rows, strict=True)
        ]
        fields = dict(zip(FIELD_NAMES, columns, strict=True))
        fields["signals"] = add_link_hosts(fields["signals"], links, text, is_mail)
        batch[TEXT], batch[FIELDS] = text, fields


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Mail]
