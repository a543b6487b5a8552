"""Stored models, which spare a reader the replay of the journal up to their position."""
