"""Turns text in a declared charset into UTF-8."""

import codecs
import re
from encodings import normalize_encoding
from encodings.aliases import aliases
from functools import lru_cache

import webencodings

from siftline_plugins.mail.transfer import decode_word

LOST = "\ufffd".encode()

# Mail readers know the 7-bit charsets that browsers refuse, and browsers read GBK and
# ISO-2022-JP more widely than Python's codecs of those names.
_CODECS = {
    "gbk": "gb18030",
    "iso-2022-jp": "iso2022_jp_ext",
    "x-user-defined": "cp1252",
}
_NOT_ASCII = ("utf-7", "utf-16", "utf-32", "iso2022", "hz")
_PYTHON_CHARSETS = {name for name in aliases.values() if not name.endswith(("_codec", "_13"))}

_WORD = re.compile(
    rb"=\?([\w.:*-]{1,40})\?([bq])\?([^?\n]*+(?:\?(?!=)[^?\n]*+){0,3}+)\?=", re.IGNORECASE
)
_WORDS = re.compile(rb"%s(?:[ \t]*%s)*" % (_WORD.pattern, _WORD.pattern), re.IGNORECASE)


@lru_cache(256)
def find_charset(label: str) -> webencodings.Encoding | None:
    """The encoding that a label stands for, as browsers map it, or else as Python does."""
    known = webencodings.lookup(label) or webencodings.lookup(label.replace("_", "-"))
    if known and known.name != "replacement":
        name = _CODECS.get(known.name, known.codec_info.name)
    else:
        name = normalize_encoding(label.lower())
        name = aliases.get(name, name)
        if name not in _PYTHON_CHARSETS:
            return None
    try:
        codec = codecs.lookup(name)
    except LookupError:  # one that exists only on Windows
        return None
    return webencodings.Encoding(codec.name, codec)


def to_utf8(data: bytes, charset: webencodings.Encoding) -> bytes:
    """Bytes that the charset lacks become LOST, except in a character that the end cuts off."""
    if data.isascii() and not charset.name.startswith(_NOT_ASCII):
        return data
    text: str = webencodings.decode(data, charset)[0]
    return text.removesuffix("\ufffd").encode(errors="replace")


def decode_words(value: bytes, charset: webencodings.Encoding, raw: bool = False) -> bytes:
    """Decode the RFC 2047 words in unfolded header text.

    What lies between them is read in `charset`, or is left as it is if `raw`.
    """
    pieces, done = [], 0
    for run in _WORDS.finditer(value) if b"=?" in value else ():
        pieces += [value[done : run.start()], _decode_run(run[0], charset)]
        done = run.end()
    pieces.append(value[done:])
    if not raw:
        pieces[::2] = [to_utf8(piece, charset) for piece in pieces[::2]]
    return b"".join(pieces)


def _decode_run(run: bytes, default: webencodings.Encoding) -> bytes:
    """Neighbours in one charset are decoded together, since a character may span two words."""
    groups: list[tuple[webencodings.Encoding, bytearray]] = []
    for label, encoding, payload in _WORD.findall(run):
        charset = find_charset(label.partition(b"*")[0].decode()) or default
        if not groups or groups[-1][0].name != charset.name or charset.name == "utf-7":
            groups.append((charset, bytearray()))
        groups[-1][1].extend(decode_word(payload, encoding))
    text = b"".join(to_utf8(bytes(data), charset) for charset, data in groups)
    return text.replace(b"\n", b" ").replace(b"\r", b" ")
