"""Stems and dictionary forms, from libraries."""

from collections.abc import Callable
from functools import cache

import Stemmer

from siftline.plugin import import_extra

Reduce = Callable[[list[str]], list[str]]
ByLanguage = Callable[[str | None], Reduce | None]


def stemmers(name: str) -> ByLanguage:
    """Porter's and Lancaster's rules are for English, but whoever asks for them gets them."""
    if name == "snowball":
        return cache(_snowball)
    if name == "porter":
        porter = _snowball("porter")
        return lambda language: porter
    if name == "lancaster":
        nltk = import_extra("nltk.stem", "text", "normalize.stemmer = lancaster")
        stem = nltk.LancasterStemmer().stem
        return lambda language: lambda words: [word and stem(word) for word in words]
    return lambda language: None


def lemmatizers() -> ByLanguage:
    """A text of no known language is taken for English."""
    # simplemma makes "playe" of "playing", so English has a dictionary of its own.
    english = import_extra("lemminflect", "text", "normalize.lemmatize").getAllLemmas
    strategies = import_extra("simplemma.strategies", "text", "normalize.lemmatize")
    # Its default keeps eight languages, and a mixed stream would reload them for seconds each.
    dictionaries = strategies.StreamDictionaryFactory(cache_max_size=256)
    look_up = strategies.DefaultStrategy(dictionary_factory=dictionaries).get_lemma

    def english_lemma(word: str) -> str:
        readings = english(word)
        lemmas = (readings[tag][0] for tag in ("AUX", "VERB", "NOUN", "ADJ") if tag in readings)
        return next((lemma for lemma in lemmas if lemma != word), word)

    @cache
    def lemmatizer(language: str | None) -> Reduce | None:
        if language in (None, "en"):
            return lambda words: [word and english_lemma(word) for word in words]
        try:
            dictionaries.get_dictionary(language)
        except ValueError:  # it has no dictionary for this language
            return None
        return lambda words: [word and (look_up(word, language) or word) for word in words]

    return lemmatizer


def _snowball(language: str | None) -> Reduce | None:
    try:
        return Stemmer.Stemmer(language, maxCacheSize=0).stemWords if language else None
    except KeyError:
        return None
