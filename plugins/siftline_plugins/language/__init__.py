"""Language detection."""

from typing import Annotated

import pycld2

from siftline.plugin import LANGUAGE, TEXT, Batch, Options, Stage, StageType, about, hookimpl
from siftline_plugins.language.sample import samples

# CLD2 has some retired codes, and some for scripts, jokes and languages outside ISO 639-1.
_RENAMED = {"iw": "he", "jw": "jv", "zh-Hant": "zh", "sr-ME": "sr", "no": "nb"}
_CODES = {
    code: _RENAMED.get(code, code)
    for _, code in pycld2.LANGUAGES
    if code in _RENAMED or (len(code) == 2 and code not in ("un", "xx"))
}
_GUESS_FROM_BYTES = 24
"""From this length on, CLD2's best guess is taken even where it is not sure."""


class LanguageOptions(Options, frozen=True):
    fixed: Annotated[
        str, about("The ISO 639-1 code of every text; empty to detect.", pattern="^([a-z]{2})?$")
    ] = ""
    sample_bytes: Annotated[int, about("How much of a text's first words is examined.", ge=1)] = 200
    min_bytes: Annotated[int, about("A text with fewer bytes of words has no language.", ge=1)] = 12


class Language(Stage[LanguageOptions]):
    """Names each text's language by its ISO 639-1 code, or None if that cannot be told."""

    name = "language"
    options_type = LanguageOptions
    requires = (TEXT,)
    provides = (LANGUAGE,)

    def transform(self, batch: Batch) -> None:
        options = self.options
        codes: list[str | None] = [options.fixed] * len(batch)
        if not options.fixed:
            codes = [
                _detect(sample) if len(sample) >= options.min_bytes else None
                for sample in samples(batch[TEXT], options.sample_bytes)
            ]
        batch[LANGUAGE] = codes


def _detect(sample: bytes) -> str | None:
    try:
        found = pycld2.detect(sample, True, bestEffort=len(sample) >= _GUESS_FROM_BYTES)
    except pycld2.error:  # an earlier stage left bytes that are not UTF-8
        return None
    return _CODES.get(found[2][0][1])


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Language]
