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
    Passages,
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
from siftline_plugins.ngrams.metadata import metadata_groups
from siftline_plugins.ngrams.sections import part_of, passages_of, split_sections

LONGEST_RUN = 16
BYTES_PER_TERM = 8  # in English, with the stop words and blanks between terms
UNDECODED, HIDDEN, SENDER = "undecoded", "hidden", "sender"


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
    term_limit: Annotated[
        int, about("How many terms of a text, and of its attachments, count as the whole.", ge=1)
    ] = 4000
    passage: Annotated[
        int,
        about("The terms in a passage. Spam is also sought in every passage; 0 is none.", ge=0),
    ] = 64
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
    version = 2
    options_type = NgramOptions
    requires = (TEXT, TOKENS, TERMS)
    provides = (FEATURES,)

    def __init__(self, options: NgramOptions) -> None:
        super().__init__(options)
        self._scatter = np.uint64(secrets.randbits(64) | 1)

    def transform(self, batch: Batch) -> None:
        groups, passages = self._text_groups(batch)
        groups += self._field_groups(batch)
        groups += metadata_groups(batch.documents, batch[TERMS], batch[TOKENS])
        groups = groups or [no_group(len(batch))]
        every_id, offsets, _, lengths = zip(*groups, strict=True)
        ids, values, bounds = distinct(np.concatenate(every_id), np.array(offsets), self._scatter)
        features = Features(ids, values, bounds, None, lengths, passages)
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

    def _text_groups(self, batch: Batch) -> tuple[list[Group], Passages | None]:
        """The groups of the body and then of the attachments, and the passages of all text."""
        options, groups, stretches = self.options, [], []
        text, terms, tokens = batch[TEXT], batch[TERMS], batch[TOKENS]
        sections = split_sections(text, terms, tokens)
        if options.words[0]:
            every_term = term_group(terms, tokens, options.words)
            runs = options.words[1] - options.words[0] + 1
            stretches.append((every_term, runs * options.passage // 2))
        for section, starts, ends in sections:
            if options.words[0]:
                groups.append(part_of(every_term, starts, ends, options.term_limit, runs))
            if options.characters[0]:
                limit = options.term_limit * BYTES_PER_TERM
                groups.append(character_group(section, options.characters, limit))
            if options.bytes:
                groups.append(byte_group("bytes", section, options.bytes, options.byte_limit))
        # Hidden text is in no group: as a passage it can count against a mail, and never for it.
        hidden = batch.get(FIELDS, {}).get(HIDDEN)
        if options.bytes and hidden and len(hidden.data):
            grams = byte_group("bytes", hidden, options.bytes, len(hidden.data))
            stretches.append((grams, options.passage * BYTES_PER_TERM // 2))
        if not stretches or options.passage <= 1:
            return groups, None
        passages = passages_of(stretches, range(len(groups)))
        if not batch.explain:
            passages.names = list  # else the batch could not go to another process
        return groups, passages

    def _field_groups(self, batch: Batch) -> list[Group]:
        options, groups = self.options, []
        for name, field in sorted(batch.get(FIELDS, {}).items()):
            if name in (HIDDEN, SENDER) or not len(field.data):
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
