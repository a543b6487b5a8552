"""Undoes transfer encodings, however they were damaged. Nothing here raises."""

import binascii
import re
import string

import numpy as np

from siftline.plugin import Bytes, kernel

CR, QUOTE = b"\r>"
PAD, FOREIGN = 64, 65
_DIGITS = np.full(256, FOREIGN, np.uint8)
_DIGITS[list(f"{string.ascii_uppercase}{string.ascii_lowercase}{string.digits}+/=".encode())] = (
    range(65)
)

_MBOX_QUOTE = re.compile(rb"^>+(?=From )", re.MULTILINE)
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]+\n")


def decode_body(body: bytes, encoding: bytes) -> bytes:
    """The content of a part, the same however a mail store keeps its lines."""
    if CR in body:
        body = body.replace(b"\r\n", b"\n")
    if QUOTE in body and b">From " in body:
        body = _MBOX_QUOTE.sub(b"", body)
    if encoding == b"base64":
        return _decode_base64(body.rstrip(), _DIGITS, True).tobytes()
    if encoding == b"quoted-printable":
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
        return _decode_base64(payload, _DIGITS, False).tobytes()


@kernel
def _is_base64(
    body: bytes, start: int, end: int, digits: Bytes, after_gap: bool, in_prose: bool
) -> bool:
    """Whether a line is base64, where stray characters may occur, rather than prose."""
    upper = lower = foreign = 0
    for at in range(np.uint64(start), np.uint64(end)):
        digit = digits[body[at]]
        upper += digit < 26
        lower += (digit >= 26) & (digit < 52)
        foreign += digit == FOREIGN
    length = end - start
    scrambled = length >= 16 and 6 * min(upper, lower) >= length
    if in_prose:
        return scrambled and not foreign and length >= 40
    if foreign:
        return scrambled and 4 * foreign <= length and 4 * upper >= length - foreign
    return not after_gap or scrambled or (length % 4 == 0 and upper > 0)


@kernel
def _decode_base64(body: bytes, digits: Bytes, keep_prose: bool) -> Bytes:
    """Padding may come anywhere or be missing. Lines of prose, such as a footer, are copied."""
    out = np.empty(len(body) + 2, np.uint8)
    size = bits = count = start = 0
    after_gap = in_prose = False
    while start < len(body):
        line_end = start
        while line_end < len(body) and body[np.uint64(line_end)] != 10:
            line_end += 1
        first, end = start, line_end
        while first < end and body[first] <= 32:
            first += 1
        while first < end and body[end - 1] <= 32:
            end -= 1
        if first == end and not in_prose:
            after_gap = size > 0
        elif not keep_prose or _is_base64(body, first, end, digits, after_gap, in_prose):
            for at in range(np.uint64(first), np.uint64(end)):
                digit = digits[body[at]]
                if digit < PAD:
                    bits, count = (bits << 6 | digit) & 0xFFFF, count + 6
                    if count >= 8:
                        count -= 8
                        out[np.uint64(size)] = bits >> count & 0xFF
                        size += 1
                elif digit == PAD:
                    count = 0
            after_gap, in_prose = body[end - 1] == 61, False
        else:
            if not in_prose and start < 12 and count and not after_gap:
                size = start = 0  # a short first word of prose looked like base64
            elif size and not in_prose:
                out[size] = 10
                size += 1
            for at in range(np.uint64(start), np.uint64(min(line_end + 1, len(body)))):
                out[size] = body[at]
                size += 1
            in_prose, count = True, 0
        start = line_end + 1
    return out[:size]
