"""The loop of the linear learners: score a row, and then learn its label."""

from typing import NamedTuple

import numpy as np

from siftline.plugin import NO_CLASS, Bytes, Doubles, Hashes, Indexes, inline, kernel
from siftline_plugins.linear.calibration import calibrate, scale_for
from siftline_plugins.linear.descent import Descent, count, descend, find_errors
from siftline_plugins.linear.doubt import Claim, Weights, weigh
from siftline_plugins.linear.likeness import BANDS, band_keys, content_key, sender_key
from siftline_plugins.linear.logits import lead, leader, scaled, softmax
from siftline_plugins.linear.passages import PassageArrays, has_passages, worst_passage
from siftline_plugins.linear.personal import (
    Personal,
    Subject,
    learn_personal,
    opinion,
    shift_logits,
)
from siftline_plugins.linear.rowwise import Rows, only_scores
from siftline_plugins.linear.scoring import score_row
from siftline_plugins.linear.shared import (
    NEW_PENALTY,
    PENALTY,
    Scratch,
    Shared,
    new_scratch,
    size_up,
)
from siftline_plugins.linear.teachers import SLIPS, Teachers, author_record, caution, vote_factor

# A correction that counts for this much is repeated until its class has this probability.
CORRECTED = 0.9
MOST_REPEATS = 10
# From this lead in log-odds on, no passage can change a verdict.
CLEAR_SPAM = 9.0
# Beside doubt, which spares the surprising labels, the others are pressed this much harder.
MARGIN = 0.3
# A taste looks like a slip at first, so on their own mail a user gets this many labels' credit.
OWN_BENEFIT = 50.0

PASSAGE_START, PASSAGE_MIDDLE, PASSAGE_END, SCALE, SHARED_LOGITS = range(5)


class Learned(NamedTuple):
    """All that a learner knows, with its options."""

    shared: Shared
    descent: Descent
    teachers: Teachers
    calibration: Doubles
    personal: Personal
    doubts: bool
    calibrates: bool


class Given(NamedTuple):
    """A batch, as the kernels read it."""

    rows: Rows
    passages: PassageArrays
    senders: Bytes
    sender_offsets: Indexes
    users: Hashes
    """Empty if no row has a user, as `sender_offsets` is if none has a sender."""
    authors: Hashes
    previous: Indexes
    spam: int
    """The class of unwanted mail, or NO_CLASS."""


class Room(NamedTuple):
    """Working memory for one call of `run`."""

    scratch: Scratch
    by_group: Doubles
    scales: Doubles
    vectors: Doubles
    keys: Hashes


@kernel
def run(
    learned: Learned,
    given: Given,
    first: int,
    targets: Indexes,
    probabilities: Doubles,
    counted: Doubles,
    trace: Doubles,
) -> None:
    """Score each row from `first` on, one for each target, and then learn it if it has a class.

    `counted` gets how much each label counted.
    A `trace` that is not empty gets what explains the last row: the passage that decided, the
    SCALE, the SHARED_LOGITS and after them the final ones.
    """
    classes, groups = len(learned.shared.documents), len(given.rows.bounds)
    vote, features = vote_factor(learned.teachers), len(given.rows.ids)
    room = Room(
        new_scratch(learned.shared, vote, features, only_scores(targets)),
        np.empty((groups, classes)),
        np.empty(groups),
        np.empty((4, classes)),
        np.empty(2 * BANDS, np.uint64),
    )
    _run_rows(learned, given, first, targets, probabilities, counted, trace, room)


