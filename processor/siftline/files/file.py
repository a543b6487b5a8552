"""Opens one file and hands it to the reader for its format."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from typing import BinaryIO

from siftline.config import Config
from siftline.config.files import FileFormat
from siftline.contract.html_charset import declared_charset
from siftline.documents import MAX_DOCUMENT_BYTES, Document
from siftline.errors import InputError
from siftline.files.detect import PDF, ZIP, detect, split_name, why_unreadable
from siftline.files.entry import Entry, UnreadableError, too_large
from siftline.files.labels import combined_role, label_of_role, mailbox_role
from siftline.files.marks import apple_role
from siftline.files.rows import read_fasttext, read_json
from siftline.files.streams import COMPRESSED, HEAD_BYTES, STANDARD_INPUT, open_stream
from siftline.files.tables import read_table
from siftline.files.text import declared_encoding, decode, first_lines, read_lines

HTML_HEADER = b"Content-Type: text/html; charset="
_PROPERTY_LIST = (b"<?xml", b"<plist", b"bplist")
_IN_LINES = ("jsonl", "csv", "tsv", "fasttext")


def read_file(
    path: str,
    config: Config,
    in_maildir: bool = False,
    named: bool = False,
    on_stall: Callable[[], None] | None = None,
) -> Iterator[Entry]:
    """The entries of a file, deleted mail included. Raises InputError, naming the file.

    The name of an mbox gives its mails their role, unless the user has `named` the file.
    """
    name = "stdin" if path == STANDARD_INPUT else path.encode(errors="backslashreplace").decode()
    stem, suffix = ("", "") if in_maildir else split_name(name)
    given = "eml" if in_maildir else config.files.format

    def format_of(head: bytes) -> FileFormat | None:
        return detect(suffix, head, config) if given == "auto" else given

    def is_enough(head: bytes) -> bool:
        return head.endswith(b"\n") and format_of(head) in _IN_LINES

    try:
        if in_maildir and (mail := _small_mail(path)):
            yield Entry(Document(raw=mail, id=name), name)
            return
        with open_stream(path, is_enough, on_stall) as (head, stream):
            if reason := why_unreadable(head, in_maildir):
                raise UnreadableError(name, reason)
            kind = format_of(head)
            if kind is None:
                raise UnreadableError(
                    name,
                    f"this is not mail, or text in {config.files.encoding}; unpack an archive, "
                    "or name the encoding by --set files.encoding=NAME",
                )
            if kind == "mbox":
                from siftline.files.mbox import read_mbox  # loads numba, which takes a while

                role = mailbox_role(stem)
                for entry in read_mbox(stream, name):
                    entry.label = label_of_role(role)
                    if not named:
                        entry.role = combined_role(entry.role, role)
                    yield entry
            else:
                yield from _read(stream, head, name, kind, config)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error


def _small_mail(path: str) -> bytes | None:
    """The short way for most of a Maildir: file objects would cost more than the reading."""
    file = os.open(path, os.O_RDONLY)
    try:
        data = os.read(file, HEAD_BYTES)
        unusual = data.startswith(COMPRESSED) or why_unreadable(data, in_maildir=True)
        return None if unusual or os.read(file, 1) else data
    finally:
        os.close(file)


def _read(
    stream: BinaryIO, head: bytes, name: str, kind: FileFormat, config: Config
) -> Iterator[Entry]:
    encoding = declared_encoding(head) or config.files.encoding
    if kind == "jsonl":
        return read_json(stream, name, config, encoding, first_lines(head, encoding))
    if kind == "fasttext":
        return read_fasttext(read_lines(stream, name, encoding), name, config)
    if kind in ("csv", "tsv"):
        sample = first_lines(head, encoding)
        return read_table(read_lines(stream, name, encoding), name, config, sample, kind == "tsv")
    if kind in ("parquet", "xlsx"):
        from siftline.files.binary_tables import read_parquet, read_workbook

        return (read_parquet if kind == "parquet" else read_workbook)(stream, name, config)
    data = stream.read(MAX_DOCUMENT_BYTES + 1)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise too_large(name)
    if kind == "text":
        return iter([Entry(Document(text=decode(data, name, encoding), id=name), name)])
    role = None
    if kind == "emlx":
        data, properties = _split_emlx(data, name)
        role = apple_role(properties)
    elif len(data := _as_raw(data, name, kind, encoding)) > MAX_DOCUMENT_BYTES:
        raise too_large(name)
    return iter([Entry(Document(raw=data, id=name), name, role=role)])


def _as_raw(data: bytes, name: str, kind: FileFormat, encoding: str) -> bytes:
    """A file's bytes as the stages take them: a mail, or a PDF or Word file as it is."""
    if kind == "msg":
        from siftline.files.outlook import outlook_mail

        return outlook_mail(data, name)
    if kind == "pdf":
        if (start := data.find(PDF, 0, 1024)) < 0:
            raise UnreadableError(name, "it is not a PDF file")
        return data[start:]
    if kind == "docx":
        if not data.startswith(ZIP):
            raise UnreadableError(name, "it is not a Word file, or is protected by a password")
        return data
    marked = declared_encoding(data)
    if kind == "html":
        if marked or not (charset := declared_charset(data)):
            charset, data = "utf-8", decode(data, name, encoding).encode()
        return b"%s%s\n\n%s" % (HTML_HEADER, charset.encode(), data)
    if marked and marked != "utf-8":
        return decode(data, name, marked).encode()
    return data.removeprefix(BOM_UTF8)


def _split_emlx(data: bytes, name: str) -> tuple[bytes, bytes]:
    """Apple Mail writes a line with the mail's length, the mail, and then a property list."""
    line, _, rest = data.partition(b"\n")
    end = int(line) if line.strip().isdigit() and len(line) < 20 else -1
    if 0 <= end < len(rest) and not rest[end:].lstrip().startswith(_PROPERTY_LIST):
        # The length no longer holds if a copy has changed the line ends.
        end = rest.find(b"<?xml", end) if rest[end:].strip() else end
    if not 0 <= end <= len(rest):
        raise UnreadableError(name, "it is not an Apple Mail file, or is cut off")
    return rest[:end], rest[end:]
