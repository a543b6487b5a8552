"""The labels that the names of folders and mailboxes stand for."""

import re

_SPAM_OR_HAM = re.compile(
    r"(?:inbox\.)?(?:(?P<spam>spam|junk(?: e-?mail)?)"
    r"|(?P<ham>(?:easy|hard)[ _-]ham|ham|no[nt]?[ _-]?spam))(?:[ _-]?\d+)?"
)
_SPLITS = {"train", "training", "test", "testing", "dev", "valid", "validation"}


def spam_or_ham(name: str) -> str | None:
    """The label of a name such as `Junk`, `.INBOX.Spam`, `spam_2` or `easy_ham`."""
    match = _SPAM_OR_HAM.fullmatch(name.strip(". ").lower())
    return match.lastgroup if match else None


def folder_label(name: str, outer: str | None) -> str | None:
    """The label, not yet canonical, of a sub-folder inside one that is labelled `outer`."""
    return spam_or_ham(name) or outer or (None if name.lower() in _SPLITS else name)
