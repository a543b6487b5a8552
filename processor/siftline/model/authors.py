"""How many labels the recent authors gave."""

from collections.abc import Iterable

MAX_AUTHORS = 10_000
DAY_SECONDS = 86_400

Counts = tuple[int, int, int]
"""All of an author's labels, their last day, and their new documents on that day."""
_NOTHING = 0, 0, 0


class Authors:
    """Past MAX_AUTHORS, whoever has been silent the longest is forgotten."""

    def __init__(self, stored: Iterable[tuple[str, Counts]]) -> None:
        self._counts = dict(stored)

    def totals(self) -> dict[str, int]:
        return {author: total for author, (total, _, _) in self._counts.items()}

    def new_documents(self, author: str, day: int) -> int:
        _, last_day, count = self._counts.get(author, _NOTHING)
        return count if last_day == day else 0

    def credit(self, author: str, time: float, is_new: bool) -> None:
        counts = self._counts
        total, day, count = counts.pop(author, _NOTHING)
        if (today := time // DAY_SECONDS) > day:
            day, count = int(today), 0
        counts[author] = total + 1, day, count + (is_new and today == day)
        if len(counts) > MAX_AUTHORS:
            del counts[next(iter(counts))]

    def forget(self, author: str) -> bool:
        """False if the author is not known."""
        return self._counts.pop(author, None) is not None

    def state(self) -> list[tuple[str, Counts]]:
        return list(self._counts.items())
