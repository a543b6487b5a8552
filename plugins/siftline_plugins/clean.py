"""Unicode normalization, and removal of control characters."""

import unicodedata

import regex

from siftline.plugin import TEXT, Batch, Options, Stage, StageType, Texts, hookimpl

_UNSEEN = regex.compile(r"[^\P{C}\n\t]")


class Clean(Stage[Options]):
    """Normalizes Unicode and removes control characters."""

    name = "clean"
    requires = provides = (TEXT,)

    def transform(self, batch: Batch) -> None:
        texts = [_UNSEEN.sub("", text) for text in batch[TEXT].strings()]
        batch[TEXT] = Texts.from_strings([unicodedata.normalize("NFKC", text) for text in texts])


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Clean]
