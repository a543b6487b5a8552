"""The model's memory of labels: which classes exist, and which document has which."""

from typing import Any

import numpy as np

from siftline.config import Config
from siftline.errors import InputError
from siftline.journal.records import Label
from siftline.stage import NO_CLASS, Arrays

MAX_CLASSES = 100


class Ledger:
    """Decides what each label in the journal teaches. Entering labels never fails."""

    def __init__(self, config: Config) -> None:
        self.classes: list[str] = []
        self.counts: list[int] = []
        """How many documents have each class now."""
        self._classes_of: dict[int, int] = {}

    def check(self, labels: list[Label]) -> None:
        """Raise InputError if these labels may not go into the journal."""
        if len({*self.classes, *(label.label for label in labels)}) > MAX_CLASSES:
            raise InputError(f"a model has at most {MAX_CLASSES} classes")

    def enter(self, label: Label) -> tuple[int, int]:
        """The class to learn and the one that it corrects; either may be NO_CLASS."""
        if label.label not in self.classes:
            self.classes.append(label.label)
            self.counts.append(0)
        target, key = self.classes.index(label.label), int.from_bytes(label.identity[:8])
        previous = self._classes_of.get(key, NO_CLASS)
        if previous == target:
            return NO_CLASS, NO_CLASS
        self._classes_of[key] = target
        self.counts[target] += 1
        if previous != NO_CLASS:
            self.counts[previous] -= 1
        return target, previous

    def state(self) -> tuple[dict[str, Any], Arrays]:
        known = np.array(list(self._classes_of.items()), np.uint64)
        return {"classes": list(self.classes), "counts": list(self.counts)}, {"documents": known}

    def restore(self, facts: dict[str, Any], arrays: Arrays) -> None:
        self.classes, self.counts = facts["classes"], facts["counts"]
        self._classes_of = dict(arrays["documents"].tolist())
