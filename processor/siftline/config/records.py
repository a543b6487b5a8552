"""Settings for the user's own record layout."""

from siftline.config.options import Options


class RecordOptions(Options, frozen=True, kw_only=True):
    pass
