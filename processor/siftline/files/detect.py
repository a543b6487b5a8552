"""Tells a file's format from its name or, failing that, from its first bytes."""

import os
import re
from codecs import BOM_UTF8

from siftline.config import Config
from siftline.config.files import FileFormat
from siftline.files.rows import FASTTEXT_LABEL
from siftline.files.tables import looks_like_table
from siftline.files.text import first_lines

# Not every writer escapes "From " in a body, so a line must look like an envelope to start a
# mail: it has a date, or it has nothing but a sender and a header follows.
ENVELOPE = re.compile(
    rb"From (?:(?:.{0,300}? )?(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:\w{3} +\d\d?|\d\d? \w{3} \d+)"
    rb" +\d\d?:\d\d.{0,80}\n|(?:[^\s@]{1,200}+@.{1,300}+|\S{0,200}+[ \r]{0,9}+)\n"
    rb"(?=[\w-]{1,80}+:(?!//)))"
)
_BY_SUFFIX: dict[str, FileFormat] = {
    "eml": "eml",
    "emlx": "emlx",
    "mbox": "mbox",
    "mbx": "mbox",
    "html": "html",
    "htm": "html",
    "pdf": "pdf",
    "docx": "docx",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
    "csv": "csv",
    "tsv": "tsv",
    "tab": "tsv",
    "parquet": "parquet",
    "xlsx": "xlsx",
}
PDF, ZIP = b"%PDF-", b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_OUTLOOK_STREAM = "__substg1.0_".encode("utf-16-le")

_COMPRESSED_SUFFIX = re.compile(r"\.(?:gz|bz2|xz|zst)$")
_HEADER_LINES = rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)*?"
_DELIVERED_MAIL = re.compile(_HEADER_LINES + rb"(?i:received|return-path|message-id|mime-version):")
_MAIL = re.compile(_HEADER_LINES + rb"(?i:from|to|subject|date|content-type|received|return-path):")
_APPLE_MAIL = re.compile(rb"\d{1,10} *\n" + _MAIL.pattern)
# After a comment or a code fence too, so that the reader names the stray line.
_JSON = re.compile(r'(?:(?:#|//|```).*\n)?\s*(?:\[\s*)?\{\s*"')
_HTML = re.compile(r"\s*<(?:!doctype html|html)", re.IGNORECASE)
# A control character comes before any field of a header.
_NOISE = re.compile(rb"(?!From |[\w-]{1,80}:)[^\0-\x08\x0e-\x1a]{0,512}+[\0-\x08\x0e-\x1a]")

_DOVECOT_ENCRYPTED = b"CRYPTED\x03\x07"
_DOVECOT_DBOX = re.compile(rb"2 M1e C[0-9a-f]+\n")


def split_name(path: str) -> tuple[str, str]:
    """The stem and suffix of a file in lower case, as if it were not compressed."""
    name = _COMPRESSED_SUFFIX.sub("", path.rpartition(os.sep)[2].lower())
    stem, _, suffix = name.rpartition(".")
    return (stem, suffix) if stem else (name, "")


def why_unreadable(head: bytes, in_maildir: bool) -> str | None:
    """Why a file that may pass for a mail holds none that can be read."""
    if head.startswith(_DOVECOT_ENCRYPTED):
        return "it is encrypted by Dovecot; decrypt a copy with `doveadm fs get crypt`"
    if _DOVECOT_DBOX.match(head):
        return "it is in Dovecot's dbox format; make a Maildir with `doveadm backup maildir:DIR`"
    if in_maildir and (not head or _NOISE.match(head)):
        return "it is not a mail, but empty, damaged or encrypted"
    return None


def detect(suffix: str, head: bytes, config: Config) -> FileFormat | None:
    """The format of a file that starts with `head`, or None for binary data."""
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if head.startswith(PDF):
        return "pdf"
    if head.startswith(ZIP):
        return "docx" if not suffix and b"word/" in head and b"[Content_Types]" in head else None
    if head.startswith(_COMPOUND_FILE):
        return "msg" if suffix == "msg" or _OUTLOOK_STREAM in head else None
    # Corpora keep mail and tables in .txt files, but there only the clearest signs count.
    plain = suffix == "txt"
    mail = head.removeprefix(BOM_UTF8).lstrip()
    if ENVELOPE.match(mail) or not (head or plain):
        return "mbox"
    if (_DELIVERED_MAIL if plain else _MAIL).match(mail):
        return "eml"
    if not plain and _APPLE_MAIL.match(head):
        return "emlx"
    text = first_lines(head, config.files.encoding)
    if text.lstrip().startswith(FASTTEXT_LABEL):
        return "fasttext"
    if not plain and _JSON.match(text):
        return "jsonl"
    if not plain and _HTML.match(text):
        return "html"
    if looks_like_table(text, config):
        return "csv"
    if "\0" in text:
        return None
    return "csv" if config.files.columns else "text"
