"""Merges the sources of settings."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from siftline.config.describe import describe
from siftline.config.options import Unparsed, parse_options
from siftline.config.paths import Written
from siftline.config.schema import DEFAULT_PIPELINE, Config
from siftline.errors import ConfigError

ENVIRONMENT_PREFIX = "SIFTLINE_"
# What Kubernetes sets for a service whose name starts with siftline.
_KUBERNETES = re.compile(r"_(?:port|service)(?:_|$)")
_UNDECODED = re.compile("[\udc80-\udcff]")


def load_config(
    file: str | Path | None = None,
    overrides: Iterable[str] = (),
    environment: Mapping[str, str] = os.environ,
) -> Config:
    """Read a TOML file, then `SIFTLINE_*` variables, then `TABLE.OPTION=VALUE` overrides.

    The later source wins. Raises ConfigError, naming the setting.
    """
    file = file or environment.get(f"{ENVIRONMENT_PREFIX}CONFIG")
    settings = _anchored(_read(Path(file)), Path(file).absolute().parent) if file else {}
    for variable, value in environment.items():
        if variable.startswith(ENVIRONMENT_PREFIX) and value and (path := _setting_of(variable)):
            _put(settings, path, value)
    for override in overrides:
        name, equals, value = override.partition("=")
        if not equals:
            raise ConfigError(f"the override {name!r} has no value; write STAGE.OPTION=VALUE")
        _put(settings, name.strip().split("."), value)

    for name, table in list(settings.items()):
        if isinstance(table, dict) and name not in Config.__struct_fields__:
            settings.setdefault("stages", {})[name] = settings.pop(name)
    return parse_options(Config, settings, "")


def _setting_of(variable: str) -> list[str] | None:
    """None for a variable that is not ours. Raises ConfigError for a near miss."""
    name = variable.removeprefix(ENVIRONMENT_PREFIX).lower()
    if "__" in name or name in Config.__struct_fields__:
        return name.split("__")
    meant = {each.name.replace(".", "_"): each.name for each in describe(Config)}.get(name)
    table, _, option = name.partition("_")
    if table in DEFAULT_PIPELINE and option and not _KUBERNETES.search(name):
        meant = f"{table}.{option}"
    if meant:  # ignoring it could leave a token unset or TLS off
        right = ENVIRONMENT_PREFIX + meant.replace(".", "__").upper()
        raise ConfigError(f"{variable} needs two underscores after a table's name: {right}")
    return None


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"{file}: {error.strerror}") from error
    except ValueError as error:
        raise ConfigError(f"{file} is not TOML in UTF-8: {error}") from error


def _anchored(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make the file's paths count from its folder, wherever the command is run."""
    if isinstance(plugins := settings.get("plugins"), list):
        settings["plugins"] = [
            str(folder / path) if isinstance(path, str) else path for path in plugins
        ]
    for name, table in settings.items():
        if isinstance(table, dict) and name not in Config.__struct_fields__:
            for option, value in table.items():
                if isinstance(value, str):
                    table[option] = Written(value).within(folder)
    return settings


def _put(settings: dict[str, Any], path: list[str], value: str) -> None:
    if _UNDECODED.search(value):
        raise ConfigError(f"{'.'.join(path)} has bytes that are not UTF-8")
    for name in path[:-1]:
        settings = settings.setdefault(name, {})
        if not isinstance(settings, dict):
            raise ConfigError(f"{name} is not a table, so {'.'.join(path)} cannot be set")
    settings[path[-1]] = Unparsed(value)
