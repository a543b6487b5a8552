"""Opens one file, tells its format, and hands it to the reader for that."""

import io
import logging
import lzma
import os
import re
import sys
from collections.abc import Iterator
from typing import Any, BinaryIO

from siftline.config.files import FileFormat, FileOptions
from siftline.documents import MAX_DOCUMENT_BYTES, Document
from siftline.errors import InputError
from siftline.files.entry import Entry, too_large
from siftline.files.labels import spam_or_ham
from siftline.files.mbox import ENVELOPE, read_mbox
from siftline.files.records import read_json_lines
from siftline.files.tables import find_header, read_table
from siftline.files.text import BYTE_ORDER_MARK, decode, read_lines

STANDARD_INPUT = "-"

_BY_SUFFIX: dict[str, FileFormat] = {
    "eml": "eml",
    "mbox": "mbox",
    "mbx": "mbox",
    "html": "html",
    "htm": "html",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
    "csv": "csv",
    "tsv": "tsv",
    "tab": "tsv",
}
_COMPRESSED_SUFFIX = re.compile(r"\.(?:gz|bz2|xz|zst)$")
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_HEAD = 2**16
_HEADER_LINES = rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)*?"
_DELIVERED_MAIL = re.compile(_HEADER_LINES + rb"(?i:received|return-path|message-id|mime-version):")
_MAIL = re.compile(_HEADER_LINES + rb"(?i:from|to|subject|date|content-type|received|return-path):")
_HTML = re.compile(r"\s*<(?:!doctype html|html)", re.IGNORECASE)
_HTML_CHARSET = re.compile(rb"<meta[^>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)

log = logging.getLogger(__name__)


def read_file(path: str, kind: FileFormat, options: FileOptions, named: bool) -> Iterator[Entry]:
    """The entries of a file. A binary one is refused if the user `named` it, else passed over."""
    name = "stdin" if path == STANDARD_INPUT else path.encode(errors="backslashreplace").decode()
    try:
        if kind == "eml" and not named and (mail := _small_mail(path)):
            yield Entry(Document(raw=mail, id=name), name)
            return
        with _open_binary(path) as source, _decompressed(source) as stream:
            plain_name = _COMPRESSED_SUFFIX.sub("", name.rpartition(os.sep)[2].lower())
            stem, _, suffix = plain_name.rpartition(".")
            if kind == "auto":
                kind = _BY_SUFFIX.get(suffix if stem else "") or _sniff(stream, suffix, options)
            if kind == "auto":
                problem = f"{name} is not mail or text in {options.encoding}; unpack archives first"
                if named:
                    raise InputError(problem)
                log.warning("skipped %r: it is not mail or text in %s", name, options.encoding)
            elif kind == "mbox":
                label = spam_or_ham(stem or suffix)
                for entry in read_mbox(stream, name):
                    entry.label = label
                    yield entry
            else:
                yield from _read(stream, name, kind, options)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
    except (EOFError, lzma.LZMAError) as error:
        raise InputError(f"{name}: the compressed data is damaged ({error})") from error
    except Exception as error:
        # Each of xopen's back ends has an error class of its own, with no common base.
        if not re.search("zlib|isal|zstd", repr(type(error)), re.IGNORECASE):
            raise
        raise InputError(f"{name}: the compressed data is damaged ({error})") from error


def _small_mail(path: str) -> bytes | None:
    """The short way for most of a Maildir: file objects would cost more than the reading."""
    file = os.open(path, os.O_RDONLY)
    try:
        data = os.read(file, _HEAD)
        return None if data.startswith(_COMPRESSED) or os.read(file, 1) else data
    finally:
        os.close(file)


def _open_binary(path: str) -> Any:
    return sys.stdin.buffer if path == STANDARD_INPUT else open(path, "rb")  # noqa: PTH123


def _decompressed(source: Any) -> "io.BufferedReader[Any]":
    # Over a buffered stream, `peek` waits for a whole buffer, even from a slow pipe.
    stream = io.BufferedReader(source, _HEAD)
    if not stream.peek().startswith(_COMPRESSED):
        return stream
    from xopen import xopen

    unpacked: Any = xopen(stream, "rb", threads=0)
    return io.BufferedReader(unpacked, _HEAD)


def _sniff(stream: "io.BufferedReader[Any]", suffix: str, options: FileOptions) -> FileFormat:
    """The format that the first lines show, or "auto" for binary data."""
    head = stream.peek()
    mail = head.removeprefix(BYTE_ORDER_MARK.encode()).lstrip()
    if ENVELOPE.match(mail) or (not head and suffix != "txt"):
        return "mbox"
    if (_DELIVERED_MAIL if suffix == "txt" else _MAIL).match(mail):
        return "eml"
    text = head.decode(options.encoding, "replace").removeprefix(BYTE_ORDER_MARK)
    if suffix != "txt":
        if "\0" in text:
            return "auto"
        if re.match(r'\s*(?:\[\s*)?\{\s*"', text):
            return "jsonl"
        if _HTML.match(text):
            return "html"
    header = find_header(text[:4096].splitlines(), options)
    if options.columns or (header and _is_table_header(header, options)):
        return "csv"
    return "text"


def _is_table_header(header: tuple[int, str, list[str]], options: FileOptions) -> bool:
    """Prose can have the word "text" between commas; a header has a label or an id as well."""
    return bool({options.label_column.lower(), options.id_column.lower()} & set(header[2]))


def _read(stream: BinaryIO, name: str, kind: FileFormat, options: FileOptions) -> Iterator[Entry]:
    if kind == "jsonl":
        return read_json_lines(read_lines(stream, name, options.encoding), name, options)
    if kind in ("csv", "tsv"):
        return read_table(read_lines(stream, name, options.encoding), name, options, kind == "tsv")
    data = stream.read(MAX_DOCUMENT_BYTES + 1)
    if kind == "html" and len(data) <= MAX_DOCUMENT_BYTES:
        data = _as_mail(data, name, options)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise too_large(name)
    if kind == "text":
        return iter([Entry(Document(text=decode(data, name, options.encoding), id=name), name)])
    mail = data.removeprefix(BYTE_ORDER_MARK.encode())
    return iter([Entry(Document(raw=mail, id=name), name)])


def _as_mail(page: bytes, name: str, options: FileOptions) -> bytes:
    if declared := _HTML_CHARSET.search(page, 0, 1024):
        charset = declared[1]
    else:
        charset, page = b"utf-8", decode(page, name, options.encoding).encode()
    return b"Content-Type: text/html; charset=%s\n\n%s" % (charset, page)
