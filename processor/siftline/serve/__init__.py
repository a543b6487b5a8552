"""Answers at once, over HTTP and the spamd protocol."""
