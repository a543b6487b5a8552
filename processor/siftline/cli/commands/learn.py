"""`siftline learn`"""

from typing import Annotated

import typer

from siftline.cli.inputs import (
    InOrder,
    Mailboxes,
    User,
    did_you_mean,
    note_unknown_thresholds,
    note_unused_lists,
    pool_for,
    print_store_summary,
)
from siftline.cli.output import note, print_json
from siftline.cli.shared import Json, Paths, configured
from siftline.config import Config
from siftline.errors import InputError

app = typer.Typer()

MOST_NAMED_CLASSES = 10


@app.command()
@configured()
def learn(
    config: Config,
    paths: Paths,
    label: Annotated[
        str | None,
        typer.Option("--label", metavar="LABEL", help="The label of all; else each has its own."),
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="WHO", help="The author, whose labels can be undone.")
    ] = None,
    user: User = None,
    mailboxes: Mailboxes = False,
    in_order: InOrder = False,
    json: Json = False,
) -> None:
    """Teach the model. The same label again changes nothing, and another one corrects it."""
    from siftline.files import read_paths
    from siftline.files.mailboxes import MailStore

    if mailboxes and label is not None:
        raise InputError("--mailboxes labels each mail by its folder, so it takes no --label")
    store = MailStore(paths, config, user) if mailboxes else None
    entries = store.entries() if store else read_paths(paths, config, label, user=user)
    with pool_for(config, paths) as pool:
        from siftline.cli.learning import LearningRun
        from siftline.replica import open_replica

        with open_replica(config, pool=pool) as replica:
            known, run = list(replica.model.labels), LearningRun(replica, pool, by)
            if in_order:
                run.in_order(entries)
            else:
                run.mixed(entries)
            model = replica.model
    if run.outcomes:
        _note_new_classes(known, model.labels)
    run.check()
    if json:
        print_json([{**run.counts(), "users": store.summary} if store else run.counts()])
    else:
        if store:
            print_store_summary(store)
        print(f"Learned {run.summary()}.")
    note_unused_lists(model)
    note_unknown_thresholds(model)
    if model.missing:
        note(f"The model is untrained and {model.missing}.")


def _note_new_classes(known: list[str], counts: dict[str, int]) -> None:
    """Name the classes that were made, the smallest first, since a slip makes a small one."""
    new = sorted(counts.keys() - set(known), key=lambda name: (counts[name], name))
    for name in new[:MOST_NAMED_CLASSES]:
        larger = [other for other, count in counts.items() if count >= 10 * counts[name]]
        labels = f"{counts[name]:,} label{'s' * (counts[name] != 1)}"
        note(f"Made the new class {name!r}, with {labels}.{did_you_mean(name, larger)}")
    if len(new) > MOST_NAMED_CLASSES:
        note(f"Made {len(new) - MOST_NAMED_CLASSES:,} more; `siftline model` lists all classes.")
