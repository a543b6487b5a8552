"""Settings for the HTTP and spamd servers."""

from siftline.config.options import Options


class ServeOptions(Options, frozen=True, kw_only=True):
    pass
