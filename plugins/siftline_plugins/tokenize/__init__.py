"""Cuts sentences into tokens."""

import numpy as np

from siftline.plugin import (
    SENTENCES,
    TERMS,
    TEXT,
    TOKENS,
    Batch,
    Options,
    Spans,
    Stage,
    StageType,
    hookimpl,
)
from siftline_plugins.tokenize.words import find_words


class Tokenize(Stage[Options]):
    """Finds the words of each sentence, in any script."""

    name = "tokenize"
    requires = (TEXT,)
    provides = (TOKENS, TERMS)

    def transform(self, batch: Batch) -> None:
        if SENTENCES in batch:
            sentences = batch[SENTENCES]
        else:
            text = batch[TEXT]
            rows = np.arange(len(batch) + 1)
            sentences = Spans(text.data, text.offsets[:-1], text.offsets[1:], rows)
        batch[TOKENS] = batch[TERMS] = find_words(sentences)


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Tokenize]