@inline
def _run_rows(
    learned: Learned,
    given: Given,
    first: int,
    targets: Indexes,
    probabilities: Doubles,
    counted: Doubles,
    trace: Doubles,
    room: Room,
) -> None:
    """Apart from `run`, since code that makes arrays also counts each use of one."""
    shared, rows, teachers = learned.shared, given.rows, learned.teachers
    classes, (scratch, by_group, scales, vectors, keys) = len(shared.documents), room
    whole, logits, chances, errors = vectors[0], vectors[1], vectors[2], vectors[3]

    for row, target in enumerate(targets, first):
        # 1. Score the whole, then its passages, then for its user.
        score_row(shared, rows, row, scratch, scales, by_group)
        _add_up(by_group, scratch, whole)
        scaled(whole, 1.0, logits)
        spam, passage = given.spam, (0, 0, 0)
        if not (0 <= spam < classes and shared.documents[spam]):
            spam = NO_CLASS  # perhaps a later row of this batch brings it
        elif has_passages(given.passages, row) and lead(whole, spam) < CLEAR_SPAM:
            vote = vote_factor(teachers)
            passage = worst_passage(
                shared, given.passages, row, spam, vote, by_group, scratch, logits
            )
        scale = _verdict_scale(learned, leader(logits, NO_CLASS), spam)
        scaled(logits, scale, logits)
        if len(trace):
            trace[PASSAGE_START], trace[PASSAGE_MIDDLE], trace[PASSAGE_END] = passage
            trace[SCALE] = scale
            scaled(logits, 1.0, trace[SHARED_LOGITS:])
        subject = _subject(given, row, target != NO_CLASS)
        if subject.user:
            slips = author_record(teachers, subject.user, SLIPS, OWN_BENEFIT)[0]
            shift_logits(learned.personal, subject, rows, row, spam, slips, logits)
        if len(trace):
            scaled(logits, 1.0, trace[SHARED_LOGITS + classes :])
        softmax(logits, probabilities[row, :classes])
        if target == NO_CLASS:
            continue

        # 2. Weigh the label and count it. A further pass over known labels only takes steps.
        previous, weights = given.previous[row], Weights(1.0, 1.0, 1.0)
        may_step = scratch.classes[PENALTY, target] != NEW_PENALTY  # it would move the others too
        if previous != target:
            best = leader(whole, NO_CLASS)
            scale = scale_for(learned.calibration, best) if learned.calibrates else 1.0
            scaled(whole, scale, logits)
            softmax(logits, chances)
            taste, repeats = opinion(learned.personal.tallies, subject.user, subject.sender)
            label = Claim(
                target,
                previous,
                spam,
                given.authors[row],
                subject.user,
                chances[target],
                probabilities[row, target],
                best == target,
                repeats if taste == target else 0.0,
            )
            if learned.doubts:
                band_keys(rows, row, keys)
                keys[BANDS] = subject.sender
                weights = weigh(teachers, shared.documents, label, keys[: BANDS + 1])
            if learned.calibrates and may_step and previous == NO_CLASS:
                calibrate(learned.calibration, logits, chances, best, target, weights.calibrated)
            counted[row] = weights.counted
            count(shared, rows, row, target, weights.counted, weights.counted)
            if previous != NO_CLASS:
                count(shared, rows, row, previous, -weights.counted, -weights.counted)
            size_up(shared, vote_factor(teachers), scratch)
            if subject.user:
                learn_personal(learned.personal, shared, subject, rows, row, label)

        # 3. Take a step, and on a correction that is believed, more until it holds.
        insists = previous != NO_CLASS and previous != target and weights.counted > CORRECTED
        for repeat in range((1 + MOST_REPEATS * insists) * may_step):
            if repeat:
                score_row(shared, rows, row, scratch, scales, by_group)
                _add_up(by_group, scratch, whole)
                softmax(whole, chances)
                if chances[target] >= CORRECTED:
                    break
            whole[target] -= MARGIN * learned.doubts
            find_errors(whole, target, learned.descent.hinge, errors)
            step = 1.0 if insists else weights.stepped
            descend(shared, learned.descent, rows, row, scratch.stressed, scales, errors, step)


@inline
def _add_up(by_group: Doubles, scratch: Scratch, logits: Doubles) -> None:
    scaled(scratch.classes[PENALTY], -1.0, logits)
    for group in range(len(by_group)):
        for number in range(len(logits)):
            logits[number] += by_group[group, number]


@inline
def _verdict_scale(learned: Learned, best: int, spam: int) -> float:
    scale = 1.0
    if learned.calibrates:
        # Spam has a threshold that is cautious already, so calibration never scales it down.
        scale = max(scale_for(learned.calibration, best), 1.0 * (best == spam))
    return scale * caution(learned.teachers, best) if learned.doubts else scale


@inline
def _subject(given: Given, row: int, is_labelled: bool) -> Subject:
    user = given.users[row] if len(given.users) else np.uint64(0)
    sender, offsets = np.uint64(0), given.sender_offsets
    if len(offsets) and (user or is_labelled):
        sender = sender_key(given.senders, offsets[row], offsets[row + 1])
    return Subject(user, sender, content_key(given.rows, row) if user else np.uint64(0))
