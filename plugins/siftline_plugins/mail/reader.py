"""Takes mails apart into their text, their links and the fields."""

import logging
from functools import lru_cache

from webencodings import UTF8

from siftline.plugin import FILE_STARTS, describe, unwrap
from siftline_plugins.mail.body import Body
from siftline_plugins.mail.charsets import (
    decode_words,
    extends_ascii,
    find_charset,
    has_lost,
    to_utf8,
)
from siftline_plugins.mail.copies import Copies
from siftline_plugins.mail.files import binary_kind
from siftline_plugins.mail.html.layout import MAX_HIDDEN_BYTES, USUAL_PAGE_BYTES, Memory
from siftline_plugins.mail.html.writing import MAX_LINKS_BYTES
from siftline_plugins.mail.links import with_base64_links
from siftline_plugins.mail.options import MailOptions
from siftline_plugins.mail.outline import (
    CONTENT,
    MAX_PLAIN_BYTES,
    PLAIN_BODY,
    PLAIN_FIELDS,
    PLAIN_SUBJECT,
    Outline,
    outlines,
)
from siftline_plugins.mail.padding import shorten, with_attachments
from siftline_plugins.mail.parts import (
    PLAIN,
    UNENCODED,
    Part,
    Structure,
    is_one_text,
    with_plain_lines,
)
from siftline_plugins.mail.verification import verify

FIELD_NAMES = ("header", "markup", "signals", "undecoded", "hidden", "sender")
MAX_SIGNALS = 200

Row = tuple[bytes, ...]
"""The text in UTF-8, the links, and the fields of FIELD_NAMES."""
_NO_ROW: Row = ()

log = logging.getLogger(__name__)

_Reading = tuple[Body, bytes, bytes, bytes]
"""What was noticed in a body, the text that it shows, that of its attachments, and its links."""


class MailReader:
    def __init__(self, options: MailOptions) -> None:
        self._options = options
        self._default = find_charset(options.default_charset) or UTF8
        self._header_bytes = options.max_header_bytes if options.headers else 0
        self._copies, self._memory = (
            Copies[_Reading](),
            Memory(USUAL_PAGE_BYTES, options.max_markup_bytes),
        )
        self._plain_subject = PLAIN_SUBJECT * extends_ascii(self._default)
        self._verbatim = lru_cache(512)(self._verbatim_body)

    def read(self, contents: list[bytes]) -> list[Row]:
        """Read mails, and PDF, Word or RTF files. No content makes it raise."""
        mails = [with_plain_lines(raw) for raw in contents if not raw.startswith(FILE_STARTS)]
        found, rows = outlines(mails, self._header_bytes), [_NO_ROW] * len(mails)
        # Mails of one kind in turn, so that the code for them stays in the CPU's cache.
        for row in sorted(
            range(len(mails)), key=[outline[CONTENT] for outline in found].__getitem__
        ):
            rows[row] = self._mail(mails[row], found[row])
        if len(rows) == len(contents):
            return rows
        rows.reverse()
        return [self._file(raw) if raw.startswith(FILE_STARTS) else rows.pop() for raw in contents]

    def _mail(self, raw: bytes, outline: Outline, hidden: bytes | None = None) -> Row:
        """`hidden` is given for the mail inside a wrapper."""
        start, end, plain, content, subject, lines, author, list_id, results = outline
        options, described = self._options, describe(content)
        if (
            plain & PLAIN_BODY
            and described.kind == PLAIN
            and (body := self._verbatim(content))
            and not has_lost(text := to_utf8(raw[start:end], body.charset or self._default))
        ):
            text, attached, links = text.strip(), b"", b""
        else:
            may_wrap = described.is_container and hidden is None
            if may_wrap and (wrapped := unwrap(raw, start, described)):
                raw, report = wrapped
                # Anybody can send a wrapper, so a report with a link counts against the mail.
                hidden = report[:MAX_HIDDEN_BYTES] if b"://" in report else b""
                return self._mail(raw, outlines([raw], self._header_bytes)[0], hidden)
            body, text, attached, links = self._remembered(
                content, Part(described, raw, start, end)
            )

        signals, sender = body.signals, list_id or author
        if not plain & self._plain_subject:
            subject = body.subject(subject)
        if not plain & PLAIN_FIELDS:
            lines = decode_words(lines, self._default, raw=True)
        if options.headers:
            lines = b"".join((lines, b"Subject: ", subject, b"\n"))
        if results and options.verifier:
            found, outcome = verify(results, options.verifier, author, sender)
            signals = found + signals
            sender += b"\n" + outcome if sender and outcome else b""
        if len(signals) > 1:
            signals = [*dict.fromkeys(signals)][:MAX_SIGNALS]
        markup, hidden = b"", hidden or b""
        if pages := body.pages:
            markup, hidden = pages.markup, (hidden + pages.hidden)[:MAX_HIDDEN_BYTES]
        text = b"\n\n".join((subject, text))
        if attached:
            text = with_attachments(text, attached, options.max_characters)
        else:
            text = shorten(text, options.max_characters)
        return text, links, lines, markup, b"\n".join(signals), body.undecoded, hidden, sender

    def _verbatim_body(self, content: bytes) -> Body | None:
        """What is noticed of any plain body of this kind of text, if it only has to be decoded."""
        described = describe(content)
        part = Part(described, b"", 0, 0)
        if described.encoding not in UNENCODED or described.is_flowed:
            return None
        if not is_one_text(part) or self._options.max_body_bytes < MAX_PLAIN_BYTES:
            return None
        body = self._body(part)[0]
        return body if extends_ascii(body.charset or self._default) else None

    def _remembered(self, content: bytes, part: Part) -> _Reading:
        if part.described.kind == PLAIN:  # reading it again is as quick as remembering it
            return self._body(part)
        if (reading := self._copies.get(content, part)) is None:
            reading = self._body(part)
            self._copies.put(content, part, reading, sum(map(len, reading[1:])))
        return reading

    def _body(self, part: Part) -> _Reading:
        options = self._options
        body = Body(options, self._default, self._memory, options.max_body_bytes, [])
        if is_one_text(part):
            if options.headers:
                body.signals.append(b"part " + part.described.summary)
            text, attached, links = body.text(part), b"", b""
        else:
            structure = Structure(options, self._default, body.signals)
            text, attached = body.read(structure.shown(part), structure.attached)
            links = b"\n".join(structure.links)[:MAX_LINKS_BYTES]
        if body.pages:
            links = with_base64_links(body.pages.links + links)
        return body, text, attached, links

    def _file(self, content: bytes) -> Row:
        body = Body(self._options, self._default, self._memory, self._options.max_body_bytes, [])
        structure = Structure(self._options, self._default, body.signals)
        kind = binary_kind(content[:8]) or "pdf"
        text = body.read(structure.opened(kind, content) or [], [])[0]
        if not text:
            log.warning("A file (%s) has no text: it may be damaged, encrypted or a scan.", kind)
        text = shorten(text, self._options.max_characters)
        links = b"\n".join(structure.links)[:MAX_LINKS_BYTES]
        return text, links, b"", b"", b"\n".join(body.signals), b"", b"", b""
