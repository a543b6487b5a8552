"""Finds stages and record formats through pluggy."""

from collections.abc import Iterable
from typing import Any, TypeVar

import pluggy

from siftline.errors import ConfigError
from siftline.records.format import Format
from siftline.stage import Stage

hookspec = pluggy.HookspecMarker("siftline")
hookimpl = pluggy.HookimplMarker("siftline")

StageType = type[Stage[Any]]
FormatType = type[Format[Any]]
Offer = TypeVar("Offer", StageType, FormatType)


class Hooks:
    @hookspec
    def siftline_stages(self) -> Iterable[StageType]:
        """The stage classes that a plugin offers."""
        raise NotImplementedError

    @hookspec
    def siftline_formats(self) -> Iterable[FormatType]:
        """The record format classes that a plugin offers."""
        raise NotImplementedError


class Registry:
    """The plugins of the `siftline` entry-point group, and any others that are handed in."""

    def __init__(self, plugins: Iterable[object] = ()) -> None:
        manager = pluggy.PluginManager("siftline")
        manager.add_hookspecs(Hooks)
        try:
            manager.load_setuptools_entrypoints("siftline")
            for plugin in plugins:
                manager.register(plugin)
            manager.check_pending()
        except (ImportError, pluggy.PluginValidationError) as error:
            raise ConfigError(f"a plugin cannot be loaded: {error}") from error

        self.stages: dict[str, StageType] = _by_name(manager.hook.siftline_stages(), "stage")
        self.formats: dict[str, FormatType] = _by_name(manager.hook.siftline_formats(), "format")


def _by_name(offers: list[Iterable[Offer]], what: str) -> dict[str, Offer]:
    named: dict[str, Offer] = {}
    for offered in reversed(offers):
        for kind in offered:
            if twin := named.get(kind.name):
                raise ConfigError(
                    f"{twin.__module__} and {kind.__module__} both offer a {what} "
                    f"named {kind.name!r}"
                )
            named[kind.name] = kind
    return named
