"""Finds the mailboxes in a mail store, and tells from their paths whose they are."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from siftline.errors import InputError
from siftline.files.detect import ENVELOPE
from siftline.files.folders import Children, is_document, list_folder, maildir_parts
from siftline.files.labels import Role, mailbox_role, spam_or_ham

# Domains, hashed levels, the user and their folder of mail.
MAX_DEPTH = 8

_MAIL_FOLDER = re.compile(r"\.?maildir|mail|mailboxes|[sm]dbox", re.IGNORECASE)
_DOMAIN = re.compile(r"(?:[\w-]+\.)+(?:[a-z]{2,}|xn--[a-z0-9-]+)", re.IGNORECASE)
_INBOX = re.compile(r"\.?inbox(?:\.mbox)?", re.IGNORECASE)


class Mailbox(NamedTuple):
    """The top folder of a user's mail, or an mbox that is their inbox."""

    path: Path
    owner: str
    role: Role | None


def find_mailboxes(root: Path, on_error: Callable[[OSError], None]) -> list[Mailbox]:
    """In order of path. Raises InputError if there are none.

    `on_error` is told of each folder below `root` that cannot be listed.
    """
    try:
        paths = list(_find(root, list_folder(root), 0, on_error)) if root.is_dir() else []
        root.stat()
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error
    if not paths:
        raise InputError(
            f"{root}: --mailboxes found no Maildir and no folder of mbox files here; "
            "give it the folder that holds your users' mail"
        )
    # A link to a mailbox is an alias of its owner.
    by_target = {path.resolve(): path for path in sorted(paths, key=_is_direct)}
    return [_mailbox(path, root) for path in sorted(by_target.values())]


def _find(
    folder: Path, children: Children, depth: int, on_error: Callable[[OSError], None]
) -> Iterator[Path]:
    if _is_one_users(folder, children, depth):
        yield folder
        return
    inner = [child for child in children if child.is_dir()]
    # In a home folder only the folder of mail counts, but among users one may be named "mail".
    own = [child for child in inner if _MAIL_FOLDER.fullmatch(child.name)]
    if own and (
        not (depth or any("maildir" in child.name.lower() for child in own))
        or any(_is_maildir_owner(child) for child in inner if child not in own)
    ):
        own = []
    for child in own or inner:
        if depth < MAX_DEPTH and (own or not child.name.startswith(".")):
            try:
                yield from _find(Path(child), list_folder(Path(child)), depth + 1, on_error)
            except OSError as error:
                on_error(error)
    if not own and (not depth or (depth == 1 and _DOMAIN.fullmatch(folder.name))):
        for child in filter(is_document, children):
            try:
                if _is_mbox(child):
                    yield Path(child)
            except OSError as error:
                on_error(error)


def _is_one_users(folder: Path, children: Children, depth: int) -> bool:
    """Whether the things in a folder are one user's mail folders, and not users."""
    if any(part.name != "tmp" for part in maildir_parts(children)):
        return True
    if any(_INBOX.fullmatch(child.name) for child in children):
        return True
    name = folder.resolve().name
    roles = {mailbox_role(child.name) for child in children} - {None, "ham"}
    if depth and _MAIL_FOLDER.fullmatch(name):
        return bool(roles) or any(map(_is_mbox, filter(is_document, children)))
    # Sites have users named "spam" and "bin", but hardly "sent" or "drafts".
    return len(roles) > 1 and bool(roles & {"sent", "drafts"}) and not _DOMAIN.fullmatch(name)


def _is_maildir_owner(folder: os.DirEntry[str]) -> bool:
    return any(os.access(Path(folder, part), os.F_OK) for part in ("cur", "Maildir"))


def _is_mbox(file: os.DirEntry[str]) -> bool:
    with Path(file).open("rb") as stream:
        return bool(ENVELOPE.match(stream.read(1024)))


def _is_direct(path: Path) -> bool:
    return not any(step.is_symlink() for step in (path, *path.parents[:2]))


def _mailbox(path: Path, root: Path) -> Mailbox:
    """`example.com/alice/Maildir` belongs to alice@example.com."""
    names = list(Path(os.path.abspath(path)).parts)  # noqa: PTH100  (links keep their own names)
    top = len(names) - len(path.relative_to(root).parts) - 1
    role = None
    if names[-1].startswith(".") and not _MAIL_FOLDER.fullmatch(names[-1]):
        role = mailbox_role(names.pop())  # one folder of a Maildir++
    while len(names) > 2 and _MAIL_FOLDER.fullmatch(names[-1]):
        names.pop()
    owner = names.pop()
    # What is sent to spam@ is spam.
    role = role or spam_or_ham(owner.partition("@")[0])
    domains = [name for name in names[min(top, len(names) - 1) :] if _DOMAIN.fullmatch(name)]
    return Mailbox(path, f"{owner}@{domains[-1]}" if domains and "@" not in owner else owner, role)
