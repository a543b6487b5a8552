"""A memory of the most recent keys, in bounded space."""

from functools import cached_property
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray


class Window:
    """Maps at least the last `size` 64-bit keys to numbers.

    What it forgets depends only on the order of the keys, and not on when it was stored.
    """

    def __init__(self, size: int, stored: NDArray[np.uint64] | None = None) -> None:
        self._size = size
        self._stored = np.zeros((2, 0), np.uint64) if stored is None else stored

    @cached_property
    def items(self) -> dict[int, int]:
        """Oldest first. Built on first use, which a command that only classifies never makes."""
        return dict(zip(*self._stored.tolist(), strict=True))

    def put(self, key: int, value: int = 0) -> None:
        items = self.items
        items.pop(key, None)
        items[key] = value
        # Many at a time: a dict is slow to give up its oldest key again and again.
        if len(items) > self._size * 1.1:
            self.items = dict(islice(items.items(), len(items) - self._size, None))

    def array(self) -> NDArray[np.uint64]:
        return np.fromiter(chain(self.items, self.items.values()), np.uint64).reshape(2, -1)
