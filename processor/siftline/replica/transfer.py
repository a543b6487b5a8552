"""Moves a model, as one file, to a place without its journal."""

import time
from pathlib import Path

from siftline.config import Config
from siftline.errors import InputError, StateError
from siftline.journal.records import Cut, Label
from siftline.model import Model
from siftline.replica.storage import open_storage
from siftline.snapshots.format import MAGIC, pack, unpack
from siftline.snapshots.store import write_private


def export_model(model: Model, path: Path) -> None:
    """Write the file atomically. Raises InputError rather than replace what is not a model."""
    try:
        if path.exists() and not (path.is_file() and _start(path) in (b"", MAGIC)):
            raise InputError(f"{path} exists and is not a model; choose another name")
        write_private(path, pack(model.state()))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_model(config: Config, path: Path) -> Model:
    """The model in an exported file. Raises InputError, also if it is another pipeline's."""
    model = Model(config)
    try:
        model.restore(unpack(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except StateError as error:
        raise InputError(f"{path} cannot be used: {error}") from error
    return model


def import_model(config: Config, path: Path) -> Model:
    """Make the file the base of a journal that has learned nothing. Blocks until durable."""
    model = read_model(config, path)
    with open_storage(config) as storage:
        storage.require_append()
        journal, span = storage.journal, storage.journal.span()
        if any(isinstance(each, Label | Cut) for _, each in journal.entries(span.start, span.stop)):
            raise StateError(
                "there is a model here already, which an import would replace; "
                "import into a new --state or --prefix"
            )
        model.position = span.stop
        storage.shelf.save(model.state(), base=True)
        journal.append([Cut(position=span.stop, imported=True, time=time.time())])
    return model


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(MAGIC))
