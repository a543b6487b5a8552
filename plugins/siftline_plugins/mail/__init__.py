"""Turns a mail into the text that its reader sees, and fields for the rest."""

import email
import re

from selectolax.lexbor import LexborHTMLParser

from siftline.plugin import FIELDS, TEXT, Batch, Options, Stage, StageType, Texts, hookimpl


class Mail(Stage[Options]):
    """Reads the subject, headers and text parts of a mail. Plain texts pass through."""

    name = "mail"
    provides = (TEXT, FIELDS)

    def transform(self, batch: Batch) -> None:
        texts, headers, markups = [], [], []
        for document in batch.documents:
            pieces, markup, head = [document.text or ""], [], b""
            if document.raw is not None:
                message = email.message_from_bytes(document.raw)
                head = document.raw.partition(b"\n\n")[0]
                pieces = [str(message.get("Subject", ""))]
                for part in message.walk():
                    body = part.get_payload(decode=True)
                    if part.get_content_maintype() == "text" and isinstance(body, bytes):
                        text = body.decode(errors="replace")
                        if part.get_content_subtype() == "html":
                            markup += re.findall("<[^>]*>", text)
                            text = LexborHTMLParser(text).text()
                        pieces.append(text)
            texts.append("\n\n".join(pieces))
            headers.append(head)
            markups.append("".join(markup))
        batch[TEXT] = Texts.from_strings(texts)
        batch[FIELDS] = {"header": Texts.from_bytes(headers), "markup": Texts.from_strings(markups)}


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Mail]
