"""Libraries that name the language of some words, among the allowed ones if any are given."""

from collections.abc import Callable, Collection

import pycld2

from siftline.plugin import ConfigError, import_extra

Detect = Callable[[bytes], str | None]

# CLD2 has some retired codes, and some for scripts, jokes and languages outside ISO 639-1.
_RENAMED = {"iw": "he", "jw": "jv", "zh-Hant": "zh", "sr-ME": "sr", "no": "nb"}
_CODES = {
    code: _RENAMED.get(code, code)
    for _, code in pycld2.LANGUAGES
    if code in _RENAMED or (len(code) == 2 and code not in ("un", "xx"))
}
_GUESS_FROM_BYTES = 24
"""From this length on, CLD2's best guess is taken even where it is not sure."""
# Plain text, no hints and no extra output. A keyword would add a third to the time of a call.
_BEFORE_BEST_EFFORT = True, *[None] * 4, *[False] * 7


def cld2(allowed: Collection[str]) -> Detect:
    _check(allowed, _CODES.values(), "CLD2")
    codes = {own: code for own, code in _CODES.items() if code in allowed}
    hints = ",".join(codes)

    def detect_allowed(sample: bytes) -> str | None:
        if (found := _detect(sample)) in allowed:
            return found
        # CLD2 cannot leave languages out, but hints move it to a close one, as from Malay to
        # Indonesian.
        try:
            guesses = pycld2.detect(sample, True, bestEffort=True, hintLanguageHTTPHeaders=hints)[2]
        except pycld2.error:
            return None
        return next((codes[guess[1]] for guess in guesses if guess[1] in codes), None)

    return detect_allowed if allowed else _detect


def lingua(allowed: Collection[str]) -> Detect:
    library = import_extra("lingua", "lingua", "language.detector = lingua")
    known = {one.iso_code_639_1.name.lower(): one for one in library.Language.all()}
    _check(allowed, known, "Lingua")
    chosen = [known[code] for code in allowed or known]
    detector = library.LanguageDetectorBuilder.from_languages(*chosen).build()

    def detect(sample: bytes) -> str | None:
        found = detector.detect_language_of(sample.decode(errors="ignore"))
        return None if found is None else str(found.iso_code_639_1.name.lower())

    return detect


def _detect(sample: bytes) -> str | None:
    try:
        found = pycld2.detect(sample, *_BEFORE_BEST_EFFORT, len(sample) >= _GUESS_FROM_BYTES)
    except pycld2.error:  # an earlier stage left bytes that are not UTF-8
        return None
    return _CODES.get(found[2][0][1])


def _check(allowed: Collection[str], known: Collection[str], detector: str) -> None:
    for code in allowed:
        if code not in known:
            listed = " ".join(sorted(set(known)))
            raise ConfigError(f"language.allowed: {detector} has no {code!r}; it knows {listed}")
