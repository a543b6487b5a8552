"""Sentence splitting."""

import re

import numpy as np

from siftline.plugin import (
    SENTENCES,
    TEXT,
    Batch,
    Options,
    Spans,
    Stage,
    StageType,
    hookimpl,
    offsets_of,
)

_SENTENCE = re.compile(rb"\S.*?(?:[.?!](?=\s)|(?=\n\n)|\Z)", re.DOTALL)


class Sentences(Stage[Options]):
    """Splits text into sentences."""

    name = "sentences"
    requires = (TEXT,)
    provides = (SENTENCES,)

    def transform(self, batch: Batch) -> None:
        text = batch[TEXT]
        data, offsets = text.data.tobytes(), text.offsets.tolist()
        rows = [
            [match.span() for match in _SENTENCE.finditer(data, *offsets[row : row + 2])]
            for row in range(len(batch))
        ]
        spans = np.array([span for row in rows for span in row], np.int64).reshape(-1, 2)
        batch[SENTENCES] = Spans(
            text.data, spans[:, 0].copy(), spans[:, 1].copy(), offsets_of(rows)
        )


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Sentences]
