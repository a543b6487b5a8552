"""Gathers the commands, and reports errors as one line."""

import importlib
import io
import logging
import os
import pkgutil
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from siftline.cli import commands
from siftline.cli.output import safe
from siftline.errors import SiftlineError
from siftline.runtime.memory import begin_start_up, skip_last_collection


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"siftline {version('siftline')}")
        raise typer.Exit


def _before_commands(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


def build_app(wanted: str = "") -> typer.Typer:
    """With all commands or, sooner, only those of the module that has the `wanted` name."""
    app = typer.Typer(
        help="Classify mail and text, and learn from feedback.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(_before_commands)
    modules = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in modules else modules:
        app.add_typer(importlib.import_module(f"{commands.__name__}.{name}").app)
    return app


def main() -> None:
    begin_start_up()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads would spin
    sys.setswitchinterval(0.001)  # else a thread that feeds a child process keeps it waiting
    logging.basicConfig(format="%(message)s")
    logging.getLogger("siftline").setLevel(logging.INFO)
    # The Kafka clients report every retry. What matters reaches us as an error.
    logging.getLogger("kafka").setLevel(logging.CRITICAL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal may not speak UTF-8
    try:
        build_app("".join(sys.argv[1:2]))(prog_name="siftline")
    except SiftlineError as error:
        sys.exit(f"error: {safe(error)}")
    except KeyboardInterrupt:  # while the commands load; once one runs, typer sees to it
        sys.exit(130)
    finally:
        skip_last_collection()
