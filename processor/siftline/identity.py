"""A document's identity: a digest of the content that delivery does not change.

Journals keep identities for good, so a change here makes labelled mail look new.
"""

import hashlib
import re
from email.errors import HeaderParseError
from email.header import decode_header

from siftline.documents import Document

_VERDICT = r"""
    (?:(?:possibl[ey]|probabl[ey]|suspected|likely|potential|maybe|marked\ as)[ _-])?
    (?:spam|junk|bulk|phish(?:ing)?|virus|infected|suspicious|unsure|external)
    (?:[ _-](?:e?mail|message|suspected|detected|high|medium|low|score))?
    (?:[ :=?!(]{0,3}[-+]?\d[\d./]{0,12}[%)]?)?[?!:]{0,3}
"""
_FILTER_TAGS = re.compile(
    rf"""
    (?: [\[{{(<][* ]{{0,9}} {_VERDICT} [* ]{{0,9}}[]}})>]:?
      | [*+#]{{1,9}}\ ? {_VERDICT} \ ?[*+#]{{1,9}}
      | ^\ ?(?:(?:possible|probable|suspected)\ )?(?:spam|junk):(?!\S)
    )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_TAG_HINT = re.compile("spam|junk|bulk|phish|virus|infected|suspicious|unsure|external")

_HEADER_END = re.compile(rb"\n\r?\n")
# The fields that only the sender writes, and stray lines, which may be all the text there is.
_AUTHORED = re.compile(
    rb"""\n(?:
        (from|to|cc|date|subject|message-id|reply-to|in-reply-to|content-type|x-mailer|list-id)
        [ \t]*: | (?![!-9;-~]++[ \t]*+:|[ \t]|>?From[ ])
    )(.*+(?:\n[ \t].*+)*+)""",
    re.IGNORECASE | re.VERBOSE,
)
_MBOX_QUOTE = re.compile(rb"^>+(?=From )", re.MULTILINE)
_MAX_FIELDS_BYTES = 2**20
_MAX_SUBJECT_BYTES = 4096


def strip_filter_tags(subject: str) -> str:
    """The subject without the marks that spam filters put into it."""
    if _TAG_HINT.search(subject.lower()):
        subject = _FILTER_TAGS.sub("", _FILTER_TAGS.sub("", subject))
    return subject.strip()


def identity(document: Document) -> bytes:
    """16 bytes that are equal for a mail as it was scanned and as it comes back from a folder."""
    if document.raw is None:
        digest = hashlib.sha256(b"text\n")
        body = (document.text or "").encode(errors="surrogatepass")
    else:
        raw = b"\n" + document.raw
        gap = _HEADER_END.search(raw, 0, _MAX_FIELDS_BYTES)
        end, start = gap.span() if gap else (_MAX_FIELDS_BYTES,) * 2
        fields, body = _authored_fields(raw, end), raw[start:]
        digest = hashlib.sha256(b"mail\n%s\n\n" % fields)
        if not fields and not body:
            body = raw
    if b"\r" in body:
        body = body.replace(b"\r\n", b"\n")
    if b">From " in body:
        body = _MBOX_QUOTE.sub(b"", body)
    digest.update(body.rstrip())
    return digest.digest()[:16]


def _authored_fields(raw: bytes, end: int) -> bytes:
    """Without regard to their order, folding and the case of their names."""
    lines = []
    for name, value in _AUTHORED.findall(raw, 0, end):
        name = name.lower()
        if name == b"subject":
            value = _subject(value)
        if value := value.translate(None, b" \t\r\n"):
            lines.append(name + b":" + value)
    return b"\n".join(sorted(lines))


def _subject(value: bytes) -> bytes:
    """A filter that tags a subject may also encode it anew."""
    subject = " ".join(value[:_MAX_SUBJECT_BYTES].decode(errors="surrogateescape").split())
    if "=?" in subject and subject.isascii():
        try:
            subject = "".join(
                word if isinstance(word, str) else word.decode(charset or "ascii")
                for word, charset in decode_header(subject)
            )
        except (HeaderParseError, LookupError, ValueError):
            pass  # it counts as it was written
    return strip_filter_tags(subject).encode(errors="surrogatepass")
