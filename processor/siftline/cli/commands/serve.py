"""`siftline serve`"""

from typing import Annotated

import typer

from siftline.cli.shared import Bootstrap, ConfigFile, Overrides, Prefix, State, configure

app = typer.Typer()


@app.command()
def serve(
    http: Annotated[str | None, typer.Option(metavar="ADDR", help="HOST:PORT for HTTP.")] = None,
    spamd: Annotated[str | None, typer.Option(metavar="ADDR", help="HOST:PORT for spamd.")] = None,
    config_file: ConfigFile = None,
    overrides: Overrides = None,
    state: State = None,
    bootstrap: Bootstrap = None,
    prefix: Prefix = None,
) -> None:
    """Answer at once, over HTTP and SpamAssassin's spamd protocol."""
    from siftline.serve.run import run

    config = configure(config_file, overrides, state=state, bootstrap=bootstrap, prefix=prefix)
    run(config, http, spamd)
