"""Undoes transfer encodings with binascii, however they were damaged. Nothing here raises."""

import binascii
import re
import string
from functools import reduce
from io import BytesIO
from itertools import groupby
from operator import iadd

BASE64, QUOTED_PRINTABLE = b"base64", b"quoted-printable"

_UPPER, _LOWER = string.ascii_uppercase.encode(), string.ascii_lowercase.encode()
_DIGITS = _UPPER + _LOWER + b"0123456789+/="
_FOREIGN = bytes(set(range(256)) - set(_DIGITS))
_CHUNK = re.compile(rb"[^=]{2,}")
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]+\n")


def decode_body(body: bytes, encoding: bytes) -> bytes:
    """The content of a part whose lines end in LF."""
    if encoding == BASE64:
        body = body.strip()
        if b"\n\n" not in body:
            try:
                return binascii.a2b_base64(body.replace(b"\n", b""), strict_mode=True)
            except binascii.Error:
                pass
        return _base64_among_prose(body)
    if encoding == QUOTED_PRINTABLE:
        body = _PADDED_SOFT_BREAK.sub(b"=\n", body).rstrip()
        return binascii.a2b_qp(body[:-2] if body[-2:-1] == b"=" else body)
    return body


def decode_word(payload: bytes, encoding: bytes) -> bytes:
    """The content of an RFC 2047 word, whose encoding is B or Q."""
    if encoding in b"Qq":
        return binascii.a2b_qp(payload, header=True)
    try:
        return binascii.a2b_base64(payload, strict_mode=True)
    except binascii.Error:
        return _base64_chunks(payload)


def _base64_chunks(encoded: bytes | bytearray) -> bytes:
    """Padding may come anywhere or be missing, and the end may be cut off."""
    content = bytearray()
    for chunk in _CHUNK.finditer(encoded.translate(None, _FOREIGN)):
        digits = chunk[0]
        content += binascii.a2b_base64(digits[: len(digits) - (len(digits) % 4 == 1)] + b"==")
    return bytes(content)


def _base64_among_prose(body: bytes) -> bytes:
    """Lines of prose, such as a footer, are kept as they are."""
    in_prose = after_gap = False

    def is_prose(line: bytes) -> bool:
        nonlocal in_prose, after_gap
        if line := line.strip():
            in_prose = not _is_base64(line, after_gap, in_prose)
        after_gap = not line or line.endswith(b"=")
        return in_prose

    runs = [
        (prose, reduce(iadd, run, bytearray())) for prose, run in groupby(BytesIO(body), is_prose)
    ]
    if len(runs) > 1 and len(first := runs[0][1].strip()) < 12 and len(first) % 4:
        runs[0] = True, runs[0][1]  # a short first word of prose looked like base64
    return b"\n".join(
        run.removesuffix(b"\n") if prose else _base64_chunks(run) for prose, run in runs
    )


def _is_base64(line: bytes, after_gap: bool, in_prose: bool) -> bool:
    """Whether a line is base64, where stray characters may occur, rather than prose."""
    length, foreign = len(line), len(line.translate(None, _DIGITS))
    if length < 16 and (in_prose or foreign):
        return False
    if not (foreign or after_gap or in_prose):
        return True
    upper = length - len(line.translate(None, _UPPER))
    scrambled = (
        length >= 16 and 6 * min(upper, length - len(line.translate(None, _LOWER))) >= length
    )
    if in_prose:
        return scrambled and not foreign and length >= 40
    if foreign:
        return scrambled and 4 * foreign <= length and 4 * upper >= length - foreign
    return scrambled or (length % 4 == 0 and upper > 0)
