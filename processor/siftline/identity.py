"""A document's identity: a digest of the content that delivery does not change."""

import hashlib
import re

from siftline.documents import Document

_FILTER_TAGS = re.compile(r"^(?:\s*(?:\*+|\[)\s*spam\s*(?:\*+|\]))+\s*", re.IGNORECASE)


def strip_filter_tags(subject: str) -> str:
    """The subject without the marks that spam filters put into it."""
    return _FILTER_TAGS.sub("", subject)


def identity(document: Document) -> bytes:
    """16 bytes that are equal for a mail as it was scanned and as it comes back from a folder."""
    content = document.raw or (document.text or "").encode(errors="replace")
    return hashlib.sha256(content).digest()[:16]
