"""A model as bytes: a snapshot, or an exported file."""

import hashlib
import io
import math
import sys
from typing import Any

import msgspec
import numpy as np

from siftline.errors import StateError
from siftline.model import ModelState

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAGIC = b"siftline-model"
FORMAT = 1
MAX_BYTES = 4 * 2**30
_MAX_HEADER_BYTES = 64 * 2**20


class _Header(msgspec.Struct):
    fingerprint: str
    position: int
    facts: dict[str, Any]
    arrays: dict[str, tuple[str, tuple[int, ...]]]


def pack(state: ModelState) -> bytes:
    """A line with the format and a SHA-256, then in Zstandard a line of JSON and the arrays."""
    shapes = {name: (array.dtype.str, array.shape) for name, array in state.arrays.items()}
    header = _Header(state.fingerprint, state.position, state.facts, shapes)
    compressor = zstd.ZstdCompressor(level=1)
    parts = [compressor.compress(msgspec.json.encode(header) + b"\n")]
    parts += [compressor.compress(np.ravel(array).data) for array in state.arrays.values()]
    body = b"".join([*parts, compressor.flush()])
    return b"%s %d %s\n%s" % (MAGIC, FORMAT, hashlib.sha256(body).hexdigest().encode(), body)


def unpack(stored: bytes) -> ModelState:
    """Raises StateError unless these are the very bytes that `pack` made. Runs no stored code."""
    line, _, body = stored.partition(b"\n")
    if not line.startswith(MAGIC + b" "):
        raise StateError("it is not a Siftline model")
    if not line.startswith(b"%s %d " % (MAGIC, FORMAT)):
        raise StateError("it is in a format that this version of Siftline does not read")
    if not line.endswith(hashlib.sha256(body).hexdigest().encode()):
        raise StateError("it is damaged or cut short: its checksum does not match")
    try:
        with zstd.ZstdFile(io.BytesIO(body)) as stream:
            header = msgspec.json.decode(stream.readline(_MAX_HEADER_BYTES), type=_Header)
            arrays, room = {}, MAX_BYTES
            for name, (kind, shape) in header.arrays.items():
                room -= np.dtype(kind).itemsize * math.prod(shape)
                if room < 0 or np.dtype(kind).kind not in "biuf":
                    raise ValueError(f"arrays must be numbers, of at most {MAX_BYTES >> 30} GiB")
                arrays[name] = np.empty(shape, kind)
                _fill(arrays[name].reshape(-1).view(np.uint8).data, stream)
    except (ValueError, TypeError, EOFError, zstd.ZstdError, msgspec.DecodeError) as error:
        raise StateError(f"it is malformed: {error}") from error
    return ModelState(header.fingerprint, header.position, header.facts, arrays)


def _fill(target: memoryview, stream: zstd.ZstdFile) -> None:
    step = 2**18  # stays in the CPU's cache
    for start in range(0, len(target), step):
        target[start : start + step] = stream.read(min(step, len(target) - start))
