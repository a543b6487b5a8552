"""Decides how much a label counts in the shared model.

A label that contradicts a confident model is either a slip or news. With e the share of wrong
labels and p the model's probability of the given one, it is a slip with probability
e(1 - p) / (e(1 - p) + (1 - e)p). Slips are independent, so each further person who says the same of
a similar document makes that much less likely.
"""

from typing import NamedTuple

import numpy as np

from siftline.plugin import NO_CLASS, Doubles, Hashes, inline
from siftline_plugins.linear.recent import ABSENT, Recent, claim, place_of
from siftline_plugins.linear.teachers import (
    FROM_OPERATOR,
    FROM_USERS,
    NEWCOMER_LABELS,
    SLIPS,
    Teachers,
    author_record,
    contrast,
    fairness,
    note_class,
    note_label,
    site_slips,
    trust,
)

# More doubt than this would keep a model that has gone wrong from being put right.
MOST_SLIPS = 0.15
LEAST_CHANCE = 0.001
# Learning a slip costs more than missing a good label, in the step most of all.
DOUBT = 1.5
DOUBT_POWER = 1.4
# The model's opinion of a class with this many documents is worth half.
HALF_OPINION = 3.5
# Steps shrink to this share as slips grow to that one, and corrections are then doubted in full.
CAREFUL_RATE = 0.28
CAREFUL_FROM = 0.02
# A label is surprising below this probability, and a user's report of spam is news below that one.
SURPRISING = 0.5
KNOWN_SPAM = 0.99
# News that no other user has confirmed counts as one voice beside this many for the spam so far.
LONE_VOICES = 100.0
LEAST_LONE_WEIGHT = 0.1
# Users' labels count half once there are this many for each of the operator's first ones.
USERS_PER_OPERATOR = 0.1
OPERATOR_LABELS = 2000.0
# People disagree on about this share of spam, which must not make the model unsure of the rest.
TASTES = 0.12
# Dissent is judged as if this share were wrong, so that a model that is not sure can tell it too.
DISSENT_SHARE = 0.3

CLASS, REPORTS, REPORTER = range(3)
_BEYOND_A_FLOAT = np.uint64(40)  # a reporter is kept in a float, which holds 24 bits


class Claim(NamedTuple):
    """A label, and what the model thought of its document just before."""

    target: int
    previous: int
    spam: int
    author: np.uint64
    user: np.uint64
    """0 for the operator."""
    chance: float
    """The shared model's probability of the label."""
    own_chance: float
    """The same with passages and the user's own model."""
    agrees: bool
    repeats: float
    """How often this user has already said so of the same sender."""


class Weights(NamedTuple):
    """How much a label counts, from 0 to 1."""

    counted: float
    stepped: float
    calibrated: float


@inline
def weigh(teachers: Teachers, documents: Doubles, label: Claim, keys: Hashes) -> Weights:
    """Weigh a label and add it to the records. Similar documents share one of the `keys`."""
    classes, chance, target = len(documents), label.chance, label.target
    is_news = label.user != 0 and target == label.spam and chance < KNOWN_SPAM
    confirmed = _confirmations(teachers.reports, keys, label, is_news or chance < SURPRISING)

    # 1. How likely is it a slip?
    usual, fair = min(site_slips(teachers), MOST_SLIPS), fairness(teachers, classes)
    own, given = author_record(teachers, label.author, SLIPS, NEWCOMER_LABELS)
    slips = fair * min(np.sqrt(usual * own), 2 * MOST_SLIPS)
    care = min(slips / CAREFUL_FROM, 1.0)
    opinion = documents[target] / (documents[target] + HALF_OPINION)
    doubt = _slip_chance((DOUBT * slips * opinion) ** (1 + confirmed), chance, classes)
    if label.previous != NO_CLASS:  # whoever corrects a label has looked twice
        doubt *= 0.0 if label.agrees else care**2

    # 2. How far does its author speak for everybody?
    voice = trusted = trust(teachers, label.author)
    if label.user and not confirmed:
        users, operator = teachers.site[FROM_USERS] + 1, teachers.site[FROM_OPERATOR]
        voice *= users / (users + USERS_PER_OPERATOR * min(operator, OPERATOR_LABELS))
        if is_news:
            lone = max(LONE_VOICES / (LONE_VOICES + documents[target]), LEAST_LONE_WEIGHT)
            # Where one user gives most of the labels, there is nobody else to wait for.
            voice *= min(max(lone, (given + 1) / users), 1.0)
    if chance < SURPRISING:  # the same taste again is no further evidence
        voice /= 1 + label.repeats

    # 3. Enter it.
    step = voice * (1 - doubt) ** DOUBT_POWER * CAREFUL_RATE**care * note_class(teachers, target)
    noise = slips + TASTES * (label.spam != NO_CLASS)
    calibrated = trusted * fair * contrast(teachers) * (1 - _slip_chance(noise, chance, classes))
    slip = _slip_chance(usual, max(chance, label.own_chance), classes)
    dissent = _slip_chance(DISSENT_SHARE, chance, classes)
    note_label(teachers, label.author, label.user != 0, slip, dissent, label.agrees)
    return Weights(voice * (1 - doubt), step, calibrated)


@inline
def _slip_chance(share: float, chance: float, classes: int) -> float:
    """The probability that a label is wrong, if that `share` is and the model gave it `chance`."""
    wrong = share * (1 - chance) / (classes - 1)
    return wrong / (wrong + (1 - share) * max(chance, LEAST_CHANCE))


@inline
def _confirmations(reports: Recent, keys: Hashes, label: Claim, unexpected: bool) -> int:
    """How many unexpected labels in a row said the same of similar documents. Notes this one.

    For each key, `reports` has their CLASS, the number of REPORTS and the last REPORTER. A user
    cannot confirm their own report; the operator can.
    """
    most, reporter = 0, np.float32(label.user >> _BEYOND_A_FLOAT)
    for key in keys:
        if not key or (not unexpected and place_of(reports, key) == ABSENT):
            continue
        entry = reports.values[claim(reports, key)]
        if entry[CLASS] != label.target:
            entry[REPORTS] = 0
        earlier = max(int(entry[REPORTS]) - (label.user != 0 and entry[REPORTER] == reporter), 0)
        most = max(most, earlier)
        if unexpected:
            entry[CLASS], entry[REPORTS], entry[REPORTER] = label.target, earlier + 1, reporter
    return most
