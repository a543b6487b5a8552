"""Siftline: a streaming text classifier that learns from feedback as it runs."""

from typing import TYPE_CHECKING, Any

from siftline.config import Config, load_config
from siftline.documents import Document, Verdict
from siftline.errors import ConfigError, InputError, SiftlineError, StateError

if TYPE_CHECKING:
    from siftline.model import Model

__all__ = [
    "Config",
    "ConfigError",
    "Document",
    "InputError",
    "Model",
    "SiftlineError",
    "StateError",
    "Verdict",
    "load_config",
]


def __getattr__(name: str) -> Any:
    # Model brings numpy and numba, which `siftline --help` should not wait for.
    if name == "Model":
        from siftline.model import Model

        return Model
    raise AttributeError(f"module 'siftline' has no attribute {name!r}")
