"""Two ways from a document to one dense vector."""

import hashlib
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from siftline.plugin import TEXT, TOKENS, Batch, ConfigError, Values, import_extra
from siftline_plugins.vectors.word2vec import read_vectors


class WordVectors:
    """The sum of the tokens' vectors. A token that is not listed is tried in lower case."""

    def __init__(self, file: str, limit: int) -> None:
        words, self._table = read_vectors(file, limit)
        self._rows = {word: row for row, word in reversed(list(enumerate(words)))}
        self.digest = _digest("\n".join(words), self._table)

    def __call__(self, batch: Batch) -> Values:
        tokens, find = batch[TOKENS], self._rows.get
        _, firsts, distinct = np.unique(tokens.hashes, return_index=True, return_inverse=True)
        words = replace(tokens, starts=tokens.starts[firsts], ends=tokens.ends[firsts]).strings()
        rows = np.array([find(word, find(word.lower(), -1)) for word in words], np.int64)[distinct]
        sums = np.empty((len(batch), self._table.shape[1]), np.float32)
        for document, (start, end) in enumerate(pairwise(tokens.offsets.tolist())):
            own = rows[start:end]
            known, counts = np.unique(own[own >= 0], return_counts=True)
            sums[document] = (self._table[known] * counts[:, np.newaxis]).sum(axis=0)
        return sums


class StaticModel:
    """A model2vec model, which reads the text with its own tokenizer."""

    def __init__(self, name: str) -> None:
        library = import_extra("model2vec", "vectors", "vectors.model")
        try:
            self._model = model = library.StaticModel.from_pretrained(name, force_download=False)
        except Exception as error:  # the hub, tokenizers and safetensors each have their own
            reason = " ".join(str(error).split())
            raise ConfigError(f"vectors.model: {name} cannot be loaded: {reason}") from error
        arrays = (model.embedding, model.weights, model.token_mapping)
        self.digest = _digest(model.tokenizer.to_str(), *(one for one in arrays if one is not None))

    def __call__(self, batch: Batch) -> Values:
        return np.asarray(self._model.encode(batch[TEXT].strings()), np.float32)


def _digest(words: str, *arrays: Any) -> str:
    digest = hashlib.sha256(words.encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
