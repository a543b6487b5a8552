"""Settings for reading documents from files."""

from siftline.config.options import Options


class FileOptions(Options, frozen=True, kw_only=True):
    pass
