"""Hashed n-grams."""

import secrets
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np

from siftline.plugin import (
    FEATURES,
    FIELDS,
    TERMS,
    TEXT,
    TOKENS,
    Batch,
    FeatureIds,
    Features,
    Indexes,
    Options,
    Stage,
    StageType,
    Values,
    about,
    hookimpl,
)
from siftline_plugins.ngrams.groups import (
    Group,
    Sizes,
    byte_group,
    character_group,
    field_group,
    no_group,
    term_group,
)
from siftline_plugins.ngrams.hashing import distinct, occurrences

LONGEST_RUN = 16
UNDECODED = "undecoded"


class NgramOptions(Options, frozen=True):
    words: Annotated[Sizes, about("The shortest and longest run of terms; [0, 0] is none.")] = (
        1,
        2,
    )
    characters: Annotated[Sizes, about("The same for runs of characters in the text.")] = (0, 0)
    bytes: Annotated[
        int,
        about("The length of byte n-grams, which need no known charset; 0 is none.", ge=0, le=8),
    ] = 4
    byte_limit: Annotated[int, about("How many bytes of text give byte n-grams.", ge=1)] = 1000
    fields: Annotated[bool, about("Count the words of headers, markup and signals.")] = True
    tf: Annotated[
        Literal["binary", "count", "relative", "log"],
        about("A feature's value: 1, its count, its count over all counts, or 1 + ln(count)."),
    ] = "binary"

    def __post_init__(self) -> None:
        for low, high in (self.words, self.characters):
            if not (1 <= low <= high <= LONGEST_RUN or low == high == 0):
                raise ValueError(f"a range of n-grams is [0, 0] or lies within [1, {LONGEST_RUN}]")


class Ngrams(Stage[NgramOptions]):
    """Hashes runs of terms, bytes and field words into features. No run of terms crosses a
    sentence boundary."""

    name = "ngrams"
    options_type = NgramOptions
    requires = (TEXT, TOKENS, TERMS)
    provides = (FEATURES,)

    def __init__(self, options: NgramOptions) -> None:
        super().__init__(options)
        self._scatter = np.uint64(secrets.randbits(64) | 1)

    def transform(self, batch: Batch) -> None:
        groups = self._groups(batch) or [no_group(len(batch))]
        every_id, offsets, _, lengths = zip(*groups, strict=True)
        ids, values, bounds = distinct(np.concatenate(every_id), np.array(offsets), self._scatter)
        features = Features(ids, values, bounds, None, lengths)
        if self.options.tf != "binary":
            for group, kept in zip(groups, bounds, strict=True):
                self._count(group, ids, kept, values)
        if batch.explain:
            features.names = [
                name
                for group, kept in zip(groups, bounds, strict=True)
                for name in _names(group, ids, kept)
            ]
        batch.add_features(features)

    def _groups(self, batch: Batch) -> list[Group]:
        options, groups = self.options, []
        if options.words[0]:
            groups.append(term_group(batch[TERMS], batch[TOKENS], options.words))
        if options.characters[0]:
            groups.append(character_group(batch[TEXT], options.characters))
        if options.bytes:
            groups.append(byte_group("bytes", batch[TEXT], options.bytes, options.byte_limit))
        for name, field in sorted(batch.get(FIELDS, {}).items()):
            if not len(field.data):
                continue
            if name == UNDECODED and options.bytes:
                groups.append(byte_group(name, field, options.bytes, options.byte_limit))
            elif name != UNDECODED and options.fields:
                groups.append(field_group(name, field))
        return groups

    def _count(self, group: Group, ids: FeatureIds, bounds: Indexes, values: Values) -> None:
        occurrences(group.ids, group.offsets, ids, bounds, values)
        for start, end in pairwise(bounds.tolist()):
            counts = values[start:end]
            if self.options.tf == "relative":
                counts /= counts.sum()
            elif self.options.tf == "log":
                counts[:] = 1 + np.log(counts, dtype=np.float64)


def _names(group: Group, ids: FeatureIds, bounds: Indexes) -> Iterator[str]:
    """For each kept id, the name of its first appearance in its document."""
    every_id, every_name = group.ids.tolist(), group.names()
    for row, (start, end) in enumerate(pairwise(group.offsets.tolist())):
        named = dict(zip(every_id[start:end][::-1], every_name[start:end][::-1], strict=True))
        yield from map(named.__getitem__, ids[bounds[row] : bounds[row + 1]].tolist())


@hookimpl
def siftline_stages() -> list[StageType]:
    return [Ngrams]
