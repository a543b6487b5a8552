"""Walks a mail's MIME tree, and lists the parts that hold text. No content is read here."""

from msgspec import Struct

from siftline_plugins.mail.boundaries import split_parts
from siftline_plugins.mail.header import FILTER_WORDS, HOP_WORDS, NAMES, Span, scan_header
from siftline_plugins.mail.options import MailOptions
from siftline_plugins.mail.parameters import Described, describe
from siftline_plugins.mail.transfer import decode_body

PLAIN, HTML, MESSAGE = b"text/plain", b"text/html", b"message/rfc822"
MAX_VALUE_BYTES = 8192


class Part(Struct, gc=False):
    """Text, still encoded, in `raw[start:end]`. `rival` is the plain alternative to HTML."""

    raw: bytes
    start: int
    end: int
    kind: bytes
    encoding: bytes
    described: Described
    attached: bool = False
    rival: "Part | None" = None


class Subject(Struct, gc=False):
    """The subject of a nested message."""

    value: bytes


class Structure:
    """One mail's header, its text parts in reading order, and what else it holds.

    A container past the limits, or without any part, is taken for plain text.
    """

    __slots__ = ("_budget", "_left", "_options", "files", "header", "notes", "parts", "subject")

    def __init__(self, raw: bytes, options: MailOptions) -> None:
        self._options, self._left = options, options.max_parts
        self._budget = options.max_body_bytes
        self.notes: list[bytes] = []
        """Lines on the parts' types, charsets and faults."""
        self.files: list[tuple[bytes, bytes]] = []
        """The type and name of each attachment."""
        if b"\n" not in raw:
            raw = raw.replace(b"\r", b"\n")
        start = 3 if raw.startswith(b"\xef\xbb\xbf") else 0
        room = options.max_header_bytes if options.headers else 0
        self.header, body, subject, *fields = scan_header(
            raw, start, len(raw), room, NAMES, FILTER_WORDS, HOP_WORDS
        )
        self.subject = _unfolded(raw, subject)
        self.parts = self._content(raw, body, len(raw), fields, PLAIN, 0)
        if self._left <= 0:
            self.notes.append(b"fault too-many-parts")

    def _entity(
        self, raw: bytes, start: int, end: int, default: bytes, depth: int, is_message: bool = False
    ) -> list[Part | Subject]:
        _, body, subject, *fields = scan_header(raw, start, end, 0, NAMES, FILTER_WORDS, HOP_WORDS)
        parts = self._content(raw, body, end, fields, default, depth)
        return [Subject(_unfolded(raw, subject)), *parts] if is_message else parts

    def _content(
        self, raw: bytes, start: int, end: int, fields: list[Span], default: bytes, depth: int
    ) -> list[Part | Subject]:
        type_span, encoding_span, disposition_span = fields
        described = describe(_value(raw, type_span))
        kind = described.kind if b"/" in described.kind else default
        encoding = describe(_value(raw, encoding_span)).kind
        self.notes.append(b"part %s %s %s" % (kind, described.charset.encode(), encoding))

        is_multipart = kind.startswith(b"multipart/")
        if is_multipart or kind in (MESSAGE, b"message/global", b"message/news"):
            if depth >= self._options.max_mime_depth or self._left <= 0:
                self.notes.append(b"fault too-deep")
            elif not is_multipart:
                return self._message(raw, start, end, encoding, depth + 1)
            elif spans := split_parts(raw, start, end, described.boundary, self._left):
                self._left -= len(spans)
                inner = MESSAGE if kind == b"multipart/digest" else PLAIN
                children = [self._entity(raw, at, to, inner, depth + 1) for at, to in spans]
                if kind == b"multipart/alternative":
                    return _shown_alternative(children)
                return [part for child in children for part in child]
            else:
                self.notes.append(b"fault no-boundary")
            kind = PLAIN

        disposition = describe(_value(raw, disposition_span))
        is_text = kind.startswith(b"text/") or kind == b"message/delivery-status"
        attached = disposition.kind == b"attachment"
        if (name := disposition.name or described.name) or attached or not is_text:
            self.files.append((kind, name))
        return [Part(raw, start, end, kind, encoding, described, attached)] if is_text else []

    def _message(
        self, raw: bytes, start: int, end: int, encoding: bytes, depth: int
    ) -> list[Part | Subject]:
        self._left -= 1
        if encoding in (b"base64", b"quoted-printable"):
            end = min(end, start + self._budget)
            self._budget -= end - start
            raw = decode_body(raw[start:end], encoding)
            start, end = 0, len(raw)
        return self._entity(raw, start, end, PLAIN, depth, is_message=True)


def _value(raw: bytes, span: Span) -> bytes:
    start, end = span
    if end - start <= MAX_VALUE_BYTES:
        return raw[start:end]
    # Blanks must not push the value out.
    return b" ".join(raw[start:end].split(None, 1000))[:MAX_VALUE_BYTES]


def _unfolded(raw: bytes, span: Span) -> bytes:
    return b" ".join(_value(raw, span).split())


def _shown_alternative(children: list[list[Part | Subject]]) -> list[Part | Subject]:
    """The last alternative that has HTML, or else plain text, or else any text."""
    last: dict[bytes, tuple[Part, list[Part | Subject]]] = {}
    for child in children:
        for part in child:
            if isinstance(part, Part) and (part.end - part.start > 4 or part.kind not in last):
                last[part.kind] = part, child
    if not last:
        return []
    part, child = last.get(HTML) or last.get(PLAIN) or last.popitem()[1]
    if part.kind == HTML and PLAIN in last and last[PLAIN][1] is not child:
        part.rival = last[PLAIN][0]
    return child
