"""The `siftline` command."""
