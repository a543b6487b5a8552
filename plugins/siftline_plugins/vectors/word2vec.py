"""Reads word vectors in word2vec's text and binary formats."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from xopen import xopen

from siftline.plugin import ConfigError, Values

Entry = tuple[bytes, Values]


def read_vectors(file: str, limit: int) -> tuple[list[str], Values]:
    """The first `limit` words, and a row for each. Raises ConfigError."""
    read = _binary if ".bin" in Path(file.lower()).suffixes[-2:] else _text
    try:
        with xopen(file, "rb", threads=0) as stream:
            entries = list(islice(read(stream), limit))
        if not entries:
            raise ValueError("it has no vectors")
        table = np.stack([vector for _, vector in entries])
        if not table.size or not np.isfinite(table).all():
            raise ValueError("each word needs a vector of finite numbers")
    except OSError as error:
        raise ConfigError(f"vectors.file: {file}: {error.strerror or error}") from error
    except (ValueError, EOFError) as error:
        raise ConfigError(
            f"vectors.file: {file} is not in word2vec format (binary if named .bin): {error}"
        ) from error
    return [word.decode(errors="replace") for word, _ in entries], table


def _text(stream: BinaryIO) -> Iterator[Entry]:
    first = stream.readline().removeprefix(b"\xef\xbb\xbf")
    fields = first.split()
    has_header = len(fields) == 2 and all(map(bytes.isdigit, fields))  # GloVe's files have none
    size = int(fields[1]) if has_header else len(fields) - 1
    for number, line in enumerate(chain([b"" if has_header else first], stream), 1):
        if line.strip():
            word, *numbers = line.rsplit(None, size)
            if len(numbers) != size:
                raise ValueError(f"line {number} does not have {size} numbers")
            yield word, np.array(numbers, np.float32)


def _binary(stream: BinaryIO) -> Iterator[Entry]:
    count, size = map(int, stream.readline().split())
    for _ in range(count):
        word = bytearray()
        while (byte := stream.read(1)) not in (b" ", b""):
            word += byte
        vector = stream.read(4 * size)
        if len(vector) < 4 * size:
            raise EOFError("it is cut short")
        yield bytes(word.lstrip(b"\n")), np.frombuffer(vector, "<f4")
