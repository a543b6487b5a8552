"""Reads the paths that a user names."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from siftline.config import Config
from siftline.contract.values import field_name, labels_in
from siftline.documents import canonical_user
from siftline.documents.labels import canonical_label, canonical_labels
from siftline.errors import InputError
from siftline.files.entry import Entry, UnreadableError
from siftline.files.file import read_file
from siftline.files.folders import Place, own_label, walk
from siftline.files.labels import combined_role, label_of_role
from siftline.files.marks import MaildirFlags
from siftline.files.skipped import Skipped
from siftline.files.streams import STANDARD_INPUT

_DELETED = "deleted, or in the trash"
_MARKED_AS_SPAM = "marked as spam, and so not taken for ham"

log = logging.getLogger(__name__)


def read_paths(
    paths: Iterable[str | Path],
    config: Config,
    label: str | None = None,
    *,
    user: str | None = None,
    deleted: bool = False,
    on_stall: Callable[[], None] | None = None,
) -> Iterator[Entry]:
    """Every document in these files and folders, in a stable order; "-" is standard input.

    Holds one document at a time. Raises InputError, naming the file and line; a path that does
    not exist is refused before anything is read. What it leaves out, it logs as warnings.

    `label` and `user` overrule the documents' own. But a sub-folder that says the opposite of
    `label` is refused, and mail that is marked as spam is not given out as ham. Deleted mail is
    left out unless `deleted` is true. `on_stall` is called while a pipe is slow.
    """
    if label is not None and config.multilabel:
        label = canonical_labels([name for name in labels_in(label) or () if name.strip()])
    elif label is not None:
        label = canonical_label(label)
    user = None if user is None else canonical_user(user)
    named, skipped = [Path(path) for path in paths], Skipped()
    unseen = set(map(field_name, config.records.metadata)) - {"metadata"}
    has_rows = False
    if named.count(Path(STANDARD_INPUT)) > 1:
        raise InputError("standard input can be read only once")
    try:
        for path in named:
            if str(path) != STANDARD_INPUT:
                path.stat()
        for path in named:
            for entry in _entries(path, config, label, skipped, on_stall):
                if entry.role == "trash" and not deleted:
                    skipped.add(_DELETED)
                elif entry.role == "spam" and label == "ham":
                    skipped.add(_MARKED_AS_SPAM)
                else:
                    entry.label = label or entry.label
                    if unseen and entry.is_row:
                        has_rows, unseen = True, _absent(unseen, entry.document.metadata or {})
                    if user:
                        entry.document = replace(entry.document, user=user)
                    yield entry
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error
    skipped.report()
    for field in sorted(unseen) if has_rows else ():
        log.warning("records.metadata names %r, but no row has a value for it", field)


def file_sizes(paths: Iterable[Path]) -> Iterator[int]:
    """A hint of how much there is to read. It ends at a fault, which `read_paths` reports."""
    with suppress(OSError, InputError):
        for path in paths:
            files = (file for file, _ in walk(path, Place())) if path.is_dir() else [str(path)]
            yield from (Path(file).stat().st_size for file in files)


def _absent(fields: set[str], metadata: Iterable[str]) -> set[str]:
    """The fields that gave none of these names, alone or as an object."""
    return {each for each in fields if not any(f"{x}.".startswith(f"{each}.") for x in metadata)}


def _entries(
    path: Path,
    config: Config,
    label: str | None,
    skipped: Skipped,
    on_stall: Callable[[], None] | None,
) -> Iterator[Entry]:
    flags = MaildirFlags()
    if str(path) == STANDARD_INPUT or not path.is_dir():
        for entry in read_file(str(path), config, named=True, on_stall=on_stall):
            yield _placed(entry, str(path), Place(), flags)
        return
    fallback = own_label(path)
    for file, place in walk(path, Place()):
        if {label, place.label} == {"spam", "ham"} and place.role != "trash":
            raise InputError(
                f"{file} lies in a sub-folder of {place.label}, so it is not taken for "
                f"{label}; name only the folders that --label is meant for, or use --mailboxes"
            )
        try:
            for entry in read_file(file, config, place.in_maildir):
                yield _placed(entry, file, place, flags, fallback)
        except UnreadableError as error:
            skipped.unreadable(error)


def _placed(
    entry: Entry, file: str, place: Place, flags: MaildirFlags, fallback: str | None = None
) -> Entry:
    """The entry, with the role and label that its own marks and its folders give it."""
    marked = entry.role or flags.role(file)
    entry.role = combined_role(marked, place.role)
    if marked == "spam":
        entry.label = "spam"
    else:
        entry.label = entry.label or place.label or fallback or label_of_role(marked)
    return entry
