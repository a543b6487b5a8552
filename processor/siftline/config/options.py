"""The base of every table of settings."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec

from siftline.errors import ConfigError


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Typed settings with defaults: `size: Annotated[int, about("How large.", ge=1)] = 4`."""


SomeOptions = TypeVar("SomeOptions", bound=Options)


def about(description: str, **bounds: Any) -> msgspec.Meta:
    """A setting's description, and any of msgspec's constraints on its value."""
    return msgspec.Meta(description=description, **bounds)


def suggest(name: str, known: list[str]) -> str:
    """The end of a message about an unknown name."""
    if close := get_close_matches(name, known, 1):
        return f"did you mean {close[0]!r}?"
    return f"known: {', '.join(known) or 'none'}"


def parse_options(kind: type[SomeOptions], table: dict[str, Any], section: str) -> SomeOptions:
    """Check a table against its type. Raises ConfigError, naming the setting."""
    prefix = f"{section}." if section else ""
    fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
    values = {}
    for name, value in table.items():
        if name not in fields:
            raise ConfigError(f"unknown setting {prefix}{name}; {suggest(name, list(fields))}")
        values[fields[name].name] = _parse(fields[name].type, value, prefix + name)
    try:
        return kind(**values)
    except (TypeError, ValueError) as error:
        raise ConfigError(f"{section or 'settings'}: {error}") from error


class Unparsed(str):
    """A value from the command line or the environment, where only the setting knows the type."""


def _parse(kind: Any, value: Any, name: str) -> Any:
    if isinstance(kind, type) and issubclass(kind, Options) and isinstance(value, dict):
        return parse_options(kind, value, name)
    if isinstance(value, dict):
        value = {key: _readings(item)[0] for key, item in value.items()}
    errors = []
    for reading in _readings(value):
        try:
            return msgspec.convert(reading, kind, strict=False)
        except msgspec.ValidationError as error:
            errors.append(error)
    bare = get_args(kind)[0] if get_origin(kind) is Annotated else kind
    choices = [str(choice) for choice in get_args(bare) if get_origin(bare) is Literal]
    hint = f"; {suggest(str(value), choices)}" if choices else ""
    raise ConfigError(f"setting {name}: {errors[0]}{hint}")


def _readings(value: Any) -> list[Any]:
    """What a value may mean: as TOML, as it stands, or as a list with commas."""
    if not isinstance(value, Unparsed):
        return [value]
    plain = [str(value), [item.strip() for item in value.split(",") if item.strip()]]
    toml = value.lower() if value.lower() in ("true", "false") else value
    try:
        return [msgspec.toml.decode(f"value = {toml}")["value"], *plain]
    except msgspec.DecodeError:
        return plain
