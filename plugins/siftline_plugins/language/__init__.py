"""Language detection."""

from typing import Annotated, Literal

from siftline.plugin import LANGUAGE, TEXT, Batch, Options, Stage, StageType, about, hookimpl
from siftline_plugins.language.detectors import cld2, lingua
from siftline_plugins.language.sample import samples
from siftline_plugins.language.shortcuts import clear_languages


class LanguageOptions(Options, frozen=True):
    fixed: Annotated[
        str, about("The ISO 639-1 code of every text; empty to detect.", pattern="^([a-z]{2})?$")
    ] = ""
    allowed: Annotated[
        tuple[str, ...], about("The only codes that may be detected; empty allows all.")
    ] = ()
    detector: Annotated[
        Literal["cld2", "lingua"],
        about("CLD2, or Lingua, which is slow but more exact on short texts (extra `lingua`)."),
    ] = "cld2"
    sample_bytes: Annotated[int, about("How much of a text's first words is examined.", ge=1)] = 200
    min_bytes: Annotated[int, about("A text with fewer bytes of words has no language.", ge=1)] = 12


class Language(Stage[LanguageOptions]):
    """Names each text's language by its ISO 639-1 code, or None if that cannot be told."""

    name = "language"
    version, oldest_version = 2, 1
    options_type = LanguageOptions
    requires = (TEXT,)
    provides = (LANGUAGE,)

    def __init__(self, options: LanguageOptions) -> None:
        super().__init__(options)
        self._detect = (cld2 if options.detector == "cld2" else lingua)(options.allowed)

    def transform(self, batch: Batch) -> None:
        options = self.options
        if options.fixed:
            fixed: list[str | None] = [options.fixed] * len(batch)
            batch[LANGUAGE] = fixed
            return
        words = samples(batch[TEXT], options.sample_bytes)
        clear = clear_languages(words)
        if options.allowed:
            clear = [code if code in options.allowed else None for code in clear]
        data, offsets, least = words.data.tobytes(), words.offsets.tolist(), options.min_bytes
        batch[LANGUAGE] = [
            code or self._detect(data[start:end]) if end - start >= least else None
            for code, start, end in zip(clear, offsets, offsets[1:], strict=False)
        ]


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Language]
