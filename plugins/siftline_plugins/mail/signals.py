"""Short lines about links, attachments and decoys."""

import re
from urllib.parse import unquote_to_bytes

import webencodings

from siftline_plugins.mail.charsets import decode_words

_HOST = re.compile(rb"://(?:[^\s/\\?#<>\"']{0,200}@)?([\w%-][\w.%-]{0,252})")
_LONG_WORD = re.compile(rb"(?<!\S)(?:[a-z]{5,12}(?=[\s,])|[\xc2-\xf4][\x80-\xf4]{5})")
_DECOY_SAMPLE = 12


def link_lines(text: bytes) -> list[bytes]:
    """A line for each distinct host that is linked to."""
    lines = []
    for host in dict.fromkeys(_HOST.findall(text)):
        if b"%" in host:
            host = b"escaped " + b"".join(unquote_to_bytes(host).split())
        host = host.lower().rstrip(b".")
        lines.append(b"link numeric " + host if host[-1:].isdigit() else b"link " + host)
    return lines


def file_line(kind: bytes, name: bytes, charset: webencodings.Encoding) -> bytes:
    """An attachment's type, extension and name."""
    name = b" ".join(decode_words(name, charset, raw=True).split())[-200:]
    extension = name.rpartition(b".")[2].lower() if b"." in name else b"none"
    return b"attachment %s\nextension %s\nfile %s" % (kind, extension, name)


def is_decoy(plain: bytes, shown: bytes) -> bool:
    """Whether most of the first long words of a plain alternative are missing from the HTML."""
    words = _LONG_WORD.findall(plain, 0, 400)[:_DECOY_SAMPLE]
    return len(words) >= 3 and 3 * sum(word in shown for word in words) < len(words)
