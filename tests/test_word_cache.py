import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftline.plugin import WordCache, words_from

word = st.text("abé字\r ", min_size=1, max_size=3)
document = st.tuples(
    st.lists(st.lists(word, max_size=8), max_size=3), st.sampled_from([None, "en", "de"])
)


def rewrite(words, language):
    return ["" if word[0] == "a" else f"{language}:{word * 9}" for word in words]


@given(st.lists(st.lists(document, max_size=4), max_size=5), st.sampled_from([1, 2, 3, 8, 4096]))
def test_any_capacity_gives_what_the_function_alone_gives(batches, capacity):
    cache, results = WordCache(rewrite, capacity), []
    for batch in batches:
        tokens = words_from(sentences for sentences, _ in batch)
        results.append((tokens, cache(tokens, [language for _, language in batch])))
    # Checked only now, because a later batch must not disturb an earlier result.
    for batch, (tokens, terms) in zip(batches, results, strict=True):
        plain = [rewrite(words, one[1]) for words, one in zip(tokens.lists(), batch, strict=True)]
        assert terms.lists() == [list(filter(None, words)) for words in plain]
        kept = [at for at, term in enumerate(term for words in plain for term in words) if term]
        assert terms.token.tolist() == kept
        assert terms.sentence.tolist() == tokens.sentence[kept].tolist()
        assert terms.hashes.tolist() == words_from([[terms.strings()]]).hashes.tolist()


def test_one_batch_may_hold_far_more_words_than_the_cache():
    words = [f"w{number}" for number in range(5000)] * 2
    cache = WordCache(rewrite, 16)
    for _ in range(2):
        assert cache(words_from([[words]]), ["en"]).strings() == rewrite(words, "en")


def test_the_function_runs_once_for_each_word_and_language():
    calls = []
    cache = WordCache(lambda words, language: calls.extend((w, language) for w in words) or words)
    for _ in range(2):
        cache(words_from([[["x", "y", "x"]], [["x"]], [["y"]]]), ["en", "de", "en"])
    assert sorted(calls) == [("x", "de"), ("x", "en"), ("y", "en")]


def test_a_full_cache_starts_afresh():
    calls = []
    cache = WordCache(lambda words, language: calls.extend(words) or words, 8)
    for words in (["first"], [f"w{number}" for number in range(9)], ["first"]):
        cache(words_from([[words]]), [None])
    assert calls.count("first") == 2


def test_a_failure_leaves_no_word_without_its_result():
    cache = WordCache(lambda words, language: [word.replace("!", "\n") for word in words])
    with pytest.raises(ValueError, match="line break"):
        cache(words_from([[["good", "bad!"]]]), [None])
    assert cache(words_from([[["good"]]]), [None]).strings() == ["good"]
