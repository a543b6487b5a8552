"""Reads how mail programs mark a stored mail as deleted, as spam or as a draft."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from pathlib import Path
from string import ascii_lowercase

from siftline.files.labels import Role, mailbox_role

_MOZILLA_DELETED, _MOZILLA_DELETED_ON_SERVER = 0x8, 0x200000
_APPLE_DELETED, _APPLE_DRAFT, _APPLE_JUNK, _APPLE_NOT_JUNK = 1 << 1, 1 << 6, 1 << 24, 1 << 25
_JUNK_KEYWORDS = {"junk", "$junk"}
_NOT_JUNK_KEYWORDS = {"nonjunk", "notjunk", "$notjunk"}

MARKING_FIELDS = "x-mozilla-", "x-gmail-labels", "x-status", "x-keywords"
"""How the fields of _FIELD start."""
_FIELD = re.compile(
    rb"\n(X-(?:Mozilla-(?:Status2?|Keys)|Gmail-Labels|Status|Keywords)):(.*(?:\n[ \t].*)*+)"
)
_DELIVERY = re.compile(rb"\n(?:received|return-path|delivered-to):", re.IGNORECASE)
_MAILDIR_FLAGS = re.compile(r"[:;!]2,([A-Za-z]*)\Z")
_APPLE_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})</integer>")


def header_role(header: bytes) -> Role | None:
    """What the header of a mail in an mbox marks it as. `header` starts with a line break."""
    if not (found := list(_FIELD.finditer(header))):
        return None
    # Thunderbird and Gmail put their fields on top. Further down, the sender wrote them.
    delivery = _DELIVERY.search(header)
    top = delivery.start() if delivery else len(header)
    fields = {
        field[1].decode(): " ".join(field[2].decode(errors="replace").split())
        for field in reversed(found)
        if field.start() < top or field[1] in (b"X-Status", b"X-Keywords")
    }
    if (
        _bits(fields.get("X-Mozilla-Status")) & _MOZILLA_DELETED
        or _bits(fields.get("X-Mozilla-Status2")) & _MOZILLA_DELETED_ON_SERVER
        or re.fullmatch(r"[AFT]*D[AFT]*", fields.get("X-Status", ""))
    ):
        return "trash"
    if "X-Gmail-Labels" in fields:
        return _gmail_role(fields["X-Gmail-Labels"])
    keywords = f"{fields.get('X-Keywords', '')} {fields.get('X-Mozilla-Keys', '')}"
    return "spam" if _is_junk(keywords.lower().replace(",", " ").split()) else None


def apple_role(properties: bytes) -> Role | None:
    """What the property list at the end of an .emlx file marks its mail as."""
    flags = int(found[1]) if (found := _APPLE_FLAGS.search(properties)) else 0
    if flags & _APPLE_DELETED:
        return "trash"
    if flags & _APPLE_JUNK and not flags & _APPLE_NOT_JUNK:
        return "spam"
    return "drafts" if flags & _APPLE_DRAFT else None


class MaildirFlags:
    """Reads the flags at the end of a Maildir file's name."""

    def __init__(self) -> None:
        self._folder: str | None = None
        self._keywords: dict[str, str] = {}

    def role(self, path: str) -> Role | None:
        if not (found := _MAILDIR_FLAGS.search(path)):
            return None
        flags = found[1]
        if "T" in flags:
            return "trash"
        if flags != flags.upper():  # Dovecot's keywords are the small letters
            keywords = self._keywords_in(path.rpartition(os.sep)[0])
            if _is_junk([keywords.get(flag, "") for flag in flags]):
                return "spam"
        return "drafts" if "D" in flags else None

    def _keywords_in(self, folder: str) -> dict[str, str]:
        if folder != self._folder:
            listed = ""
            with suppress(FileNotFoundError):
                listed = Path(folder, "..", "dovecot-keywords").read_text("utf-8", "replace")
            names = dict(re.findall(r"(?m)^(\d+) (\S+)", listed.lower()))
            self._folder = folder
            self._keywords = {
                letter: names.get(str(number), "") for number, letter in enumerate(ascii_lowercase)
            }
        return self._keywords


def _gmail_role(labels: str) -> Role:
    with suppress(HeaderParseError, LookupError, ValueError):
        labels = str(make_header(decode_header(labels)))
    roles = {mailbox_role(label.strip('" ')) for label in labels.split(",")}
    by_weight: tuple[Role, ...] = ("trash", "spam")
    return next((role for role in by_weight if role in roles), "ham")


def _is_junk(keywords: Collection[str]) -> bool:
    return not _JUNK_KEYWORDS.isdisjoint(keywords) and _NOT_JUNK_KEYWORDS.isdisjoint(keywords)


def _bits(field: str | None) -> int:
    return int(field, 16) if field and re.fullmatch(r"[0-9a-fA-F]{1,8}", field) else 0
