"""Reads one mail as its recipient's program shows it."""

import re
from contextlib import suppress

from fast_mail_parser import ParseError
from webencodings import UTF8

from siftline.plugin import as_sent, strip_filter_tags
from siftline_plugins.mail.charsets import LOST, decode_words, find_charset, to_utf8, without_noise
from siftline_plugins.mail.content import Part, Text
from siftline_plugins.mail.description import HTML, describe_fields
from siftline_plugins.mail.header import read_header
from siftline_plugins.mail.html import Pages
from siftline_plugins.mail.options import MailOptions
from siftline_plugins.mail.padding import shorten
from siftline_plugins.mail.parts import Piece, Structure
from siftline_plugins.mail.signals import file_line, is_decoy

FIELD_NAMES = ("header", "markup", "signals", "undecoded")
UNDECODED_BYTES = 1500
MAX_SIGNALS = 200
_RIVAL_BYTES = 2048
_UNDECODED_WITHIN = 2**16

_META_CHARSET = re.compile(rb"<meta\s[^<>]{0,200}?charset\s*=\s*[\"']?([\w.:-]{1,40})", re.I)


class Reader:
    """Holds what has been found in the mail being read, so each thread needs its own."""

    def __init__(self, options: MailOptions) -> None:
        self._options = options
        self._default = find_charset(options.default_charset) or UTF8
        self._header_bytes = options.max_header_bytes if options.headers else 0

    def read(self, raw: bytes) -> tuple[bytes, ...]:
        """The text in UTF-8, the links, and the fields of FIELD_NAMES. No mail makes it raise."""
        options = self._options
        raw = as_sent(raw if 10 in raw else raw.replace(b"\r", b"\n")).removeprefix(b"\xef\xbb\xbf")
        header, fields, subject, start = read_header(raw, 0, len(raw), self._header_bytes)
        described = describe_fields(fields)
        if described.is_text and not (described.name or described.attached):
            self._begin([described.note])
            body = self._text(Part(described, len(raw) - start, raw, start)).strip()
        else:
            body = self._body(raw, start, fields)
        subject = self._subject(subject)
        text = shorten(b"%s\n\n%s" % (subject, body), options.max_characters)
        if options.headers:
            header = b"%sSubject: %s\n" % (decode_words(header, self._default, raw=True), subject)
        signals = self._signals
        lines = b"\n".join(signals if len(signals) < 2 else [*dict.fromkeys(signals)][:MAX_SIGNALS])
        links, markup = (self._pages.links, self._pages.markup) if self._pages else (b"", b"")
        return text, links, header, markup, lines, self._undecoded

    def _begin(self, notes: list[bytes]) -> None:
        self._signals = notes if self._options.headers else []
        self._budget, self._charset = self._options.max_body_bytes, self._default
        self._undecoded = b""
        self._pages: Pages | None = None

    def _subject(self, value: bytes) -> bytes:
        subject = decode_words(value, self._default)
        if not subject.isascii() and LOST in subject:
            subject = decode_words(value, self._charset)  # raw bytes are mostly as in the body
        return strip_filter_tags(subject.decode()).encode()

    def _body(self, raw: bytes, start: int, fields: bytes) -> bytes:
        with suppress(ParseError):
            return self._parts(raw, start, fields, repair=False)
        return self._parts(raw, start, fields, repair=True)

    def _parts(self, raw: bytes, start: int, fields: bytes, repair: bool) -> bytes:
        mail = Structure(self._options, repair)
        pieces = mail.pieces(raw, start, len(raw), fields, 0)
        self._begin(mail.notes)
        self._signals += [file_line(file, self._default) for file in mail.files[:MAX_SIGNALS]]
        return self._joined(pieces, attached=False) or self._joined(pieces, attached=True)

    def _joined(self, pieces: list[Piece], attached: bool) -> bytes:
        texts, room = [], 4 * self._options.max_characters
        for piece in pieces:
            if isinstance(piece, bytes):
                text = self._subject(piece)
            elif piece.described.attached == attached:
                text = shorten(self._text(piece).strip(), self._options.max_characters)
            else:
                continue
            if text:
                texts.append(text)
                if (room := room - len(text)) <= 0:
                    break
        return b"\n\n".join(texts)

    def _text(self, part: Text) -> bytes:
        described = part.described
        content, text = self._decode(part, self._budget)
        if text is not content and LOST in text:
            if not described.charset:
                text = without_noise(content, text)
            if described.kind == HTML:
                runs = content[:_UNDECODED_WITHIN].replace(b"<", b">").split(b">")
                content = b" ".join(run for run in runs if not run.isascii())
            content = content.strip()[: 2 * UNDECODED_BYTES].replace(b"\r\n", b"\n")
            self._undecoded = (self._undecoded + content)[:UNDECODED_BYTES]
        if described.kind != HTML:
            return text.replace(b" \n", b"") if described.joins_lines else text

        self._pages = self._pages or Pages(self._options, self._signals)
        page = self._pages.render(text)
        if part.rival is not None:
            if not page and not self._pages.links:
                return self._text(part.rival)
            if is_decoy(self._decode(part.rival, _RIVAL_BYTES)[1], page):
                self._signals.append(b"disguise decoy")
        return page

    def _decode(self, part: Text, most: int) -> tuple[bytes, bytes]:
        """A part's content as it was written, and in UTF-8."""
        if most >= self._budget:
            most = self._budget
            if part.size > most:
                self._signals.append(b"fault too-long")
        self._budget -= min(part.size, most)
        content, charset = part.content(most), part.described.charset
        if charset is None and part.described.kind == HTML:
            meta = _META_CHARSET.search(content, 0, 2048)
            label = meta[1].decode().lower() if meta else ""
            # As in a browser: a label that could be read as ASCII is not truly UTF-16.
            charset = find_charset(label.replace("utf-16", "utf-8"))
        self._charset = charset or self._charset
        text = to_utf8(content, charset or self._default)
        return content, text.replace(b"\r\n", b"\n") if 13 in text else text
