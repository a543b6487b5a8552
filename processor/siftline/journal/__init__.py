"""The log of labels that a model is a pure function of."""
