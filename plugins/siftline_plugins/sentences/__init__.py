"""Sentence splitting."""

import numpy as np

from siftline.plugin import SENTENCES, TEXT, Batch, Options, Spans, Stage, StageType, hookimpl
from siftline_plugins.sentences.splitting import kinds, split
from siftline_plugins.sentences.words import ORDINAL_LANGUAGES, WORDS


class Sentences(Stage[Options]):
    """Splits text into sentences, at stops and blank lines."""

    name = "sentences"
    requires = (TEXT,)
    provides = (SENTENCES,)

    def transform(self, batch: Batch) -> None:
        text = batch[TEXT]
        ordinals = np.array([code in ORDINAL_LANGUAGES for code in batch.languages()], np.bool_)
        batch[SENTENCES] = Spans(
            text.data, *split(text.data, text.offsets, ordinals, kinds(), WORDS)
        )


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Sentences]
