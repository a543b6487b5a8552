import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

from siftline import ConfigError, Document
from siftline.plugin import LANGUAGE, TERMS, Batch, words_from
from siftline_plugins.normalize import Normalize, NormalizeOptions
from siftline_plugins.normalize.stop_words import STOP_WORDS
from toolbox.support import fingerprint, terms

STAGE = Normalize(NormalizeOptions())
SNOWBALL = {"en": "english", "de": "german", "ru": "russian"}


def reference(word, language):
    word = word.casefold().replace("’", "'")
    if word in STOP_WORDS.get(language, ()):
        return ""
    return Stemmer.Stemmer(SNOWBALL[language]).stemWord(word) if language in SNOWBALL else word


word = st.sampled_from(["The", "DIE", "и", "Running", "Straßen", "it’s", "ΟΔΟΣ", "İ", "книгами"])
word |= st.text(st.characters(exclude_characters="\n", codec="utf-8"), min_size=1, max_size=8)


@given(st.lists(st.tuples(st.lists(word), st.sampled_from([None, "zh", *SNOWBALL])), max_size=5))
def test_it_agrees_with_a_word_by_word_version(documents):
    batch = Batch([Document(text="")] * len(documents))
    batch[TERMS] = words_from([words] for words, _ in documents)
    batch[LANGUAGE] = [language for _, language in documents]
    STAGE.transform(batch)
    assert batch[TERMS].lists() == [
        [term for word in words if (term := reference(word, language))]
        for words, language in documents
    ]


@pytest.mark.parametrize(
    ("setting", "text", "expected"),
    [
        ("stemmer=snowball", "generously dying skies", "generous die sky"),
        ("stemmer=porter", "generously dying skies caresses", "gener dy ski caress"),
        ("stemmer=lancaster", "the maximum presumably owed", "maxim presum ow"),
        ("stemmer=none", "The Ponies", "ponies"),
        ("lemmatize=true", "Playing plays played", "play play play"),
        ("lemmatize=true", "the mice had better studies", "mouse have good study"),
        ("stopwords=false", "The end of it", "the end of it"),
        ("numbers=keep", "pay 1,200.50 mp3", "pay 1,200.50 mp3"),
        ("numbers=drop", "pay 1,200.50 mp3 ٣", "pay mp3"),
        ("numbers=fold", "pay 1,200.50 mp3 7", "pay 0 mp3 0"),
        ("case=keep", "The FREE Offers RUNNING iPhones", "FREE Offer RUN iPhon"),
    ],
)
def test_options(setting, text, expected):
    assert terms(text, "language.fixed=en", f"normalize.{setting}") == expected.split()


@pytest.mark.parametrize(
    ("language", "setting", "text", "expected"),
    [
        ("de", "lemmatize=true", "Die Häuser aßen Straßen", "haus essen strasse"),
        ("eu", "lemmatize=true", "etxeetan", "etxe"),  # no dictionary, so a stem
        ("nb", "stemmer=snowball", "bilene og husene", "bil hus"),
        ("", "stemmer=porter", "ponies", "poni"),
        ("", "lemmatize=true", "playing", "play"),
    ],
)
def test_other_and_unknown_languages(language, setting, text, expected):
    assert terms(text, f"language.fixed={language}", f"normalize.{setting}") == expected.split()


def test_a_stop_list_is_read_as_people_save_it_and_replaces_the_built_in_one(tmp_path):
    (tmp_path / "stop.txt").write_bytes("\ufeff# end\r\nDear, REGARDS\r\n\r\nit’s | end".encode())
    (tmp_path / "site.toml").write_text('normalize.stopwords = "stop.txt"')
    text = "Dear Bob, it's the end. Regards"
    assert terms(text, file=tmp_path / "site.toml") == ["bob", "the", "end"]


def test_the_fingerprint_follows_a_stop_lists_words_and_not_its_place(tmp_path):
    prints = []
    for name, words in (("a", "x y"), ("b", "y\nx\n"), ("a", "x z")):
        (tmp_path / name).write_text(words)
        prints.append(fingerprint(f"normalize.stopwords={tmp_path / name}"))
    assert prints[0] == prints[1] != prints[2]


def test_a_missing_stop_list_is_named():
    with pytest.raises(ConfigError, match=r"normalize\.stopwords: nowhere\.txt: No such file"):
        terms("", "normalize.stopwords=nowhere.txt")
