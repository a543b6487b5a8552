"""Regular expressions that users write."""

import regex

from siftline.plugin import ConfigError


def compile_pattern(pattern: str, setting: str) -> regex.Pattern[str]:
    """Raises ConfigError, naming the setting."""
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise ConfigError(f"{setting}: {pattern!r} is no regular expression: {error}") from error
