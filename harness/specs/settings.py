"""`name:key=value,key=value` specs, and turning their text into validated dataclasses."""

import dataclasses
import pkgutil
import re
from collections.abc import Mapping
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from routelab.solvers.errors import InputError, require, unknown

Params = TypeVar("Params")


def parse_spec(spec: str) -> tuple[str, dict[str, str]]:
    """The name and the settings. A value may hold commas and colons: `l=1,5,20`, `f=my.py:f`."""
    start = re.search(r":\s*[\w-]+\s*=", spec)
    if start is None:
        return spec.strip(), {}
    settings: dict[str, str] = {}
    for item in re.split(r",(?=\s*[\w-]+\s*=)", spec[start.start() + 1 :]):
        key, _, value = (part.strip() for part in item.partition("="))
        require(key not in settings, f"{key} is given twice")
        settings[key] = value.rstrip(", ")
        require(settings[key], f"{key} has no value")
    return spec[: start.start()].strip(), settings


def format_spec(name: str, settings: Mapping[str, str]) -> str:
    return f"{name}:{','.join(f'{k}={v}' for k, v in sorted(settings.items()))}".removesuffix(":")


@dataclasses.dataclass(frozen=True)
class _NoParams:
    pass


def params_class(target: str | None) -> Any:
    """The dataclass that `module:name` stands for, or one without fields."""
    return pkgutil.resolve_name(target) if target else _NoParams


def as_text(value: object) -> str:
    """A parameter's value as one would type it in a spec."""
    if isinstance(value, list | tuple):
        return ",".join(map(as_text, value))
    return str(value).lower() if isinstance(value, bool | NoneType) else str(value)


def all_settings(params: Any) -> dict[str, str]:
    return {name: as_text(value) for name, value in dataclasses.asdict(params).items()}


def build(kind: type[Params], settings: Mapping[str, Any], also: tuple[str, ...] = ()) -> Params:
    """An instance of a dataclass. `also` names keys that the caller handles, for "did you mean"."""
    from pydantic import TypeAdapter, ValidationError

    hints = get_type_hints(kind)
    names = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    values = {}
    for key, value in settings.items():
        if key not in names:
            raise unknown("parameter", key, [*names, *also])
        if get_origin(hints[key]) is tuple and isinstance(value, str):
            value = value.split(",")
        if NoneType in get_args(hints[key]) and str(value).lower() == "none":
            value = None
        try:
            values[key] = TypeAdapter(hints[key]).validate_python(value)
        except ValidationError as error:
            raise InputError(f"{key}={settings[key]}: {error.errors()[0]['msg']}") from None
    return kind(**values)
