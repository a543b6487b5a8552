"""Keeps the classes that have no documents out of verdicts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from siftline.jit.arrays import Doubles


class Standing(NamedTuple):
    """The model as one row met it."""

    known: int
    """Its number of classes, or 0 if they are too few to score."""
    trained: bool
    hidden: tuple[int, ...]
    """The numbers of the classes without documents."""


def move_probabilities(
    probabilities: Doubles, standings: Sequence[Standing], merged: Mapping[int, int], several: bool
) -> None:
    """Give a merged class's probability to its heir, and share out that of other hidden ones."""
    for old, new in merged.items():
        combine = np.maximum if several else np.add
        probabilities[:, new] = combine(probabilities[:, new], probabilities[:, old])
    for row, standing in enumerate(standings):
        if standing.hidden:
            probabilities[row, list(standing.hidden)] = 0
            if not several:
                probabilities[row] /= max(probabilities[row].sum(), np.finfo(np.float64).tiny)
