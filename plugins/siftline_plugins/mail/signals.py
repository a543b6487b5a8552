"""Short lines about attachments and decoys."""

import re

import webencodings

from siftline_plugins.mail.charsets import decode_words
from siftline_plugins.mail.description import Description

_LONG_WORD = re.compile(rb"(?<!\S)(?:[a-z]{5,12}(?=[\s,])|[\xc2-\xf4][\x80-\xf4]{5})")
_DECOY_SAMPLE = 12


def file_line(file: Description, charset: webencodings.Encoding) -> bytes:
    """An attachment's type, extension and name."""
    name = b" ".join(decode_words(file.name, charset, raw=True).split())[-200:]
    extension = name.rpartition(b".")[2].lower() if b"." in name else b"none"
    return b"attachment %s\nextension %s\nfile %s" % (file.kind, extension, name)


def is_decoy(plain: bytes, shown: bytes) -> bool:
    """Whether most of the first long words of a plain alternative are missing from the HTML."""
    words = _LONG_WORD.findall(plain, 0, 400)[:_DECOY_SAMPLE]
    return len(words) >= 3 and 3 * sum(word in shown for word in words) < len(words)
