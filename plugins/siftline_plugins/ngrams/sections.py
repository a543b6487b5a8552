"""Divides a text into its body, its attachments and its passages."""

from typing import NamedTuple

import numpy as np

from siftline.plugin import (
    Bytes,
    Indexes,
    Passages,
    Texts,
    Words,
    byte_class,
    find,
    kernel,
    offsets_of,
)
from siftline_plugins.ngrams.groups import Group

# The `mail` stage puts it between a body and the text of its attachments.
FORM_FEED = b"\f"
_FORM_FEEDS = byte_class(FORM_FEED)


class Section(NamedTuple):
    """One part of each document's text, and where that part's terms start and end."""

    text: Texts
    starts: Indexes
    ends: Indexes


def split_sections(text: Texts, terms: Words, tokens: Words) -> list[Section]:
    """The bodies, followed by the attachments if any document has some."""
    starts, ends = terms.offsets[:-1], terms.offsets[1:]
    # A stage that rewrites tokens leaves no way to tell where in the text they stood.
    if tokens.data is not text.data or not _has_form_feed(text.data):
        return [Section(text, starts, ends)]
    parts = [piece.partition(FORM_FEED) for piece in text.pieces()]
    bodies, attached = (Texts.from_bytes([part[at] for part in parts]) for at in (0, 2))
    body_ends = text.offsets[:-1] + np.diff(bodies.offsets)
    middles = np.searchsorted(tokens.starts[terms.token], body_ends)
    return [Section(bodies, starts, middles), Section(attached, middles, ends)]


def part_of(group: Group, starts: Indexes, ends: Indexes, most: int, runs: int) -> Group:
    """The group with only the first `most` terms from each start up to its end.

    Each term has `runs` ids.
    """
    if runs * _total(starts, ends, most) == len(group.ids):
        return group
    starts, ends = runs * starts, runs * np.minimum(ends, starts + most)
    spans = [slice(*span) for span in zip(starts.tolist(), ends.tolist(), strict=True)]

    def names() -> list[str]:
        every_name = group.names()
        return [name for span in spans for name in every_name[span]]

    pieces = [group.ids[span] for span in spans]
    return Group(np.concatenate(pieces), offsets_of(pieces), names)


def passages_of(stretches: list[tuple[Group, int]], replaces: range) -> Passages:
    """From each kind of text, with the number of ids from one passage's start to the next."""
    (first, _), *others = stretches
    ids, bounds = first.ids, first.offsets[np.newaxis]
    for group, _ in others:
        ids, bounds = np.append(ids, group.ids), np.vstack([bounds, group.offsets + len(ids)])

    def names() -> list[str]:
        return [name for group, _ in stretches for name in group.names()]

    return Passages(ids, bounds, np.array([step for _, step in stretches]), replaces, names)


@kernel
def _has_form_feed(data: Bytes) -> bool:
    return find(data, 0, len(data), _FORM_FEEDS) < len(data)


@kernel
def _total(starts: Indexes, ends: Indexes, most: int) -> int:
    total = 0
    for row in range(len(starts)):
        total += min(ends[row] - starts[row], most)
    return total
