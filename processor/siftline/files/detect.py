"""Tells a file's format from its name or, failing that, from its first lines."""

import os
import re

from siftline.config.files import FileFormat, FileOptions
from siftline.files.mbox import ENVELOPE
from siftline.files.records import RAW_FIELD, Fields
from siftline.files.tables import find_header
from siftline.files.text import BYTE_ORDER_MARK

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
_HEADER_LINES = rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)*?"
_DELIVERED_MAIL = re.compile(_HEADER_LINES + rb"(?i:received|return-path|message-id|mime-version):")
_MAIL = re.compile(_HEADER_LINES + rb"(?i:from|to|subject|date|content-type|received|return-path):")
# After a comment or a code fence too, so that the reader names the stray line.
_JSON = re.compile(r'(?:(?:#|//|```).*\n)?\s*(?:\[\s*)?\{\s*"')
_HTML = re.compile(r"\s*<(?:!doctype html|html)", re.IGNORECASE)


def split_name(path: str) -> tuple[str, str]:
    """The stem and suffix of a file in lower case, as if it were not compressed."""
    name = _COMPRESSED_SUFFIX.sub("", path.rpartition(os.sep)[2].lower())
    stem, _, suffix = name.rpartition(".")
    return (stem, suffix) if stem else (name, "")


def detect(suffix: str, head: bytes, options: FileOptions) -> FileFormat | None:
    """The format of a file that starts with `head`, or None for binary data."""
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    # Corpora keep mail and tables in .txt files, but there only the clearest signs count.
    plain = suffix == "txt"
    mail = head.removeprefix(BYTE_ORDER_MARK.encode()).lstrip()
    if ENVELOPE.match(mail) or not (head or plain):
        return "mbox"
    if (_DELIVERED_MAIL if plain else _MAIL).match(mail):
        return "eml"
    text = head[:4096].decode(options.encoding, "replace").removeprefix(BYTE_ORDER_MARK)
    if not plain and _JSON.match(text):
        return "jsonl"
    if not plain and _HTML.match(text):
        return "html"
    if _is_table(text, options):
        return "csv"
    if "\0" in text:
        return None
    return "csv" if options.columns else "text"


def _is_table(text: str, options: FileOptions) -> bool:
    """Prose can have one of the columns' names between commas, but hardly two."""
    fields = Fields(options)
    known = {fields.text, fields.label, fields.id, RAW_FIELD}
    header = find_header(text.splitlines(), known)
    return header is not None and len(known.intersection(header[2])) > 1
