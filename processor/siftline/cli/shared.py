"""The options that commands have in common."""

import json
from pathlib import Path
from typing import Annotated

import typer

from siftline.cli.output import note
from siftline.config import Config, load_config

ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="A TOML file of settings.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="STAGE.OPTION=VALUE", help="Change one setting; repeatable."),
]
State = Annotated[
    str | None, typer.Option("--state", metavar="DIR", help="The folder for local state.")
]
UnusedState = Annotated[str | None, typer.Option("--state", hidden=True)]
"""For commands that keep no model, so that a script can hand all commands the same options."""
Bootstrap = Annotated[
    str | None, typer.Option("--bootstrap", metavar="HOST:PORT", help="Work on a Kafka cluster.")
]
Prefix = Annotated[
    str | None, typer.Option("--prefix", metavar="NAME", help="The start of the topics' names.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines, for programs.")]
Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Files or folders; - is standard input.")
]


def configure(file: Path | None, overrides: list[str] | None, **flags: str | None) -> Config:
    """The settings of one run. Flags such as `state` win over every other source."""
    given = [
        f"{name}={json.dumps(value, ensure_ascii=False)}"
        for name, value in flags.items()
        if value is not None
    ]
    return load_config(file, [*(overrides or ()), *given])


def note_missing_state(config: Config) -> None:
    """For commands that only read: else a misspelt --state passes for an empty model."""
    from siftline.replica.storage import state_folder

    if not config.bootstrap and not (folder := state_folder(config)).exists():
        note(f"There is no state folder {folder} yet, so the model is empty.")
