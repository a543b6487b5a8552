"""Errors whose message is meant for the user: the command line prints them as one line."""


class SiftlineError(Exception):
    """Base of every error that Siftline raises on purpose."""


class ConfigError(SiftlineError):
    """A setting, stage or plugin is wrong or missing."""


class InputError(SiftlineError, ValueError):
    """One document, label, record or file is at fault. Nothing was changed."""


class StateError(SiftlineError):
    """A journal, snapshot or model cannot be used."""
