"""Cuts sentences into tokens."""

from typing import Annotated, Literal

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
    about,
    hookimpl,
)
from siftline_plugins.tokenize.textbook import tokenizer
from siftline_plugins.tokenize.words import find_words


class TokenizeOptions(Options, frozen=True):
    method: Annotated[
        Literal["words", "whitespace", "wordpunct", "treebank", "regex"],
        about(
            "Words without punctuation; what lies between spaces; runs of letters and runs of "
            "punctuation; Penn Treebank rules (extra `text`); or the matches of `pattern`."
        ),
    ] = "words"
    pattern: Annotated[str, about("The regular expression of a token, for the method regex.")] = ""

    def __post_init__(self) -> None:
        if bool(self.pattern) != (self.method == "regex"):
            raise ValueError('method = "regex" and a pattern are set together')


class Tokenize(Stage[TokenizeOptions]):
    """Finds the words of each sentence, in any script."""

    name = "tokenize"
    options_type = TokenizeOptions
    requires = (TEXT,)
    provides = (TOKENS, TERMS)

    def __init__(self, options: TokenizeOptions) -> None:
        super().__init__(options)
        method = options.method
        self._find = find_words if method == "words" else tokenizer(method, options.pattern)

    def transform(self, batch: Batch) -> None:
        if SENTENCES in batch:
            sentences = batch[SENTENCES]
        else:
            text = batch[TEXT]
            rows = np.arange(len(batch) + 1)
            sentences = Spans(text.data, text.offsets[:-1], text.offsets[1:], rows)
        batch[TOKENS] = batch[TERMS] = self._find(sentences)


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Tokenize]
