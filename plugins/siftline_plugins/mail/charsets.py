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
_QUESTION_MARK = ord("?")
_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")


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


def without_noise(data: bytes, text: bytes) -> bytes:
    """Where `text` lost much of `data`, its other non-ASCII characters are accidents too."""
    return _HIGH_BYTES.sub(LOST, data) if 5 * text.count(LOST) > len(data) else text


def decode_words(value: bytes, charset: webencodings.Encoding, raw: bool = False) -> bytes:
    """Decode the RFC 2047 words in unfolded header text.

    What lies between them is read in `charset`, or is left as it is if `raw`. Neighbours in one
    charset are decoded together, since a character may span two words.
    """
    if _QUESTION_MARK not in value:
        return value if raw else to_utf8(value, charset)
    pieces = _WORD.split(value)  # text, then label, encoding, payload and text for each word
    out, pending = [pieces[0] if raw else to_utf8(pieces[0], charset)], b""
    for at in range(1, len(pieces), 4):
        label, encoding, payload, after = pieces[at : at + 4]
        pending += decode_word(payload, encoding)
        declared = find_charset(label.partition(b"*")[0].decode()) or charset
        if at + 4 < len(pieces) and not after.strip(b" \t"):
            if pieces[at + 4].lower() == label.lower() and declared.name != "utf-7":
                continue
            after = b""
        out.append(to_utf8(pending, declared).translate(_ONE_LINE))
        out.append(after if raw or not after else to_utf8(after, charset))
        pending = b""
    return b"".join(out)
