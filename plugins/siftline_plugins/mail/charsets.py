"""Turns text in a declared charset into UTF-8."""

import codecs
import re
from encodings import normalize_encoding
from encodings.aliases import aliases
from functools import cache, lru_cache

import numpy as np
import webencodings

from siftline.plugin import (
    Bytes,
    Indexes,
    add_character,
    byte_class,
    chars,
    copy,
    decode_word,
    find,
    kernel,
)

LOST = "\ufffd".encode()

# Mail readers know the 7-bit charsets that browsers refuse, and browsers read GBK and
# ISO-2022-JP more widely than Python's codecs of those names.
_CODECS = {
    "gbk": "gb18030",
    "iso-2022-jp": "iso2022_jp_ext",
    "x-user-defined": "cp1252",
}
_NOT_ASCII = ("utf-7", "utf-16", "utf-32", "iso2022", "hz")
_BYTE_ORDER_MARKS = codecs.BOM_UTF8, codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE
_SINGLE_BYTE = ("cp125", "iso8859-", "koi8-")
_MULTIBYTE = ("euc", "iso2022_jp", "shift_jis", "cp932", "cp949", "cp950", "big5", "gb")
_SKIP_CHARACTER, _EUC_JP_THREE_BYTES = "siftline.skip-character", 0x8F
_MAX_SKIPPED = 500
"""A text with more faults than this is not in its charset at all."""
_PYTHON_CHARSETS = {name for name in aliases.values() if not name.endswith(("_codec", "_13"))}

_WORD = re.compile(rb"=\?([\w.:*-]{1,40}+)\?([BbQq])\?([^?\n]*+(?:\?(?!=)[^?\n]*+){0,3}+)\?=")
_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")
_ASCII_BYTE, _NOT_ASCII_BYTE = byte_class(rb"[\0-\x7f]"), byte_class(rb"[\x80-\xff]")
_LOST_BYTES = tuple(LOST)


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


def _skip_character(error: UnicodeError) -> tuple[str, int]:
    """Python skips one byte of a character that a codec lacks, and so misreads all that follow."""
    assert isinstance(error, UnicodeDecodeError)
    data, at = error.object, error.start
    is_euc_jp = error.encoding == "euc_jp"
    end = at + (3 if is_euc_jp and data[at] == _EUC_JP_THREE_BYTES else 2)
    if error.encoding.startswith("iso2022_jp") and error.end == end:
        is_euc_jp, character = True, bytes(byte | chars.NON_ASCII for byte in data[at:end])
    elif data[at] in (0x80, 0xFF) or min(character := data[at:end]) < chars.NON_ASCII:
        return "\ufffd", error.end
    # The newer standard has the vendors' signs, such as circled numbers.
    vendors = character.decode("euc_jis_2004", "replace") if is_euc_jp else ""
    return vendors if len(vendors) == 1 else "\ufffd", min(end, len(data))


codecs.register_error(_SKIP_CHARACTER, _skip_character)


def extends_ascii(charset: webencodings.Encoding) -> bool:
    return not charset.name.startswith(_NOT_ASCII)


def to_utf8(data: bytes, charset: webencodings.Encoding) -> bytes:
    """Bytes that the charset lacks become LOST, except in a character that the end cuts off."""
    if data.isascii() and not charset.name.startswith(_NOT_ASCII):
        return data
    text: str
    if data.startswith(_BYTE_ORDER_MARKS):
        text = webencodings.decode(data, charset)[0]
    elif charset.name.startswith(_SINGLE_BYTE):
        return _recoded(data, _upper_half(charset.name)).tobytes()
    else:
        text = charset.codec_info.decode(data, "replace")[0]
        if "\ufffd" not in text:
            return data if charset.name == "utf-8" else text.encode("utf-8", "replace")
    if charset.name.startswith(_MULTIBYTE) and 0 < text.count("\ufffd") <= _MAX_SKIPPED:
        text = webencodings.decode(data, charset, _SKIP_CHARACTER)[0]
    return text.removesuffix("\ufffd").encode(errors="replace")


def has_lost(text: bytes) -> bool:
    return LOST[0] in text and LOST in text  # a single byte is found ten times as quickly


@cache
def _upper_half(codec: str) -> Indexes:
    return np.array([*map(ord, bytes(range(chars.NON_ASCII, 256)).decode(codec, "replace"))])


@kernel
def _recoded(data: bytes, upper_half: Indexes) -> Bytes:
    """Python's codecs take each byte in turn, where most of a page is ASCII."""
    out, at, size = np.empty(3 * len(data), np.uint8), 0, 0
    while at < len(data):
        run = find(data, at, len(data), _NOT_ASCII_BYTE)
        size, at = copy(data, at, run, out, size), run
        while at < len(data) and data[at] >= chars.NON_ASCII:
            size, at = add_character(out, size, upper_half[data[at] - chars.NON_ASCII]), at + 1
    return out[:size]


def without_noise(data: bytes, text: bytes) -> bytes:
    """Where `text` lost much of `data`, its other non-ASCII characters are accidents too."""
    return _one_mark_for_each_run(data).tobytes() if 5 * text.count(LOST) > len(data) else text


@kernel
def _one_mark_for_each_run(data: bytes) -> Bytes:
    """Write LOST for each run of bytes that are not ASCII."""
    out, at, size = np.empty(2 * len(data) + 4, np.uint8), 0, 0
    while at < len(data):
        run = find(data, at, len(data), _NOT_ASCII_BYTE)
        size, at = copy(data, at, run, out, size), find(data, run, len(data), _ASCII_BYTE)
        for byte in _LOST_BYTES:
            out[size] = byte
            size += run < at
    return out[:size]


def decode_words(value: bytes, charset: webencodings.Encoding, raw: bool = False) -> bytes:
    """Decode the RFC 2047 words in unfolded header text.

    What lies between them is read in `charset`, or is left as it is if `raw`. Neighbours in one
    charset are decoded together, since a character may span two words.
    """
    if chars.QUESTION not in value:
        return value if raw else to_utf8(value, charset)
    pieces = _WORD.split(value)  # text, then label, encoding, payload and text for each word
    out, pending = [pieces[0] if raw or not pieces[0] else to_utf8(pieces[0], charset)], b""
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
