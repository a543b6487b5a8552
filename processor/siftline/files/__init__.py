"""Reads documents and their labels from files, folders and standard input."""

from siftline.files.entry import Entry, in_batches
from siftline.files.paths import read_paths

__all__ = ["Entry", "in_batches", "read_paths"]
