"""Settings for what may be taught, and how long it is kept."""

from siftline.config.options import Options


class FeedbackOptions(Options, frozen=True, kw_only=True):
    pass


class JournalOptions(Options, frozen=True, kw_only=True):
    pass
