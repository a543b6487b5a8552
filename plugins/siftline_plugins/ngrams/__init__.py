"""Hashed n-grams."""

import zlib

import numpy as np

from siftline.plugin import (
    FEATURES,
    FIELDS,
    TERMS,
    TEXT,
    Batch,
    Features,
    Options,
    Stage,
    StageType,
    hookimpl,
)
from siftline_plugins.ngrams.hashing import byte_grams, distinct, field_words, word_grams


class Ngrams(Stage[Options]):
    """Hashes the terms, the fields' words and the first bytes of the text into features."""

    name = "ngrams"
    requires = (TEXT, TERMS)
    provides = (FEATURES,)

    def transform(self, batch: Batch) -> None:
        terms, text = batch[TERMS], batch[TEXT]
        groups = [
            word_grams(terms.hashes, terms.sentence, terms.offsets, _salt("terms"), 1, 2),
            byte_grams(text.data, text.offsets, _salt("bytes"), 4, 1500),
        ]
        for name, field in batch[FIELDS].items() if FIELDS in batch else ():
            _, _, offsets, lines, hashes = field_words(field.data, field.offsets)
            groups.append(word_grams(hashes, lines, offsets, _salt(name), 1, 2))
        for group in groups:
            ids, values, bounds = distinct(*group)
            batch.add_features(Features(ids, values, bounds[np.newaxis], lambda index: ""))


def _salt(group: str) -> np.uint64:
    return np.uint64(zlib.crc32(group.encode()) << 32)


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Ngrams]
