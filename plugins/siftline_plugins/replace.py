"""Regular-expression rules."""

from typing import Annotated

import regex

from siftline.plugin import (
    TEXT,
    Batch,
    ConfigError,
    Options,
    Stage,
    StageType,
    Texts,
    about,
    hookimpl,
)
from siftline_plugins.patterns import compile_pattern


class ReplaceOptions(Options, frozen=True):
    rules: Annotated[
        tuple[tuple[str, str], ...],
        about(r"Pairs of a pattern and its replacement, applied in order; `\1` is a group."),
    ] = ()


class Replace(Stage[ReplaceOptions]):
    """Rewrites the text by regular expressions."""

    name = "replace"
    options_type = ReplaceOptions
    requires = provides = (TEXT,)

    def __init__(self, options: ReplaceOptions) -> None:
        super().__init__(options)
        self._rules = [(_checked(*rule), rule[1]) for rule in options.rules]

    def transform(self, batch: Batch) -> None:
        texts = batch[TEXT].strings()
        for pattern, replacement in self._rules:
            texts = [pattern.sub(replacement, text) for text in texts]
        batch[TEXT] = Texts.from_strings(texts)


def _checked(pattern: str, replacement: str) -> regex.Pattern[str]:
    compiled = compile_pattern(pattern, "replace.rules")
    # A bad replacement shows only at a match, so try it on one that has the same groups.
    names = {number: f"?P<{name}>" for name, number in compiled.groupindex.items()}
    groups = "".join(f"({names.get(number + 1, '')})" for number in range(compiled.groups))
    try:
        regex.sub(groups, replacement, "")
    except (regex.error, IndexError) as error:
        raise ConfigError(f"replace.rules: the replacement {replacement!r}: {error}") from error
    return compiled


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Replace]
