"""Reads one mail as its recipient's program shows it."""

import re

from siftline.plugin import strip_filter_tags
from siftline_plugins.mail.charsets import LOST, decode_words, find_charset, to_utf8, without_noise
from siftline_plugins.mail.html import Pages
from siftline_plugins.mail.options import MailOptions
from siftline_plugins.mail.padding import shorten
from siftline_plugins.mail.parts import HTML, Part, Structure, Subject
from siftline_plugins.mail.signals import file_line, is_decoy, link_lines
from siftline_plugins.mail.transfer import CR, decode_body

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
        self._default = find_charset(options.default_charset)

    def read(self, raw: bytes) -> tuple[bytes, bytes, bytes, bytes, bytes]:
        """The text in UTF-8, and then the fields of FIELD_NAMES. No mail makes it raise."""
        options = self._options
        mail = Structure(raw, options)
        self._budget, self._charset = options.max_body_bytes, self._default
        self._undecoded = b""
        self._signals: list[bytes] = []
        self._pages = Pages(options, self._signals)

        body = self._body(mail.parts, False) or self._body(mail.parts, True)
        subject = self._subject(mail.subject)
        text = shorten(b"%s\n\n%s" % (subject, body), options.max_characters)

        header = b""
        if options.headers:
            header = decode_words(mail.header.tobytes(), self._default, raw=True)
            header += b"Subject: %s\n" % subject
        signals = self._signals + (mail.notes if options.headers else [])
        signals += [file_line(kind, name, self._default) for kind, name in mail.files[:MAX_SIGNALS]]
        signals += link_lines(self._pages.links + text)
        lines = b"\n".join([*dict.fromkeys(signals)][:MAX_SIGNALS])
        return text, header, self._pages.markup, lines, self._undecoded

    def _subject(self, value: bytes) -> bytes:
        subject = decode_words(value, self._default)
        if LOST in subject:  # raw bytes in a header are mostly in the charset of the body
            subject = decode_words(value, self._charset)
        return strip_filter_tags(subject.decode()).encode()

    def _body(self, parts: list[Part | Subject], attached: bool) -> bytes:
        pieces, room = [], 4 * self._options.max_characters
        for part in parts:
            if isinstance(part, Subject):
                piece = self._subject(part.value)
            elif part.attached == attached:
                piece = shorten(self._text(part).strip(), self._options.max_characters)
            else:
                continue
            if piece:
                pieces.append(piece)
                if (room := room - len(piece)) <= 0:
                    break
        return b"\n\n".join(pieces)

    def _text(self, part: Part) -> bytes:
        content, text = self._decode(part, self._budget)
        if text is not content and LOST in text:
            if not part.described.charset:
                text = without_noise(content, text)
            if part.kind == HTML:
                runs = content[:_UNDECODED_WITHIN].replace(b"<", b">").split(b">")
                content = b" ".join(run for run in runs if not run.isascii())
            content = content.strip()[: 2 * UNDECODED_BYTES].replace(b"\r\n", b"\n")
            self._undecoded = (self._undecoded + content)[:UNDECODED_BYTES]
        if part.kind != HTML:
            return text.replace(b" \n", b"") if part.described.joins_lines else text

        page = self._pages.render(text)
        if part.rival is not None:
            if not page and not self._pages.links:
                return self._text(part.rival)
            if is_decoy(self._decode(part.rival, _RIVAL_BYTES)[1], page):
                self._signals.append(b"disguise decoy")
        return page

    def _decode(self, part: Part, most: int) -> tuple[bytes, bytes]:
        """A part's content as it was written, and in UTF-8."""
        if part.end - part.start > self._budget <= most:
            self._signals.append(b"fault too-long")
        end = min(part.end, part.start + min(most, self._budget))
        self._budget -= end - part.start
        content = decode_body(part.raw[part.start : end], part.encoding)
        charset = find_charset(part.described.charset)
        if not charset and part.kind == HTML and (meta := _META_CHARSET.search(content, 0, 2048)):
            # As in a browser: a label that could be read as ASCII is not truly UTF-16.
            charset = find_charset(meta[1].decode().lower().replace("utf-16", "utf-8"))
        self._charset = charset or self._charset
        text = to_utf8(content, charset or self._default)
        return content, text.replace(b"\r\n", b"\n") if CR in text else text
