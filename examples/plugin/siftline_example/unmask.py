"""A stage on words."""

from siftline.plugin import word_stage

LETTERS = str.maketrans("013457", "oieast")


@word_stage
def unmask(word: str) -> str:
    """Reads the digits in a word as letters, so that ch34p is cheap."""
    return word.translate(LETTERS) if word[0].isalpha() else word
