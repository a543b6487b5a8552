"""`siftline tail`"""

from typing import Annotated

import typer

from siftline.cli import output
from siftline.cli.shared import (
    Bootstrap,
    ConfigFile,
    Json,
    Overrides,
    Prefix,
    UnusedState,
    configure,
)

app = typer.Typer()


@app.command()
def tail(
    last: Annotated[
        int, typer.Option("--last", "-n", min=0, metavar="N", help="Start N verdicts back.")
    ] = 100,
    everything: Annotated[
        bool, typer.Option("--all", "--from-beginning", help="Start at the oldest verdict.")
    ] = False,
    follow: Annotated[bool, typer.Option(help="Wait for new verdicts until interrupted.")] = True,
    bootstrap: Bootstrap = None,
    prefix: Prefix = None,
    file: ConfigFile = None,
    overrides: Overrides = None,
    as_json: Json = False,
    _state: UnusedState = None,
) -> None:
    """Watch the verdicts topic."""
    from siftline.kafka.tail import tail_verdicts

    config = configure(file, overrides, bootstrap=bootstrap, prefix=prefix)
    table = output.VerdictTable()
    for verdicts in tail_verdicts(config, None if everything else last, follow):
        if as_json:
            output.print_json(verdicts)
        else:
            for verdict in verdicts:
                verdict.id = verdict.id or str(verdict.source)
            table.print(verdicts)
