"""Finds out how well a pipeline does on labelled documents, starting from an empty model."""
