"""What the commands that read documents have in common."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from siftline.cli.output import note, print_table
from siftline.config import Config
from siftline.files.paths import file_sizes
from siftline.pool import Pool
from siftline.runtime.memory import keep_large_blocks

if TYPE_CHECKING:
    from siftline.files.mailboxes import MailStore
    from siftline.model import Model

User = Annotated[
    str | None,
    typer.Option("--user", metavar="WHO", help="Whose documents they are; else each says so."),
]
InOrder = Annotated[
    bool, typer.Option("--in-order", help="Keep the labels' order, and do not mix the classes.")
]
Mailboxes = Annotated[
    bool,
    typer.Option(
        "--mailboxes", help="Read a mail store: each user's Junk as spam, and other mail as ham."
    ),
]


@contextmanager
def pool_for(config: Config, paths: Sequence[Path]) -> Iterator[Pool]:
    """Open it before importing the model's modules, so that its children start meanwhile."""
    keep_large_blocks()
    with closing(Pool(config)) as pool:
        pool.foresee(file_sizes(paths))
        yield pool


def print_store_summary(store: "MailStore") -> None:
    """A row for each user, and one for all of them."""
    counts = {
        user: (each.spam, each.ham, each.too_old, each.left_out, each.unreadable)
        for user, each in sorted(store.summary.items())
    }
    totals = [sum(column) for column in zip(*counts.values(), strict=True)]
    print_table(
        ("user", "spam", "ham", "too old", "trash, drafts, sent", "unreadable"),
        [
            (user, *(f"{count:,}" for count in row))
            for user, row in (*counts.items(), ("all users", totals))
        ],
    )
    if any(each.too_old for each in store.summary.values()):
        note("The store holds more than files.max_store_mails, so each user's newest were taken.")


def note_unused_lists(model: "Model") -> None:
    if count := model.ledger.unused_lists:
        note(f"Lists of labels teach nothing without multilabel = true; the journal has {count:,}.")


def note_unknown_thresholds(model: "Model") -> None:
    """A threshold for a misspelt label would else do nothing, silently."""
    for label in model.judge.unknown_labels(model.labels):
        note(
            f"verdict.thresholds names {label!r}, but the model has no such class."
            + did_you_mean(label, model.labels)
        )


def did_you_mean(label: str, classes: Collection[str]) -> str:
    """A sentence that names a class with almost this name, if there is one."""
    from difflib import get_close_matches

    close = get_close_matches(label.lower(), classes, n=1, cutoff=0.7)
    return f" Did you mean {close[0]!r}?" if close else ""
