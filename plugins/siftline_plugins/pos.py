"""Parts of speech, from the Hanover Tagger."""

from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from siftline.plugin import (
    FIELDS,
    TERMS,
    TOKENS,
    Batch,
    Options,
    Stage,
    StageType,
    Texts,
    Words,
    about,
    hookimpl,
    import_extra,
    sentence_lists,
)

Tag = Literal[
    "NOUN", "PROPN", "VERB", "AUX", "ADJ", "ADV", "PRON", "DET", "ADP", "CONJ", "NUM", "X"
]

# For each language its model, and how the model's own tags (CLAWS5, STTS) start for each of ours.
_ENGLISH = {
    "NOUN": "NN", "PROPN": "NP", "VERB": "VV", "AUX": "VB VD VH VM", "ADJ": "AJ ORD",
    "ADV": "AV XX", "PRON": "PN EX", "DET": "AT D", "ADP": "PR", "CONJ": "CJ", "NUM": "CRD",
}  # fmt: skip
_GERMAN = {
    "NOUN": "NN", "PROPN": "NE", "VERB": "VV", "AUX": "VA VM", "ADJ": "ADJ",
    "ADV": "ADV PROAV PWAV PTKNEG", "PRON": "PPER PRF PREL PDS PIS PWS PPOSS",
    "DET": "ART PDAT PIAT PWAT PPOSAT", "ADP": "AP", "CONJ": "KO", "NUM": "CARD",
}  # fmt: skip
_MODELS = {"en": ("morphmodel_en.pgz", _ENGLISH), "de": ("morphmodel_ger.pgz", _GERMAN)}

# The tagger's work grows faster than a word or a sentence does.
LONGEST_WORD = 32
LONGEST_SENTENCE = 100


class PosOptions(Options, frozen=True):
    features: Annotated[bool, about("Let `ngrams` count tags and pairs of tags.")] = True
    keep: Annotated[tuple[Tag, ...], about("Drop terms with other tags; empty keeps all.")] = ()


class Pos(Stage[PosOptions]):
    """Tags the parts of speech in English and German (extra `pos`).

    A text of no known language is taken for English, and those in others pass unchanged.
    """

    name = "pos"
    options_type = PosOptions
    requires = (TOKENS, TERMS)
    provides = (TERMS, FIELDS)

    def __init__(self, options: PosOptions) -> None:
        super().__init__(options)
        _tagger("en")

    def transform(self, batch: Batch) -> None:
        documents = [
            [_tags(words, language or "en") for words in sentences]
            for sentences, language in zip(
                sentence_lists(batch[TOKENS]), batch.languages(), strict=True
            )
        ]
        fields = dict(batch[FIELDS]) if FIELDS in batch else {}
        if self.options.features:
            lines = ["\n".join(map(" ".join, sentences)).strip() for sentences in documents]
            fields["pos"] = Texts.from_strings(lines)
        batch[FIELDS] = fields
        if self.options.keep:
            wanted = {"", *self.options.keep}
            kept = [tag in wanted for sentences in documents for tags in sentences for tag in tags]
            batch[TERMS] = _only(batch[TERMS], np.array(kept, np.bool_))


def _tags(words: list[str], language: str) -> list[str]:
    if language not in _MODELS:
        return [""] * len(words)
    ends = [word[-LONGEST_WORD:] for word in words]
    return [
        _common_tag(tag, language)
        for start in range(0, len(ends), LONGEST_SENTENCE)
        for tag in _tagger(language).tag_sent(ends[start : start + LONGEST_SENTENCE], taglevel=0)
    ]


@cache
def _common_tag(own: str, language: str) -> str:
    starts = _MODELS[language][1]
    return next((tag for tag in starts if own.startswith(tuple(starts[tag].split()))), "X")


@cache
def _tagger(language: str) -> Any:
    library = import_extra("HanTa.HanoverTagger", "pos", "the stage pos")
    # Given a bare name, it would unpickle a file of that name in the working folder.
    return library.HanoverTagger(str(files("HanTa") / _MODELS[language][0]))


def _only(terms: Words, tokens: NDArray[np.bool_]) -> Words:
    """The terms that come from the flagged tokens."""
    at = np.flatnonzero(tokens[terms.token])
    spans = terms.starts[at], terms.ends[at], np.searchsorted(at, terms.offsets)
    return Words(terms.data, *spans, terms.sentence[at], terms.token[at])


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Pos]
