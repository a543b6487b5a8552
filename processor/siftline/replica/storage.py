"""Opens the journal and the snapshots that a configuration names."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from siftline.config import Config
from siftline.errors import StateError
from siftline.journal.base import Journal
from siftline.journal.sqlite import SqliteJournal
from siftline.snapshots.shelf import Shelf
from siftline.snapshots.store import FolderStore, Store


@dataclass
class Storage:
    config: Config
    journal: Journal
    shelf: Shelf
    read_only: bool

    @property
    def may_append(self) -> bool:
        return not (self.read_only or self.config.journal.shadow)

    def require_append(self) -> None:
        if not self.may_append:
            who = "a read-only replica" if self.read_only else "a shadow run (journal.shadow)"
            raise StateError(f"{who} only reads the journal")


@contextmanager
def open_storage(config: Config, read_only: bool = False, local: bool = False) -> Iterator[Storage]:
    """On the cluster if `config.bootstrap` is set and not `local`, else in the state folder."""
    journal: Journal
    store: Store
    if config.bootstrap and not local:
        from siftline.kafka.journal import KafkaJournal
        from siftline.kafka.snapshots import KafkaStore

        journal = KafkaJournal(config, create=not read_only)
        store = KafkaStore(config, create=not read_only)
    else:
        folder = state_folder(config)
        if folder.is_file():
            raise StateError(f"{folder} is a file, but state is kept in a folder")
        shadow = config.journal.shadow
        store = FolderStore(folder / (f"snapshots-{shadow}" if shadow else "snapshots"))
        try:
            journal = SqliteJournal(folder / "journal.sqlite", create=not read_only)
        except OSError as error:
            raise StateError(f"cannot keep state in {folder}: {error.strerror}") from error
    with closing(journal):
        yield Storage(config, journal, Shelf(store, journal), read_only)


def state_folder(config: Config) -> Path:
    return Path(config.state).expanduser() if config.state else user_data_path("siftline", False)
