"""Walks the paths that a user names."""

import os
import re
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path

from siftline.config import Config
from siftline.config.files import FileFormat
from siftline.errors import InputError
from siftline.files.entry import Entry
from siftline.files.file import STANDARD_INPUT, read_file
from siftline.files.labels import folder_label, spam_or_ham
from siftline.journal.records import canonical_label

# What mail servers, mail programs, desktops and the SpamAssassin corpus keep beside the mail.
_NOT_DOCUMENTS = re.compile(
    r"\..*|dovecot[.-].*|cyrus\..*|courierimap.*|.*\.msf|table_of_contents|cmds"
    r"|maildirfolder|maildirsize|thumbs\.db|desktop\.ini|__macosx",
    re.IGNORECASE | re.DOTALL,
)
MAX_DEPTH = 100

Found = tuple[str, FileFormat | None, str | None]
"""A file's path, its format if its folder decides that, and its folder's label."""


def read_paths(
    paths: Iterable[str | Path], config: Config, label: str | None = None
) -> Iterator[Entry]:
    """Every document in these files and folders, in a stable order; "-" is standard input.

    Holds one document at a time. Raises InputError, naming the file and line; a path that does
    not exist is refused before anything is read. `label` overrules the documents' own, but is
    refused where a sub-folder says the opposite, such as the Junk folder of a Maildir of ham.
    """
    label = None if label is None else canonical_label(label)
    named, options = [Path(path) for path in paths], config.files
    if named.count(Path(STANDARD_INPUT)) > 1:
        raise InputError("standard input can be read only once")
    try:
        for path in named:
            if str(path) != STANDARD_INPUT:
                path.stat()
        for path in named:
            if str(path) == STANDARD_INPUT or not path.is_dir():
                for entry in read_file(str(path), options.format, options, named=True):
                    entry.label = label or entry.label
                    yield entry
                continue
            own_label = spam_or_ham(path.resolve().name)
            for file, kind, folders_label in _walk(path, None, ()):
                if {label, folders_label} == {"spam", "ham"}:
                    raise InputError(
                        f"{file} lies in a sub-folder of {folders_label}, so it is not taken for "
                        f"{label}; name only the folders that --label is meant for"
                    )
                for entry in read_file(file, kind or options.format, options, named=False):
                    entry.label = label or entry.label or folders_label or own_label
                    yield entry
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error


def _walk(
    folder: Path, label: str | None, above: tuple[Path, ...], in_maildir: bool = False
) -> Iterator[Found]:
    real = folder.resolve()
    if real in above:
        return  # a link back to a folder that is being read
    if len(above) > MAX_DEPTH:
        raise InputError(f"{folder}: folders are nested over {MAX_DEPTH} deep")
    above += (real,)
    children = sorted(os.scandir(folder), key=attrgetter("name"))
    if parts := _maildir_parts(children):
        in_maildir = True
        mails = [mail for part in parts if part.name != "tmp" for mail in os.scandir(part)]
        # A mail's name starts with the time of its delivery.
        for mail in sorted(mails, key=attrgetter("name")):
            if not mail.name.startswith(".") and mail.is_file():
                yield mail.path, "eml", label
    for child in children:
        if in_maildir:
            # Sent, Trash and the like are not classes, so only spam and ham are labels here.
            if child.is_dir() and child not in parts:
                yield from _walk(Path(child), spam_or_ham(child.name) or label, above, True)
        elif _NOT_DOCUMENTS.fullmatch(child.name):
            continue
        elif child.is_dir():
            yield from _walk(Path(child), _label(child, label), above)
        elif child.is_file():
            yield child.path, None, label


def _maildir_parts(children: list[os.DirEntry[str]]) -> list[os.DirEntry[str]]:
    """A Maildir's cur, new and tmp, of which archives drop the empty ones. Else nothing."""
    parts = [child for child in children if child.name in ("cur", "new", "tmp") and child.is_dir()]
    if len(parts) == 1:  # beside other things it may be a topic, or a folder like any other
        others = {child.name for child in children} - {parts[0].name, "subscriptions"}
        return parts if all(map(_NOT_DOCUMENTS.fullmatch, others)) else []
    return parts


def _label(folder: os.DirEntry[str], outer: str | None) -> str | None:
    label = folder_label(folder.name, outer)
    try:
        return label and canonical_label(label)
    except InputError as error:
        raise InputError(f"{folder.path}: the folder's name is its label, but {error}") from error
