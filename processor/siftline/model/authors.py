"""How many labels the recent authors gave."""

from collections.abc import Iterable

MAX_AUTHORS = 10_000
DAY_SECONDS = 86_400

Tally = tuple[int, int, int]
"""All of an author's labels, their last day, and their new documents on that day."""
_NOTHING = 0, 0, 0


class Authors:
    """Past MAX_AUTHORS, whoever has been silent the longest is forgotten."""

    def __init__(self, stored: Iterable[tuple[str, Tally]]) -> None:
        self._tallies = dict(stored)

    def totals(self) -> dict[str, int]:
        return {author: total for author, (total, _, _) in self._tallies.items()}

    def new_documents(self, author: str, day: int) -> int:
        _, last_day, count = self._tallies.get(author, _NOTHING)
        return count if last_day == day else 0

    def credit(self, author: str, time: float, is_new: bool) -> None:
        tallies = self._tallies
        total, day, count = tallies.pop(author, _NOTHING)
        if (today := time // DAY_SECONDS) > day:
            day, count = int(today), 0
        tallies[author] = total + 1, day, count + (is_new and today == day)
        if len(tallies) > MAX_AUTHORS:
            del tallies[next(iter(tallies))]

    def forget(self, author: str) -> bool:
        """False if the author is not known."""
        return self._tallies.pop(author, None) is not None

    def state(self) -> list[tuple[str, Tally]]:
        return list(self._tallies.items())
