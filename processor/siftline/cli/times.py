"""Reads a time as people write it."""

import re
import time
from datetime import UTC, date, datetime, timedelta, timezone

from dateutil import parser

from siftline.errors import InputError

_UNITS = {
    word: seconds
    for words, seconds in (
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86_400),
        ("w week weeks", 604_800),
    )
    for word in words.split()
}
_AGO = re.compile(r"-?(\d{1,9}(?:\.\d+)?|an? ) ?([a-z]+)(?: ago)?", re.I)
_DAYS_BACK = {"today": 0, "yesterday": 1}
_SPELLINGS = "write it like 2026-03-14, '2026-03-14 09:30', 2026-03-14T09:30Z, yesterday or 2h"


def parse_time(text: str, day_ends: bool = False) -> float:
    """Unix time. Without a zone it is local. A bare day is its start, or with `day_ends` its end.

    Raises InputError for what cannot be read, or can be read in two ways.
    """
    text = " ".join(text.split())
    if text.lower() == "now":
        return time.time()
    if re.fullmatch(r"@?\d{9,10}(\.\d+)?", text):
        return float(text.lstrip("@"))
    # A capital M may mean months.
    if (ago := _AGO.fullmatch(text)) and (unit := _UNITS.get(ago[2].lower())) and ago[2] != "M":
        return time.time() - unit * (float(ago[1]) if ago[1][0].isdigit() else 1)
    try:
        moment, has_clock = _moment(text)
        if day_ends and not has_clock:
            moment += timedelta(days=1)
        if moment.timestamp() != moment.replace(fold=1).timestamp():
            raise InputError(f"the clocks changed at {text!r}; add the offset, such as +01:00")
        return moment.timestamp()
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"cannot read the time {text!r}; {_SPELLINGS}") from error


def show_time(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).astimezone().isoformat(" ", "seconds")


def _moment(text: str) -> tuple[datetime, bool]:
    """The time, and whether it names more than a day."""
    if re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d?(?!\d)", text):
        raise InputError(f"{text!r} has a year of two digits, which may come first; {_SPELLINGS}")
    spelled, today = text, date.today()
    for word, back in _DAYS_BACK.items():
        spelled = re.sub(word, str(today - timedelta(back)), spelled, flags=re.I)
    if re.fullmatch(r"\d\d?(:\d\d.{0,12}| ?[ap]m)", spelled, re.I):
        spelled = f"{today} {spelled}"
    # The library takes UTC+2 for two hours behind UTC, as POSIX does; people do not.
    spelled = re.sub(r"(?:UTC|GMT)(?=[+-]\d)", "", spelled.upper())

    def read(default: datetime, swapped: bool = False) -> datetime:
        swapped &= not re.match(r"\d{4}", spelled)
        return parser.parse(spelled, default=default, dayfirst=swapped, tzinfos=_zone)

    # What the text leaves open differs between two readings with different defaults.
    moment, other = read(datetime(today.year, 1, 1)), read(datetime(today.year, 3, 20, 1))
    if moment.date() != other.date():
        raise ValueError("no day")
    if moment != read(datetime(today.year, 1, 1), swapped=True):
        raise InputError(f"{text!r} may have the day or the month first; {_SPELLINGS}")
    return moment, moment.hour == other.hour


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name:
        raise InputError(f"zone names such as {name} are ambiguous; give an offset, such as +01:00")
    return None
