"""What a parent and its children say to each other. Each message follows its length.

The parent sends its settings, and the child answers with its pipeline's fingerprint once it is
ready. Then it answers each list of documents with their batch, or with None if that fails.
"""

import pickle
import socket
from collections.abc import Sequence

from msgspec import msgpack

from siftline.documents import Document

CHILD_MODULE = "siftline.pool"
LENGTH_BYTES = 8

decode_documents = msgpack.Decoder(list[Document]).decode


def encode_documents(documents: Sequence[Document]) -> bytes:
    """A pickle would take longer than a short text takes to prepare."""
    try:
        return msgpack.encode(documents)
    except (ValueError, OverflowError):  # such as half a character, which the parent must read
        return b""


def pickled(message: object) -> bytes:
    return pickle.dumps(message, pickle.HIGHEST_PROTOCOL)


def framed(message: bytes) -> list[bytes]:
    return [len(message).to_bytes(LENGTH_BYTES), message]


def send(line: socket.socket, message: bytes) -> None:
    for piece in framed(message):
        line.sendall(piece)


def receive(line: socket.socket) -> bytes:
    """Raises EOFError."""
    return _read(line, int.from_bytes(_read(line, LENGTH_BYTES)))


def _read(line: socket.socket, size: int) -> bytes:
    """A pipe's many small reads would each wait for the interpreter's lock."""
    data = b""
    while len(data) < size:  # a signal, such as Ctrl-Z's, cuts a read short
        if not (more := line.recv(size - len(data), socket.MSG_WAITALL)):
            raise EOFError
        data += more
    return data
