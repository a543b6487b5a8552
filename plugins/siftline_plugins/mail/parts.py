"""Walks a mail's MIME tree, and lists the parts that hold text. No content is read here."""

from fast_mail_parser import MimeStructureError, PyLazyMimePart, parse_email_tree

from siftline_plugins.mail.boundaries import split_parts
from siftline_plugins.mail.content import ParsedPart, Part, Source, Text
from siftline_plugins.mail.description import HTML, PLAIN, Description, describe, describe_fields
from siftline_plugins.mail.header import read_header
from siftline_plugins.mail.options import MailOptions
from siftline_plugins.mail.transfer import BASE64, QUOTED_PRINTABLE

MAX_PARSED_BYTES = 2**19
"""fast-mail-parser may need hundreds of times its input in memory, so it gets no more at once."""
_AS_TEXT = describe_fields(b"")


Piece = Text | bytes
"""A part, or the subject of a nested message."""


class Structure:
    """Finds one mail's text parts in reading order, and notes what else it holds.

    Raises a ParseError where fast-mail-parser fails. With `repair` it is left out, and then a
    container past the limits, or without any part, is taken for plain text.
    """

    def __init__(self, options: MailOptions, repair: bool) -> None:
        self._options, self._repair = options, repair
        self._left, self._budget = options.max_parts, options.max_body_bytes
        self.notes: list[bytes] = []
        """Lines on the parts' types, charsets and faults."""
        self.files: list[Description] = []

    def pieces(self, raw: bytes, start: int, end: int, fields: bytes, depth: int) -> list[Piece]:
        """Those in the body `raw[start:end]`, whose `Content-` fields are `fields`."""
        described = describe_fields(fields)
        if not described.is_container:
            return [Part(described, end - start, raw, start)] if self._is_read(described) else []
        self.notes.append(described.note)
        if depth >= self._options.max_mime_depth or self._left <= 0:
            self.notes.append(b"fault too-deep")
        elif described.kind.startswith(b"message/"):
            if described.encoding in (BASE64, QUOTED_PRINTABLE):
                raw = Part(described, end - start, raw, start).content(self._budget)
                start, end, self._budget = 0, len(raw), max(self._budget - end + start, 0)
            return self._message(raw, start, end, depth + 1)
        elif (
            not self._repair
            and end - start <= MAX_PARSED_BYTES
            and raw.find(b"\n--", max(start - 1, 0), end) >= 0
        ):
            entity = b"%s\n%s\n" % (fields, raw[start:end])
            tree = parse_email_tree(entity, mode="lazy")
            return self._parsed(tree, described, Source(entity), depth)
        elif spans := split_parts(raw, start, end, fields, self._left):
            self._left -= len(spans)
            if self._left <= 0:
                self.notes.append(b"fault too-many-parts")
            is_digest = described.kind == b"multipart/digest"
            usual = b"Content-Type: message/rfc822\n" if is_digest else b""
            children = []
            for at, to in spans:
                _, inner, _, body = read_header(raw, at, to, 0)
                children.append(self.pieces(raw, body, to, inner or usual, depth + 1))
            return _shown(described, children)
        else:
            self.notes.append(b"fault no-boundary")
        return [Part(_AS_TEXT, end - start, raw, start)]

    def _message(self, raw: bytes, start: int, end: int, depth: int) -> list[Piece]:
        self._left -= 1
        _, fields, subject, body = read_header(raw, start, end, 0)
        return [subject, *self.pieces(raw, body, end, fields, depth)]

    def _parsed(
        self, node: PyLazyMimePart, described: Description, source: Source, depth: int
    ) -> list[Piece]:
        children = node.children
        self._left -= len(children)
        if not children or self._left <= 0 or depth + 1 >= self._options.max_mime_depth:
            raise MimeStructureError
        found: list[list[Piece]] = []
        for child in children:
            if [""] in child.headers.values():
                raise MimeStructureError  # it takes the first line of a bare text for a field
            inner = describe(child)
            if not inner.is_container:
                part = ParsedPart(inner, child.encoded_size or 0, child, source)
                found.append([part] if self._is_read(inner) else [])
                continue
            self.notes.append(inner.note)
            if message := child.content if inner.kind.startswith(b"message/") else None:
                found.append(self._message(message, 0, len(message), depth + 2))
            else:
                found.append(self._parsed(child, inner, source, depth + 1))
        return _shown(described, found)

    def _is_read(self, described: Description) -> bool:
        self.notes.append(described.note)
        if described.name or described.attached or not described.is_text:
            self.files.append(described)
        return described.is_text


def _shown(described: Description, children: list[list[Piece]]) -> list[Piece]:
    """All, but of alternatives the last that has HTML, or else plain text, or else any text."""
    if described.kind != b"multipart/alternative":
        return [piece for child in children for piece in child]
    last: dict[bytes, tuple[Text, list[Piece]]] = {}
    for child in children:
        for part in child:
            if not isinstance(part, bytes) and (part.size > 3 or part.described.kind not in last):
                last[part.described.kind] = part, child
    if not last:
        return []
    part, child = last.get(HTML) or last.get(PLAIN) or last.popitem()[1]
    if part.described.kind == HTML and PLAIN in last and last[PLAIN][1] is not child:
        part.rival = last[PLAIN][0]
    return child
