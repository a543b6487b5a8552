"""A small Python plugin, to time what one costs."""

from siftline.plugin import word_stage


@word_stage
def shorten(word: str) -> str:
    return word[:8]
