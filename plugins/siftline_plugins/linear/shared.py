"""The model that everybody shares, and the working memory for scoring with it."""

from typing import NamedTuple

import numpy as np

from siftline.plugin import Doubles, Indexes, Values, inline, kernel
from siftline_plugins.linear.lists import Table, is_listed

BLOCK = 256
"""How many features are looked up at once. Their rows must stay in the CPU's cache."""
LANES = 16
"""Loops over many classes are padded to a multiple of this, so that all steps are vectors."""
KEPT_BYTES = 2**21
"""While nothing is learned, so much of the long lists stays spread over the classes."""

# A class with this many documents has half its full vote.
HALF_VOTE = 12.0
# A class is small below a fifth of the second largest, or of 100 documents, and is held back.
SMALL_SHARE = 0.2
LARGE_CLASS = 100.0
SMALL_PENALTY = 2.0
# Beside two classes of ten documents, one of a label or two may be a typing error.
NEW_CLASS = 2.5
ESTABLISHED_CLASS = 10.0
NEW_PENALTY = 20.0

OWN_WORTH, REST_WORTH, VOTE, PENALTY = range(4)
WEIGHED, VOTED, LENGTH = range(3)
PLAIN, STRESSED = range(2)
SEEN, RATIOS, WEIGHTS = range(3)
COUNTS, OWN, REST, STRESSES = range(4)
SPREAD_RATIOS, SPREAD_WEIGHTS = range(2)


class Shared(NamedTuple):
    """The shared model, with the options that scoring needs."""

    table: Table
    documents: Doubles
    """How many documents each class has. A doubted label counts as less than one."""
    total: Doubles
    """How many there are in all, as its one item."""
    emphasis: float
    vote: float
    smoothing: float
    """Documents that each side of a ratio is taken to have with a feature before any is seen."""


class Scratch(NamedTuple):
    """Working memory for one call of a kernel. `new_scratch` makes it."""

    classes: Doubles
    """What follows from the sizes of the classes: OWN_WORTH, REST_WORTH, VOTE and PENALTY."""
    block: Values
    """For each feature of a block: the documents that it was SEEN in, its RATIOS and WEIGHTS."""
    listed: Values
    """For each class, numbered as in lists: one feature's COUNTS, the OWN and REST worth, and
    whether the class STRESSES features."""
    spread: Values
    """For some features, the SPREAD_RATIOS and SPREAD_WEIGHTS of each class. Before the first
    ratio stands the strongest. The last place is for a feature that is not kept."""
    spread_slots: Indexes
    """The slot of the feature that each place keeps, counted from 1."""
    sums: Doubles
    """WEIGHED and VOTED for each class, and the squared LENGTH, both PLAIN and STRESSED."""
    stressed: Values
    """Each feature's value after emphasis, for the rows that were scored."""


@kernel
def new_scratch(shared: Shared, vote_factor: float, features: int, is_fixed: bool) -> Scratch:
    """The model `is_fixed` if it learns nothing while this memory is in use."""
    classes = len(shared.documents)
    width = -(-classes // LANES) * LANES if is_listed(shared.table) else classes
    kept = 0
    if is_fixed and is_listed(shared.table):
        kept = 1
        while 2 * kept <= min(KEPT_BYTES // (8 * width), features // LANES):
            kept *= 2
    scratch = Scratch(
        np.empty((4, classes)),
        np.empty((3, BLOCK), np.float32),
        np.zeros((4, width + 1), np.float32),
        np.empty((kept + 1, 2, width + 1), np.float32),
        np.zeros(kept, np.int64),
        np.empty((3, width)),
        np.empty(features, np.float32),
    )
    size_up(shared, vote_factor, scratch)
    return scratch


@inline
def size_up(shared: Shared, vote_factor: float, scratch: Scratch) -> None:
    """Fill in what follows from the number of documents in each class.

    One document counts for OWN_WORTH in its class, and for REST_WORTH among the rest.
    """
    total, classes, listed = shared.total[0], scratch.classes, scratch.listed
    largest = second = 0.0
    for size in shared.documents:
        second, largest = max(second, min(size, largest)), max(size, largest)
    for number in range(len(shared.documents)):
        size = shared.documents[number]
        rest = max(total - size, 0.0)
        # Both sides are scaled to about the smaller one, which is all that can be compared.
        even = 2 / (1 / (size + 1) + 1 / (rest + 1))
        classes[OWN_WORTH, number] = even / (size + 1)
        classes[REST_WORTH, number] = even / (rest + 1)
        classes[VOTE, number] = (
            shared.vote * vote_factor * min(size, rest) / (min(size, rest) + HALF_VOTE)
        )
        shortfall = SMALL_SHARE * min(second, LARGE_CLASS) / max(size, 1.0)
        classes[PENALTY, number] = SMALL_PENALTY * np.log(shortfall) if shortfall > 1 else 0.0
        if size < NEW_CLASS and second >= ESTABLISHED_CLASS:
            classes[PENALTY, number] = NEW_PENALTY
        listed[OWN, number + 1] = classes[OWN_WORTH, number]
        listed[REST, number + 1] = classes[REST_WORTH, number]
        listed[STRESSES, number + 1] = classes[PENALTY, number] != NEW_PENALTY
