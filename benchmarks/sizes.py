"""Times the features whose cost could outgrow their input, at a usual size and at ten times that.

python benchmarks/sizes.py
"""

import random
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import siftline, write_maildir
from few_labels import written
from report import print_table
from sets import distinct, multiplied
from timing import timed

USERS, CLASSES = 30, 1000

Command = list[object]


def texts(count: int) -> list[str]:
    """Short and distinct."""
    pool = [each.document.text for each in distinct("banking77", "rt-polarity", "sms-spam")]
    return [f"{pool[number % len(pool)]} {number}" for number in range(count)]


def passages(folder: Path, times: int) -> Command:
    """200 texts of 10,000 characters, which are sought for spam passage by passage"""
    known = [{"text": each.document.text, "label": each.label} for each in distinct("enron1")]
    siftline("learn", "--state", folder / "state", written(folder / "known.jsonl", known))
    prose, size = " ".join(each["text"] for each in known if each["label"] == "ham"), 10_000 * times
    starts = random.Random(0).sample(range(len(prose) - size), 200)
    long = ({"text": prose[start : start + size]} for start in starts)
    return ["classify", written(folder / "long.jsonl", long)]


def mailboxes(folder: Path, times: int) -> Command:
    """`learn --mailboxes` on 3,000 mails"""
    mails = multiplied(distinct("spamassassin")[:3000], times)
    for user in range(USERS):
        for label, name in (("ham", ""), ("spam", ".Junk")):
            own = [each for each in mails[user::USERS] if each.label == label]
            write_maildir(folder / "store" / f"user{user}" / name, own)
    return ["learn", "--mailboxes", folder / "store"]


def several_labels(folder: Path, times: int) -> Command:
    """`learn` on 5,000 texts with two of 28 labels each"""
    records = (
        {"text": text, "labels": [f"a{len(text) % 14}", f"b{text.count(' ') % 14}"]}
        for text in texts(5000 * times)
    )
    return ["learn", "--set=multilabel=true", written(folder / "texts.jsonl", records)]


def many_classes(folder: Path, times: int) -> Command:
    """`learn` on 10,000 texts in 1,000 classes"""
    records = (
        {"text": f"{text} topic{number % CLASSES}", "label": f"c{number % CLASSES}"}
        for number, text in enumerate(texts(10_000 * times))
    )
    return ["learn", written(folder / "texts.jsonl", records)]


def seconds(prepare, times: int) -> float:
    with TemporaryDirectory() as name:
        command = prepare(Path(name), times)
        return timed(partial(siftline, *command, "--state", Path(name, "state")), 1).wall


def main() -> None:
    jobs = passages, mailboxes, several_labels, many_classes
    rows = [[job.__doc__, seconds(job, 1), seconds(job, 10)] for job in jobs]
    print_table(["job", "wall s", "at ten times the size"], rows)


if __name__ == "__main__":
    main()
