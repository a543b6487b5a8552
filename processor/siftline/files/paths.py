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
    r"|thumbs\.db|desktop\.ini|__macosx",
    re.IGNORECASE | re.DOTALL,
)
MAX_DEPTH = 100

Found = tuple[str, FileFormat | None, str | None]
"""A file's path, its format if its folder decides that, and its folder's label."""


def read_paths(paths: Iterable[str | Path], config: Config) -> Iterator[Entry]:
    """Every document in these files and folders, in a stable order; "-" is standard input.

    Holds one document at a time. Raises InputError, naming the file and line; a path that does
    not exist is refused before anything is read.
    """
    named, options = [Path(path) for path in paths], config.files
    if named.count(Path(STANDARD_INPUT)) > 1:
        raise InputError("standard input can be read only once")
    try:
        for path in named:
            if str(path) != STANDARD_INPUT:
                path.stat()
        for path in named:
            if str(path) == STANDARD_INPUT or not path.is_dir():
                yield from read_file(str(path), options.format, options, named=True)
                continue
            own_label = spam_or_ham(path.resolve().name)
            for file, kind, label in _walk(path, None, ()):
                for entry in read_file(file, kind or options.format, options, named=False):
                    entry.label = entry.label or label or own_label
                    yield entry
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error


def _walk(folder: Path, label: str | None, above: tuple[Path, ...]) -> Iterator[Found]:
    real = folder.resolve()
    if real in above:
        return  # a link back to a folder that is being read
    if len(above) > MAX_DEPTH:
        raise InputError(f"{folder}: folders are nested over {MAX_DEPTH} deep")
    above += (real,)
    children = _children(folder)
    if _is_maildir(folder):
        mails = [mail for part in ("cur", "new") for mail in _children(folder / part)]
        # A mail's name starts with the time of its delivery.
        for mail in sorted(mails, key=attrgetter("name")):
            if not mail.name.startswith(".") and mail.is_file():
                yield mail.path, "eml", label
        # Sent, Trash and the like are not classes, so only spam and ham are labels here.
        for child in children:
            if _is_maildir(Path(child)):
                yield from _walk(Path(child), spam_or_ham(child.name) or label, above)
        return
    for child in children:
        if _NOT_DOCUMENTS.fullmatch(child.name):
            continue
        if child.is_dir():
            yield from _walk(Path(child), _label(child, label), above)
        elif child.is_file():
            yield child.path, None, label


def _children(folder: Path) -> list[os.DirEntry[str]]:
    return sorted(os.scandir(folder), key=attrgetter("name")) if folder.is_dir() else []


def _is_maildir(folder: Path) -> bool:
    # Archives and version control drop the empty ones of the three.
    return (folder / "cur").is_dir() or all((folder / part).is_dir() for part in ("new", "tmp"))


def _label(folder: os.DirEntry[str], outer: str | None) -> str | None:
    label = folder_label(folder.name, outer)
    try:
        return label and canonical_label(label)
    except InputError as error:
        raise InputError(f"{folder.path}: the folder's name is its label, but {error}") from error
