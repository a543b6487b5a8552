"""Opens one file and hands it to the reader for its format."""

import io
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from siftline.config.files import FileFormat, FileOptions
from siftline.documents import MAX_DOCUMENT_BYTES, Document
from siftline.errors import InputError
from siftline.files.detect import detect, split_name
from siftline.files.entry import Entry, too_large
from siftline.files.labels import spam_or_ham
from siftline.files.mbox import read_mbox
from siftline.files.records import read_json_lines
from siftline.files.tables import read_table
from siftline.files.text import BYTE_ORDER_MARK, decode, read_lines

STANDARD_INPUT = "-"

_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_HEAD = 2**16
_HTML_CHARSET = re.compile(rb"<meta[^>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)

log = logging.getLogger(__name__)


def read_file(path: str, kind: FileFormat, options: FileOptions, named: bool) -> Iterator[Entry]:
    """The entries of a file. A binary one is refused if the user `named` it, else passed over."""
    name = "stdin" if path == STANDARD_INPUT else path.encode(errors="backslashreplace").decode()
    try:
        if kind == "eml" and not named and (mail := _small_mail(path)):
            yield Entry(Document(raw=mail, id=name), name)
            return
        stem, suffix = split_name(name)
        with _open(path) as stream:
            found = detect(suffix, stream.peek(), options) if kind == "auto" else kind
            if found:
                yield from _read(stream, name, stem, found, options)
            elif named:
                raise InputError(
                    f"{name}: this is not mail, or text in {options.encoding}; unpack an archive, "
                    "save a spreadsheet as CSV, or name the encoding by --set files.encoding=NAME"
                )
            else:
                log.warning("skipped %r: it is not mail, or text in %s", name, options.encoding)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error


def _small_mail(path: str) -> bytes | None:
    """The short way for most of a Maildir: file objects would cost more than the reading."""
    file = os.open(path, os.O_RDONLY)
    try:
        data = os.read(file, _HEAD)
        return None if data.startswith(_COMPRESSED) or os.read(file, 1) else data
    finally:
        os.close(file)


@contextmanager
def _open(path: str) -> Iterator["io.BufferedReader[Any]"]:
    source: Any = sys.stdin.buffer if path == STANDARD_INPUT else Path(path).open("rb")  # noqa: SIM115
    # Over a stream that is buffered itself, `peek` waits for a whole buffer, even from a pipe.
    with io.BufferedReader(source, _HEAD) as stream:
        if not stream.peek().startswith(_COMPRESSED):
            yield stream
            return
        from xopen import xopen

        with xopen(stream, "rb", threads=0) as unpacked:
            yield io.BufferedReader(_Unpacking(unpacked), _HEAD)


class _Unpacking(io.RawIOBase):
    """Reports damage as OSError: each of xopen's back ends has error classes of its own."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._stream.readinto(buffer))
        except Exception as error:
            raise OSError(f"the compressed data is damaged or cut off ({error})") from error


def _read(
    stream: BinaryIO, name: str, stem: str, kind: FileFormat, options: FileOptions
) -> Iterator[Entry]:
    if kind == "mbox":
        return read_mbox(stream, name, spam_or_ham(stem))
    if kind == "jsonl":
        return read_json_lines(read_lines(stream, name, options.encoding), name, options)
    if kind in ("csv", "tsv"):
        return read_table(read_lines(stream, name, options.encoding), name, options)
    data = stream.read(MAX_DOCUMENT_BYTES + 1)
    if kind == "html" and len(data) <= MAX_DOCUMENT_BYTES:
        data = _as_mail(data, name, options)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise too_large(name)
    if kind == "text":
        document = Document(text=decode(data, name, options.encoding), id=name)
    else:
        document = Document(raw=data.removeprefix(BYTE_ORDER_MARK.encode()), id=name)
    return iter([Entry(document, name)])


def _as_mail(page: bytes, name: str, options: FileOptions) -> bytes:
    if declared := _HTML_CHARSET.search(page, 0, 1024):
        charset = declared[1]
    else:
        charset, page = b"utf-8", decode(page, name, options.encoding).encode()
    return b"Content-Type: text/html; charset=%s\n\n%s" % (charset, page)
