"""The parts that hold text, and their content."""

import re
from binascii import b2a_base64
from functools import cached_property

from fast_mail_parser import DecodeError, PyLazyMimePart
from msgspec import Struct

from siftline_plugins.mail.description import Description
from siftline_plugins.mail.transfer import BASE64, QUOTED_PRINTABLE, decode_body

_FIELD = re.compile(rb"\ncontent-", re.IGNORECASE)


class Part(Struct, gc=False):
    """Text of `size` bytes, still encoded. `rival` is the plain alternative to HTML."""

    described: Description
    size: int
    raw: bytes
    start: int
    rival: "Part | ParsedPart | None" = None

    def content(self, most: int) -> bytes:
        """What the first `most` bytes decode to."""
        encoded = self.raw[self.start : self.start + min(self.size, most)]
        return decode_body(encoded, self.described.encoding)


class Source:
    """The text of a multipart, to check fast-mail-parser's reading against."""

    def __init__(self, raw: bytes) -> None:
        self._raw = raw

    def is_misread(self, content: bytes, encoding: bytes) -> bool:
        """It ends a header at a broken line, drops raw 8-bit text from quoted-printable, and
        decodes a footer that has only letters as base64."""
        if _FIELD.search(b"\n" + content[:256]):
            return True
        if encoding == BASE64:
            return b2a_base64(content).rstrip(b"=\n")[:-1] not in self._unwrapped
        return encoding == QUOTED_PRINTABLE and self._is_8bit

    @cached_property
    def _unwrapped(self) -> bytes:
        return self._raw.replace(b"\n", b"")

    @cached_property
    def _is_8bit(self) -> bool:
        return not self._raw.isascii() or b"\x1b" in self._raw


class ParsedPart(Struct, gc=False):
    """A part that fast-mail-parser found, and decodes when asked."""

    described: Description
    size: int
    node: PyLazyMimePart
    source: Source
    rival: "Part | ParsedPart | None" = None

    def content(self, most: int) -> bytes:
        """Raises a ParseError if the library cannot decode it as a mail program would."""
        content = self.node.content or b""
        if self.source.is_misread(content, self.described.encoding):
            raise DecodeError
        return content[:most]


Text = Part | ParsedPart
