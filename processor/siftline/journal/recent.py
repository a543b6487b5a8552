"""A table of the most recent keys, in bounded space."""

from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftline.jit import kernel
from siftline.jit.arrays import Indexes

Numbers = NDArray[np.uint64]
GENERATIONS = 16


class RecentKeys:
    """Maps at least the last `size` distinct 64-bit keys to 64-bit values.

    The newest are in a dict. The others take 20 bytes each in sorted arrays, and are dropped a
    generation at a time. What it holds depends only on the order of the keys.
    """

    def __init__(self, size: int, stored: dict[str, NDArray[Any]] | None = None) -> None:
        stored, empty = stored or {}, np.zeros(0, np.uint64)
        self._size = size
        self._keys, self._values = stored.get("keys", empty), stored.get("values", empty)
        self._ages = stored.get("ages", np.zeros(0, np.uint32))
        self._stored_newest = stored.get("newest", empty.reshape(2, 0))
        self._expected: dict[int, int | None] = {}

    @property
    def full(self) -> bool:
        """Whether keys may have been dropped to make room."""
        return len(self._keys) >= self._size

    def expect(self, keys: list[int]) -> None:
        """Search the arrays for the keys that `get` will be asked for, which is quicker at once."""
        if len(self._keys):
            self._expected = self._search(keys)

    def get(self, key: int) -> int | None:
        value = self._newest.get(key)
        if value is None and len(self._keys):
            found = self._expected
            return found[key] if key in found else self._search([key])[key]
        return value

    def put(self, key: int, value: int = 0) -> None:
        self._newest[key] = value
        if len(self._newest) * GENERATIONS >= self._size:
            self._close_generation()

    def values(self) -> Numbers:
        """All values, as the table's own array, which may be changed in place."""
        self._close_generation()
        return self._values

    def keys(self) -> Numbers:
        """All keys, in the order of `values`."""
        self._close_generation()
        return self._keys

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Drop the entries for which `kept`, in the order of `values`, is false."""
        self._keys, self._values = self._keys[kept], self._values[kept]
        self._ages, self._expected = self._ages[kept], {}

    def state(self) -> dict[str, NDArray[Any]]:
        newest = np.fromiter(chain(self._newest, self._newest.values()), np.uint64).reshape(2, -1)
        return {"keys": self._keys, "values": self._values, "ages": self._ages, "newest": newest}

    @cached_property
    def _newest(self) -> dict[int, int]:
        """Built on first use, which a command that only classifies never makes."""
        return dict(zip(*self._stored_newest.tolist(), strict=True))

    def _search(self, keys: list[int]) -> dict[int, int | None]:
        sought = np.array(keys, np.uint64)
        places = last_at_most(self._keys, sought)
        held = self._keys[places] == sought
        found: dict[int, int | None] = dict.fromkeys(keys)
        found.update(zip(sought[held].tolist(), self._values[places[held]].tolist(), strict=True))
        return found

    def _close_generation(self) -> None:
        self._expected = {}
        if not self._newest:
            return
        newest = self.state()["newest"]
        keys, values = newest[:, newest[0].argsort()]
        self._newest = {}
        places = self._keys.searchsorted(keys)
        self._keys = np.insert(self._keys, places, keys)
        self._values = np.insert(self._values, places, values)
        self._ages = np.insert(self._ages + 1, places, 0)
        # A key that was put again now stands just before its older entry.
        current = np.append(True, self._keys[1:] != self._keys[:-1])
        oldest = np.bincount(self._ages[current]).cumsum().searchsorted(self._size)
        self.keep(current & (self._ages <= oldest))


@kernel
def last_at_most(keys: Numbers, sought: Numbers) -> Indexes:
    """For each sought key, the place of the last one of the sorted `keys` that is no larger, or 0.

    Unlike numpy's, the searches go side by side, so that their waits for memory overlap.
    """
    places, size = np.zeros(len(sought), np.int64), len(keys)
    while size > 1:
        half = size // 2
        for at in range(len(sought)):
            places[at] += half * (keys[np.uint64(places[at] + half)] <= sought[at])
        size -= half
    return places
