"""Gathers the commands, and reports errors as one line."""

import gc
import importlib
import io
import logging
import pkgutil
import sys

import typer

from siftline.cli import commands
from siftline.cli.output import safe
from siftline.errors import SiftlineError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Classify mail and text, and learn from feedback.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("siftline").setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal may not speak UTF-8
    try:
        build_app()(prog_name="siftline")
    except SiftlineError as error:
        sys.exit(f"error: {safe(error)}")
    except KeyboardInterrupt:  # while the commands load; once one runs, typer sees to it
        sys.exit(130)
    finally:
        gc.freeze()  # sweeping numba's objects on the way out takes a tenth of a short run
