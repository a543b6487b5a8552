"""What `undo` and `forget` share: show, ask, and carry out."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from siftline.cli.output import note, print_json, print_table
from siftline.cli.shared import note_missing_state
from siftline.config import Config
from siftline.errors import InputError
from siftline.journal.records import Retraction

if TYPE_CHECKING:
    from siftline.replica.retract import Removal

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would be removed.")]

SHOWN_ROWS = 20


def remove(config: Config, wanted: Retraction, yes: bool, dry_run: bool, json: bool) -> "Removal":
    from siftline.cli.times import show_time
    from siftline.replica import open_replica
    from siftline.replica.retract import carry_out, plan
    from siftline.replica.storage import open_storage

    with open_storage(config, read_only=True) as storage:
        removal = plan(storage, wanted)
    note_missing_state(config)
    if removal.horizon is not None:
        note(
            f"Labels from before {show_time(removal.horizon)} are out of reach: they were "
            f"trimmed from the journal or came with an imported model, and stay learned."
        )
    if not json:
        _show(removal)
    if removal and not dry_run:
        if not yes:
            _ask(removal)
        with open_storage(config) as storage:
            carry_out(storage, removal)
    if json:
        print_json([_report(removal, dry_run)])
    elif removal:
        print("Dry run: nothing was changed." if dry_run else f"Removed {_amount(removal)}.")
    if removal and not dry_run and not config.bootstrap:
        # Workers rebuild a cluster's model. Here it would fall to every later command.
        with open_replica(config):
            pass
    return removal


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _amount(removal: "Removal") -> str:
    samples = f" and {counted(removal.samples, 'sample')}" if removal.samples else ""
    labels = counted(removal.labels.total(), "label")
    return f"{labels}{samples} of {counted(len(removal.documents), 'document')}"


def _show(removal: "Removal") -> None:
    from siftline.cli.times import show_time

    if not removal:
        print("Nothing in the journal matches, so nothing was changed.")
    if removal.earliest is not None and removal.latest is not None:
        rows = removal.labels.most_common(SHOWN_ROWS)
        print_table(
            ["author", "label", "count"],
            [(by or None, label, f"{count:,}") for (by, label), count in rows],
            f"Given from {show_time(removal.earliest)} to {show_time(removal.latest)}",
        )
        if len(removal.labels) > SHOWN_ROWS:
            print(f"and {len(removal.labels) - SHOWN_ROWS:,} more rows; --json lists all")


def _ask(removal: "Removal") -> None:
    if sys.stdin.closed or not sys.stdin.isatty():
        raise InputError("there is no terminal to ask on, so nothing was changed; add --yes")
    typer.confirm(f"Remove {_amount(removal)}?", abort=True, err=True)


def _report(removal: "Removal", dry_run: bool) -> dict[str, object]:
    authors: dict[str, dict[str, int]] = {}
    for (by, label), count in removal.labels.items():
        authors.setdefault(by, {})[label] = count
    return {
        "labels": removal.labels.total(),
        "samples": removal.samples,
        "documents": len(removal.documents),
        "authors": authors,
        "out_of_reach_before": removal.horizon,
        "dry_run": dry_run,
    }
