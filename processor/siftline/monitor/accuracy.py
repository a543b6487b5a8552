"""How often feedback agrees with the model, and whether that has got worse."""

import logging
from collections import deque
from itertools import islice
from math import comb

RECENT, EARLIER = 100, 1000
# The test is repeated at every error, so each must be strict for false alarms to stay rare.
ALARM_CHANCE, CLEAR_CHANCE = 1e-4, 1e-2

log = logging.getLogger(__name__)


class Accuracy:
    """The share of the latest labels that the model had thought likeliest."""

    def __init__(self) -> None:
        self.right = self.wrong = 0
        self.latest: deque[bool] = deque(maxlen=RECENT)

    def add(self, right: bool) -> None:
        self.right += right
        self.wrong += not right
        self.latest.append(right)

    @property
    def ratio(self) -> float | None:
        return sum(self.latest) / len(self.latest) if self.latest else None


class Drift:
    """Compares the errors of the latest labels with those before them, by Fisher's exact test."""

    def __init__(self) -> None:
        self.rising = False
        self._errors: deque[bool] = deque(maxlen=RECENT + EARLIER)

    def add(self, right: bool) -> None:
        self._errors.appendleft(not right)
        if (right and not self.rising) or len(self._errors) < 2 * RECENT:
            return
        total, errors = len(self._errors), sum(self._errors)
        recent = sum(islice(self._errors, RECENT))
        was, limit = self.rising, CLEAR_CHANCE if self.rising else ALARM_CHANCE
        self.rising = recent * total > errors * RECENT and _chance(recent, errors, total) < limit
        if self.rising and not was:
            message = "The error rate has risen: %d of the last %d labels, and %d of the %d before."
            log.warning(message, recent, RECENT, errors - recent, total - RECENT)


def _chance(recent: int, errors: int, total: int) -> float:
    """That at least `recent` errors fall among the latest labels, if nothing has changed."""
    ways = sum(
        comb(errors, count) * comb(total - errors, RECENT - count)
        for count in range(recent, min(errors, RECENT) + 1)
    )
    return ways / comb(total, RECENT)
