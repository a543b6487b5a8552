"""`siftline classify`"""

import sys
from contextlib import ExitStack
from typing import Annotated

import typer

from siftline.cli.inputs import User, note_unknown_thresholds, note_unused_lists, pool_for
from siftline.cli.output import VerdictTable, note, print_json, progress
from siftline.cli.shared import Json, Paths, configured, note_missing_state
from siftline.config import Config
from siftline.files import in_batches, read_paths

app = typer.Typer()


@app.command()
@configured()
def classify(
    config: Config,
    paths: Paths,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the words that weighed most each way.")
    ] = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Give a verdict on each document. Learns nothing."""
    show = print_json if json else VerdictTable().print
    batches = in_batches(read_paths(paths, config, user=user))
    explain = explain or config.verdict.explain  # children cannot prepare that
    with pool_for(config, [] if explain else paths) as pool, ExitStack() as stack:
        from siftline.replica import open_replica

        replica = stack.enter_context(open_replica(config, read_only=True, pool=pool))
        model, count = replica.model, 0
        # On a terminal the verdicts themselves show the progress.
        batches = progress(batches, "Classifying", shown=not sys.stdout.isatty())
        lists = ([entry.document for entry in batch] for batch in batches)
        ready = pool.ahead(model.pipeline, lists, lambda some: [] if explain else some)
        for documents, prepared in ready:
            show(
                model.classify_prepared(prepared)
                if prepared
                else model.classify(documents, explain)
            )
            count += len(documents)
        note_unused_lists(model)
        if not count:
            note("No documents were found.")
        elif model.missing:
            note_missing_state(config)
            note(f"The model is untrained and {model.missing}. Teach it with `siftline learn`.")
        else:
            note_unknown_thresholds(model)
