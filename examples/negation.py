from siftline.plugin import token_stage

NEGATIONS = {"no", "not", "never", "nothing", "hardly", "without", "cannot"}


@token_stage
def negation(words: list[str], reach: int = 5) -> list[str]:
    """Marks the words after a negation, so that "not good" does not count as "good"."""
    negates = [word.lower() in NEGATIONS or word.lower().endswith(("n't", "n’t")) for word in words]
    marked = [any(negates[max(at - reach, 0) : at]) for at in range(len(words))]
    return [f"not_{word}" if mark else word for word, mark in zip(words, marked, strict=True)]
