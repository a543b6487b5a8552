"""`siftline groups`"""

from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from siftline.cli.grouping import Topics, group_named, groups_of
from siftline.cli.output import note, print_json, print_table
from siftline.cli.shared import Json, Paths, configured
from siftline.cli.spool import spooled
from siftline.config import Config
from siftline.documents.labels import canonical_labels
from siftline.errors import InputError
from siftline.files import Entry, read_paths

if TYPE_CHECKING:
    from siftline.corpus.groups import DocumentGroup

app = typer.Typer()


@app.command()
@configured()
def groups(
    config: Config,
    paths: Paths,
    topics: Topics = None,
    label: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="GROUP=LABEL", help="Teach a whole group; repeatable."),
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="WHO", help="The labels' author; else group-GROUP.")
    ] = None,
    json: Json = False,
) -> None:
    """Sort unlabelled documents into campaigns and topics, and label whole groups."""
    wanted = _parsed(label or [])
    with spooled(read_paths(paths, config)) as entries:
        found = groups_of(config, entries, topics)
        if wanted:
            chosen = [(group_named(found, name), given) for name, given in wanted.items()]
            _teach(config, entries, chosen, by, json)
        else:
            _show(found, [entry.document.id or entry.place for entry in entries], json)


def _parsed(options: list[str]) -> dict[str, str]:
    """Each group's label. Several for one group need `multilabel`, as does none: `GROUP=`."""
    wanted: dict[str, list[str]] = {}
    for option in options:
        name, equals, label = option.partition("=")
        if not equals:
            raise InputError(f"--label {option!r} names no group; write GROUP=LABEL")
        wanted.setdefault(name.strip().lower(), []).extend([label] if label else [])
    return {name: canonical_labels(labels) for name, labels in wanted.items()}


def _show(found: list["DocumentGroup"], ids: list[str], json: bool) -> None:
    if json:
        print_json(
            {
                "group": group.name,
                "kind": group.kind,
                "size": len(group.members),
                "words": group.words,
                "typical": ids[group.typical],
                "opening": group.opening,
                "members": [ids[row] for row in group.members],
            }
            for group in found
        )
        return
    print_table(
        ("group", "kind", "size", "telling words", "most typical"),
        (
            (
                group.name,
                group.kind,
                f"{len(group.members):,}",
                " ".join(group.words),
                f"{group.opening} ({ids[group.typical]})",
            )
            for group in found
        ),
    )
    note("To teach a group, run this again with --label GROUP=LABEL.")


def _teach(
    config: Config,
    entries: Iterable[Entry],
    chosen: list[tuple["DocumentGroup", str]],
    by: str | None,
    json: bool,
) -> None:
    from siftline.cli.learning import LearningRun
    from siftline.pool import Pool
    from siftline.replica import open_replica

    given = {row: (label, f"group-{one.name}") for one, label in chosen for row in one.members}
    with closing(Pool(config)) as pool, open_replica(config, pool=pool) as replica:
        run = LearningRun(replica, pool, by)
        run.mixed(
            replace(entry, label=given[row][0], by=given[row][1])
            for row, entry in enumerate(entries)
            if row in given
        )
        missing = replica.model.missing
    run.check()
    if json:
        print_json([run.counts()])
    else:
        print(f"Learned {run.summary()}.")
    if missing:
        note(f"The model is untrained and {missing}.")
