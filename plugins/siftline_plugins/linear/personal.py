"""Each user's own model, which shifts the shared one's logits for that user alone.

It remembers what the user said of a document, of a sender and of terms. An entry holds a class
and a strength. A label of that class adds to the strength, and any other takes from it until the
entry changes sides.
"""

from typing import NamedTuple

import numpy as np

from siftline.plugin import NO_CLASS, Doubles, inline, kernel
from siftline_plugins.linear.doubt import Claim
from siftline_plugins.linear.lists import slot_mask
from siftline_plugins.linear.logits import lead
from siftline_plugins.linear.recent import (
    ABSENT,
    Recent,
    claim,
    expect,
    new_recent,
    owned_key,
    place_of,
)
from siftline_plugins.linear.rowwise import Rows
from siftline_plugins.linear.scoring import documents_with
from siftline_plugins.linear.shared import Shared

# In log-odds: a document that the user has labelled is sure.
OWN_DOCUMENT_LEAD = 9.0
# A sender's tally stops at this many labels, so that a change of mind is soon heard.
MOST_SENDER_LABELS = 3.0
SENDER_GAIN = 1.1
# An address can be forged and a list can carry spam, so a liked sender is no free pass. It gets
# only the credit that has lately been needed to bring its good mail this far below even odds.
LIKED_LEAD = 6.5
MOST_LIKED = 5.0
DOUBT_MEMORY = 2.0
LEAST_DOUBT = 1e-6
TERM_RATE = 1.0
MOST_TERMS = 512
LEAST_ERROR = 0.1
# A term is kept only once other documents have it too, so no document can be read from the table.
LEAST_DOCUMENTS = 1.5

CLASS, STRENGTH, DOUBTED = range(3)
_HAS_TERMS = np.uint64(1)


class Personal(NamedTuple):
    tallies: Recent
    """By user and sender or document, with how much the shared model has DOUBTED a sender's ham."""
    terms: Recent
    """By user and feature of the first group."""


class Subject(NamedTuple):
    """The keys of one document. Each is 0 if there is no such thing."""

    user: np.uint64
    sender: np.uint64
    content: np.uint64


def new_personal(bits: int) -> Personal:
    return Personal(new_recent(bits, 3), new_recent(max(bits - 1, 0), 2))


@inline
def opinion(recent: Recent, user: np.uint64, thing: np.uint64) -> tuple[int, float]:
    """The class that a user gives to something, and how strongly; else NO_CLASS."""
    place = place_of(recent, owned_key(user, thing)) if user and thing else ABSENT
    if place == ABSENT or not recent.values[place, STRENGTH]:
        return NO_CLASS, 0.0
    return int(recent.values[place, CLASS]), float(recent.values[place, STRENGTH])


@inline
def _argue(
    recent: Recent, user: np.uint64, thing: np.uint64, target: int, step: float, most: float
) -> None:
    entry = recent.values[claim(recent, owned_key(user, thing))]
    strength = entry[STRENGTH] + (step if entry[CLASS] == target else -step)
    if strength < 0:
        entry[CLASS] = target
    entry[STRENGTH] = min(abs(strength), most)


@kernel
def shift_logits(
    personal: Personal,
    subject: Subject,
    rows: Rows,
    row: int,
    spam: int,
    slips: float,
    logits: Doubles,
) -> None:
    """Add what the user's own labels say. `slips` is the share of theirs that seems wrong."""
    user, (ids, values, bounds) = subject.user, rows
    if opinion(personal.tallies, user, _HAS_TERMS)[1]:
        start, end = bounds[0, row], min(bounds[0, row + 1], bounds[0, row] + MOST_TERMS)
        for at in range(start, end):
            expect(personal.terms, owned_key(user, np.uint64(ids[at])))
        for at in range(start, end):
            number, strength = opinion(personal.terms, user, np.uint64(ids[at]))
            if number != NO_CLASS and np.isfinite(values[at]):
                logits[number] += strength * values[at]

    number, labels = opinion(personal.tallies, user, subject.sender)
    if number != NO_CLASS:
        evidence = SENDER_GAIN * labels * max(np.log((1 - slips) / slips), 0.0)
        if spam in (NO_CLASS, number):
            # Tastes differ, so the shared model has no say against a user's own label.
            behind = max(-lead(logits, number), 0.0)
            logits[number] += min(labels, 1.0) ** 2 * behind + evidence
        else:
            place = place_of(personal.tallies, owned_key(user, subject.sender))
            needed = LIKED_LEAD + np.log(max(personal.tallies.values[place, DOUBTED], LEAST_DOUBT))
            logits[number] += min(evidence, MOST_LIKED, max(needed, 0.0))

    number, _ = opinion(personal.tallies, user, subject.content)
    if number != NO_CLASS:
        logits[number] += max(OWN_DOCUMENT_LEAD - lead(logits, number), 0.0)


@kernel
def learn_personal(
    personal: Personal, shared: Shared, subject: Subject, rows: Rows, row: int, label: Claim
) -> None:
    user, (ids, values, bounds) = subject.user, rows
    target, error = label.target, 1 - label.own_chance
    # Spam that the shared model knew says nothing of its sender, who may be a good list.
    of_sender = 1 - label.chance if target == label.spam else 1.0
    of_sender += label.previous != NO_CLASS  # a correction also takes the earlier label back
    if subject.sender and of_sender > LEAST_ERROR:
        _argue(personal.tallies, user, subject.sender, target, of_sender, MOST_SENDER_LABELS)
        if target != label.spam:
            entry = personal.tallies.values[
                claim(personal.tallies, owned_key(user, subject.sender))
            ]
            entry[DOUBTED] = max(entry[DOUBTED] * (1 - 1 / DOUBT_MEMORY), 1 - label.chance)
    _argue(personal.tallies, user, subject.content, target, 2.0, 1.0)  # the last label holds
    if error < LEAST_ERROR:
        return
    _argue(personal.tallies, user, _HAS_TERMS, 0, 1.0, 1.0)
    for at in range(bounds[0, row], min(bounds[0, row + 1], bounds[0, row] + MOST_TERMS)):
        documents = documents_with(shared.table, ids[at] & slot_mask(shared.table))
        if documents >= LEAST_DOCUMENTS and 0 < values[at] < np.inf:
            step = TERM_RATE * error * values[at]
            _argue(personal.terms, user, np.uint64(ids[at]), target, step, 1e6)
