"""Which classes each recently labelled document has."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from siftline.contract.stage import Arrays
from siftline.documents.labels import MAX_CLASSES
from siftline.journal.recent import Numbers, RecentKeys
from siftline.model.classes import RETIRED, ClassTable

MAX_DOCUMENTS = 2_000_000
# A document has an entry for each of its classes, under keys that lie a step apart. An entry has
# the class in its lowest bits, and a digest of the user above them.
_CLASS_BITS = _UNUSED = 0xFFFF
_KEY_STEP = 0x9E3779B97F4A7C15

Classes = tuple[int, ...]


class LabelledDocuments:
    """One user's label never repeats or corrects another's, so a key stands for both."""

    def __init__(self, table: ClassTable, several: bool, stored: Arrays) -> None:
        self._table, self._several = table, several
        self._entries = RecentKeys(MAX_DOCUMENTS, stored)

    def keys_of(self, identities: Sequence[bytes], users: Sequence[str | None]) -> list[int]:
        """The key of each document. Looking these up is quick until the next call."""
        from_bytes = int.from_bytes
        keys = [from_bytes(identity[:8]) for identity in identities]
        if any(users):
            keys = [key ^ _user_digest(user) for key, user in zip(keys, users, strict=True)]
        self._entries.expect(keys)
        return keys

    def classes_of(self, key: int) -> Classes | None:
        if (entry := self._entries.get(key)) is None:
            return None
        if not self._several:
            return (entry & _CLASS_BITS,)
        names = self._table.names
        return tuple(sorted({each for each in self._listed(key) if names[each] != RETIRED}))

    def put(self, key: int, user: str | None, classes: Classes) -> None:
        owner = _user_digest(user)
        if not self._several:
            self._entries.put(key, owner | classes[0])
            return
        # An unused entry ends the list, and more cover a longer one before it.
        for number in classes + (_UNUSED,) * max(len(self._listed(key)) - len(classes), 1):
            self._entries.put(key, owner | number)
            key = (key + _KEY_STEP) % 2**64

    def remove_class(self, number: int) -> None:
        entries = self._entries.values()
        if not self._several:  # else its entries link others, and are passed over
            self._entries.keep(entries & _CLASS_BITS != number)

    def merge_class(self, number: int, heir: int) -> int:
        """Returns how many documents had both classes."""
        keys, entries = self._entries.keys(), self._entries.values()
        has_old = entries & _CLASS_BITS == number
        moved = has_old.copy()
        if self._several:  # a document with both classes keeps one, and a retired entry
            moved[has_old] = ~_share_document(keys[has_old], keys[entries & _CLASS_BITS == heir])
        entries[moved] ^= np.uint64(number ^ heir)
        return int(has_old.sum() - moved.sum())

    def forget_user(self, user: str) -> bool:
        """Also takes them out of the classes' counts. False if the user surely labelled none."""
        entries, was_full = self._entries.values(), self._entries.full
        theirs = entries | _CLASS_BITS == _user_digest(user) | _CLASS_BITS
        for number, count in Counter((entries[theirs] & _CLASS_BITS).tolist()).items():
            if number != _UNUSED and self._table.names[number] != RETIRED:
                self._table.count(number, -count)
        self._entries.keep(~theirs)
        return bool(theirs.any()) or was_full

    def state(self) -> Arrays:
        return self._entries.state()

    def _listed(self, key: int) -> list[int]:
        """The class in each entry of a document with several labels."""
        found = []
        while (entry := self._entries.get(key)) is not None and entry & _CLASS_BITS != _UNUSED:
            found.append(entry & _CLASS_BITS)
            key = (key + _KEY_STEP) % 2**64
        return found


def digest(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest())


@lru_cache(maxsize=2**14)
def _user_digest(user: str | None) -> int:
    return digest(user) & ~_CLASS_BITS if user else 0


def _share_document(keys: Numbers, others: Numbers) -> NDArray[np.bool_]:
    """For each key, whether one of the others is an entry of the same document."""
    # Divided by their step, the keys of one document are consecutive numbers.
    inverse, reach = np.uint64(pow(_KEY_STEP, -1, 2**64)), np.uint64(MAX_CLASSES)
    places, known = keys * inverse, np.sort(others * inverse)
    return known.searchsorted(places - reach) < known.searchsorted(places + reach)
