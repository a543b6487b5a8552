"""A server for SpamAssassin's clients."""

from siftline.serve.spamd.server import listen

__all__ = ["listen"]
