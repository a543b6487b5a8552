"""Tables of Unicode properties, for kernels to look code points up in."""

from functools import cache

import numpy as np
import regex

from siftline.plugin import Bytes

CODE_POINTS = 0x110000
INVISIBLE = r"[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\p{Noncharacter_Code_Point}]"
# Planes 4 to 13 are empty, and 15 and 16 are private.
_ASSIGNED = ((0, 0x34000), (0xE0000, 0xE1000))


def property_table(classes: dict[str, int]) -> Bytes:
    """For each code point, the number of the last pattern that matches it, or else 0.

    The patterns are character classes of the `regex` module, whose Unicode version does not
    depend on Python's.
    """
    table = np.zeros(CODE_POINTS, np.uint8)
    for pattern, number in classes.items():
        runs = regex.compile(f"(?V1){pattern}+")
        for first, end in _ASSIGNED:
            for run in runs.finditer(_characters(first, end)):
                table[first + run.start() : first + run.end()] = number
    return table


@cache
def _characters(first: int, end: int) -> str:
    return np.arange(first, end, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
