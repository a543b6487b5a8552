"""Describes a table of settings, for `siftline stages` and the reference in the docs."""

import inspect
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from siftline.config.options import Options

_NAMES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


class Setting(msgspec.Struct, frozen=True):
    name: str
    type: str
    """In words, with any bounds or choices."""
    default: Any
    """As JSON data; None if the setting is unset or `required`."""
    description: str
    required: bool = False

    @property
    def shown_default(self) -> str:
        if self.default is None:
            return "required" if self.required else "unset"
        return msgspec.json.format(msgspec.json.encode(self.default), indent=0).decode()


def describe(kind: type[Options]) -> list[Setting]:
    """The settings of a table, in order. Those of an inner table are named `table.setting`."""
    settings = []
    for field in msgspec.structs.fields(kind):
        name = field.encode_name
        if inspect.isclass(field.type) and issubclass(field.type, Options):
            settings += [
                msgspec.structs.replace(inner, name=f"{name}.{inner.name}")
                for inner in describe(field.type)
            ]
            continue
        default = None if field.default is msgspec.NODEFAULT else field.default
        if field.default_factory is not msgspec.NODEFAULT:
            default = field.default_factory()
        settings.append(
            Setting(
                name,
                _in_words(field.type),
                msgspec.to_builtins(default, enc_hook=str),
                " ".join(meta.description for meta in _metas(field.type) if meta.description),
                field.required,
            )
        )
    return settings


def _metas(kind: Any) -> list[msgspec.Meta]:
    return [meta for meta in getattr(kind, "__metadata__", ()) if isinstance(meta, msgspec.Meta)]


def _in_words(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        bounds = [
            f"{sign} {getattr(meta, name)}"
            for meta in _metas(kind)
            for name, sign in _BOUNDS.items()
            if getattr(meta, name) is not None
        ]
        return f"{_in_words(arguments[0])} {', '.join(bounds)}".strip()
    if origin is Literal:
        return " or ".join(msgspec.json.encode(choice).decode() for choice in arguments)
    if origin in (Union, UnionType):
        return " or ".join(_in_words(choice) for choice in arguments if choice is not NoneType)
    if origin in (list, tuple, set, frozenset):
        return f"list of {_in_words(arguments[0])}"
    if origin is dict:
        return f"table of {_in_words(arguments[1])}"
    return _NAMES.get(kind) or str(getattr(kind, "__name__", kind))
