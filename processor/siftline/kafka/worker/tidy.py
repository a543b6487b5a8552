"""Keeps a worker's memory flat and its garbage collections short."""

import gc
import weakref

from siftline.model import Model
from siftline.replica import Replica
from siftline.replica.memory import release_unused


class Tidy:
    """Call it now and then, between batches."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._freeze()

    def __call__(self) -> None:
        if self._frozen() is self._replica.model:
            release_unused()  # each client's thread keeps what its largest burst of records took
        else:
            self._freeze()

    def _freeze(self) -> None:
        """Else each full collection walks numba's objects, and verdicts wait."""
        gc.unfreeze()  # a model that an undo has replaced
        release_unused()
        gc.freeze()
        self._frozen: weakref.ref[Model] = weakref.ref(self._replica.model)
