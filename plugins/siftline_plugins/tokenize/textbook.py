"""The tokenizers that work on strings."""

from collections.abc import Callable

from siftline.plugin import Spans, Words, import_extra, words_from
from siftline_plugins.patterns import compile_pattern

# Long enough for a link, and short enough that no stemmer is slow.
MAX_TOKEN_LENGTH = 256
WORDPUNCT = r"\w+|[^\w\s]+"


def tokenizer(method: str, pattern: str) -> Callable[[Spans], Words]:
    split = _splitter(method, pattern)
    return lambda sentences: words_from(
        ([token[:MAX_TOKEN_LENGTH] for token in split(sentence)] for sentence in document)
        for document in sentences.lists()
    )


def _splitter(method: str, pattern: str) -> Callable[[str], list[str]]:
    if method == "whitespace":
        return str.split
    if method == "treebank":
        nltk = import_extra("nltk.tokenize", "text", "tokenize.method = treebank")
        treebank = nltk.TreebankWordTokenizer()
        # Its rules know only the straight apostrophe.
        return lambda sentence: treebank.tokenize(sentence.replace("’", "'"))
    token = compile_pattern(pattern or WORDPUNCT, "tokenize.pattern")
    return lambda sentence: [match[0] for match in token.finditer(sentence)]
