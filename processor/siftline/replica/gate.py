"""Keeps out of the journal what no reader should meet."""

from collections.abc import Sequence
from functools import cached_property

from siftline.errors import InputError, SiftlineError
from siftline.journal.records import Label, encode
from siftline.model import BATCH_ROWS
from siftline.pipeline import Pipeline
from siftline.replica.storage import Storage


class Gate:
    """Tries labels on stages of its own, so that the model can go on scoring meanwhile."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def faults(self, labels: Sequence[Label]) -> list[InputError | None]:
        """What keeps each label from being stored or learned, whatever the model's state."""
        faults: list[InputError | None] = []
        for start in range(0, len(labels), BATCH_ROWS):
            faults += self._stage_faults(labels[start : start + BATCH_ROWS])
        return [
            self._size_fault(label) or fault for label, fault in zip(labels, faults, strict=True)
        ]

    @cached_property
    def _pipeline(self) -> Pipeline:
        return Pipeline(self._storage.config)

    def _size_fault(self, label: Label) -> InputError | None:
        try:
            size, limit = len(encode(label)), self._storage.journal.max_record_bytes
        except UnicodeEncodeError:
            return InputError("the text or the author's name is not valid Unicode")
        if size > limit:
            return InputError(f"at {size:,} bytes it is too large for the journal ({limit:,})")
        return None

    def _stage_faults(self, labels: Sequence[Label]) -> list[InputError | None]:
        pipeline = self._pipeline
        try:
            pipeline.prepare([label.document for label in labels])
        except Exception as error:
            if len(labels) > 1:
                return [self._stage_faults([label])[0] for label in labels]
            cause = error if isinstance(error, SiftlineError) else type(error).__name__
            return [InputError(f"a stage fails on this document: {cause}")]
        return [None] * len(labels)
