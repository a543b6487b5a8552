"""Dense word vectors as features."""

import zlib
from typing import Annotated

import numpy as np

from siftline.plugin import (
    FEATURES,
    PATH,
    TEXT,
    TOKENS,
    Batch,
    Features,
    Options,
    Stage,
    StageType,
    about,
    hookimpl,
)

# Consecutive ids never share a slot of a learner's table.
FIRST_ID = zlib.crc32(b"vectors") >> 1


class VectorOptions(Options, frozen=True):
    file: Annotated[
        str, PATH, about("Vectors in word2vec format: binary if named .bin, and maybe compressed.")
    ] = ""
    model: Annotated[
        str,
        PATH,
        about("A model2vec model: a folder, or a name on Hugging Face (extra `vectors`)."),
    ] = ""
    limit: Annotated[int, about("How many of the file's first words are read.", ge=1)] = 500_000
    weight: Annotated[
        float, about("The vector's length; each group of n-grams has length 1.", gt=0, le=1000)
    ] = 1.0

    def __post_init__(self) -> None:
        if bool(self.file) == bool(self.model):
            raise ValueError("set one of file and model")


class Vectors(Stage[VectorOptions]):
    """Adds the mean of a document's word vectors to its features. Put it after `idf`."""

    name = "vectors"
    options_type = VectorOptions
    requires = (TEXT, TOKENS)
    provides = (FEATURES,)

    def __init__(self, options: VectorOptions) -> None:
        from siftline_plugins.vectors.embedders import StaticModel, WordVectors

        super().__init__(options)
        self._embed = (
            WordVectors(options.file, options.limit) if options.file else StaticModel(options.model)
        )

    def transform(self, batch: Batch) -> None:
        vectors = self._embed(batch).astype(np.float64)
        lengths = np.sqrt((vectors * vectors).sum(axis=1, keepdims=True))
        found = lengths[:, 0] > 0
        values = (vectors[found] * self.options.weight / lengths[found]).astype(np.float32)
        ids = np.tile(np.arange(vectors.shape[1], dtype=np.uint32) + FIRST_ID, len(values))
        bounds = np.append(0, np.cumsum(found))[np.newaxis] * vectors.shape[1]
        names = ["word vectors"] * len(ids) if batch.explain else None
        batch.add_features(Features(ids, values.ravel(), bounds, names))

    def fingerprint(self) -> object:
        return [self.name, self.version, self.options.weight, self._embed.digest]


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Vectors]
