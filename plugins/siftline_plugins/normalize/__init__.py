"""Reduces tokens to terms."""

from collections.abc import Sequence
from typing import Annotated, Literal

import Stemmer

from siftline.plugin import TERMS, Batch, Options, Stage, StageType, WordCache, about, hookimpl
from siftline_plugins.normalize.stop_words import STOP_WORDS


class NormalizeOptions(Options, frozen=True):
    stopwords: Annotated[bool, about("Drop the language's commonest function words.")] = True
    stemmer: Annotated[Literal["snowball", "none"], about("How words are cut to stems.")] = (
        "snowball"
    )


class Normalize(Stage[NormalizeOptions]):
    """Folds case, drops stop words and stems, in each document's language."""

    name = "normalize"
    options_type = NormalizeOptions
    requires = provides = (TERMS,)

    def __init__(self, options: NormalizeOptions) -> None:
        super().__init__(options)
        self._cache = WordCache(self._rewrite)
        self._stemmers: dict[str | None, Stemmer.Stemmer | None] = {None: None}

    def transform(self, batch: Batch) -> None:
        batch[TERMS] = self._cache(batch[TERMS], batch.languages())

    def _rewrite(self, words: list[str], language: str | None) -> Sequence[str]:
        words = "\n".join(words).casefold().replace("’", "'").split("\n")
        if self.options.stopwords and (stop_words := STOP_WORDS.get(language)):
            words = ["" if word in stop_words else word for word in words]
        if self.options.stemmer == "snowball" and (stemmer := self._stemmer(language)):
            words = stemmer.stemWords(words)
        return words

    def _stemmer(self, language: str | None) -> Stemmer.Stemmer | None:
        if language not in self._stemmers:
            try:
                self._stemmers[language] = Stemmer.Stemmer(language, maxCacheSize=0)
            except KeyError:
                self._stemmers[language] = None
        return self._stemmers[language]


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Normalize]
