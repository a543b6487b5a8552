"""Finds stages through pluggy."""

from collections.abc import Iterable
from typing import Any

import pluggy

from siftline.errors import ConfigError
from siftline.stage import Stage

hookspec = pluggy.HookspecMarker("siftline")
hookimpl = pluggy.HookimplMarker("siftline")

StageType = type[Stage[Any]]


class Hooks:
    @hookspec
    def siftline_stages(self) -> Iterable[StageType]:
        """The stage classes that a plugin offers."""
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

        self.stages: dict[str, StageType] = {}
        for offered in reversed(manager.hook.siftline_stages()):
            for stage in offered:
                if twin := self.stages.get(stage.name):
                    raise ConfigError(
                        f"{twin.__module__} and {stage.__module__} both offer a stage "
                        f"named {stage.name!r}"
                    )
                self.stages[stage.name] = stage
