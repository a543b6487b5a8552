"""Language detection."""

import pycld2

from siftline.plugin import LANGUAGE, TEXT, Batch, Options, Stage, StageType, hookimpl


class Language(Stage[Options]):
    """Names each text's language."""

    name = "language"
    requires = (TEXT,)
    provides = (LANGUAGE,)

    def transform(self, batch: Batch) -> None:
        codes = [pycld2.detect(text[:400], True)[2][0][1] for text in batch[TEXT].strings()]
        batch[LANGUAGE] = [None if code == "un" else code for code in codes]


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Language]
