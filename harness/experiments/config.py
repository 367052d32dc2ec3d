"""An experiment: instances x solvers x parameter grids x seeds x limits."""

import glob
import os
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from routelab.harness.instances.sources import is_path
from routelab.harness.specs.budget import MAX_SEED
from routelab.harness.system.files import StrPath, blame, read_text
from routelab.solvers.errors import InputError, unknown
from routelab.solvers.instance import Instance

_OneOrMore = BeforeValidator(lambda v: list(v) if isinstance(v, list | tuple | range) else [v])
_Seed = Annotated[int, Field(ge=0, le=MAX_SEED, strict=True)]
_Count = Annotated[int, Field(ge=1, strict=True)]
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Times = Annotated[list[str | float], _OneOrMore]
_Counts = Annotated[list[_Count], _OneOrMore]
MAX_RUNS = 10_000_000


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(str(p + 1 if isinstance(p, int) else p) for p in first["loc"])
            cause = first["msg"].removeprefix("Value error, ")
            raise InputError(f"{place}: {cause}" if place else cause) from None

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, settings: Any) -> Any:
        for key in settings if isinstance(settings, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return settings


class SolverEntry(_Strict):
    """A `spec`, or the `name` and `command` of a program; with its own grid, limits and needs."""

    spec: str | Callable[..., Any] | None = None
    #: In tables.
    name: str | None = None
    command: list[str] | None = None
    #: Every combination of these parameter values runs.
    grid: dict[str, Annotated[list[Any], _OneOrMore, Field(min_length=1)]] = {}
    time: _Times | None = None
    iterations: _Counts | None = None
    #: The instances that a function is given in one call.
    batch: _Count | None = None
    cpus: _Count = 1
    gpus: Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)] = 0

    @model_validator(mode="after")
    def _one_form(self) -> "SolverEntry":
        is_spec = self.spec is not None and not self.command
        is_program = self.name and self.command and self.spec is None
        if not is_spec and not is_program:
            raise ValueError("give either spec, or name and command")
        if self.gpus > 1 and self.gpus % 1:
            raise ValueError("gpus must be a whole number, or a share of one")
        return self


class PassMarkEntry(_Strict):
    reference: _Positive
    scores: dict[str, _Positive]


def _entry(solver: Any) -> Any:
    return {"spec": solver} if isinstance(solver, str) or callable(solver) else solver


def _source(source: Any) -> str | Instance:
    if isinstance(source, Instance):
        return source
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"give a file, a set or an Instance, not {source!r:.60}")
    return str(source)


def _seed_list(seeds: Any) -> Any:
    is_count = type(seeds) is int and 1 <= seeds <= MAX_RUNS
    if (not is_count and not isinstance(seeds, Iterable)) or isinstance(seeds, str):
        raise ValueError(
            f"give a count from 1 to {MAX_RUNS:,} or a list of seeds, without quotes, not {seeds!r}"
        )
    return list(range(1, seeds + 1)) if is_count else seeds


class Experiment(_Strict):
    """What to run. docs/experiments.md describes each key.

    >>> Experiment(instances="generated:count=3", solvers=["savings", "hgs"], seeds=2).seeds
    [1, 2]
    """

    def __init__(self, **settings: Any) -> None:
        """Here for type checkers, which would not let one value stand for a list."""
        super().__init__(**settings)

    instances: Annotated[list[Annotated[Any, BeforeValidator(_source)]], _OneOrMore] = []
    solvers: Annotated[list[Annotated[SolverEntry, BeforeValidator(_entry)]], _OneOrMore] = []
    seeds: Annotated[list[_Seed], BeforeValidator(_seed_list), Field(min_length=1)] = [1]
    time: _Times | None = None
    iterations: _Counts | None = None
    distances: Literal["round", "exact"] | None = None
    vehicles: _Count | None = None
    #: Seconds after which any run is stopped by force.
    timeout: _Positive | None = None
    passmark: PassMarkEntry | None = None
    #: Where files that solvers name are looked for.
    folder: Path = Path()


def read_experiment(path: StrPath, **overrides: Any) -> Experiment:
    """Reads a TOML file, whose paths count from its own folder. `overrides` replace its keys."""
    folder = Path(path).parent
    with blame(path):
        try:
            settings = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError(str(error)) from None
        written = Experiment(**settings)
    sources = [_from(folder, source) for source in written.instances]
    solvers_folder = Path() if "solvers" in overrides else folder / written.folder
    # A limit from the command line replaces every limit of the file, those of single solvers too.
    if overrides.keys() & {"time", "iterations"}:
        unlimited = {"time": None, "iterations": None}
        entries = [entry.model_copy(update=unlimited) for entry in written.solvers]
        settings |= unlimited | {"solvers": entries}
    return Experiment(**settings | {"instances": sources, "folder": solvers_folder} | overrides)


def _from(folder: Path, source: str) -> str:
    if not is_path(source, folder):
        return source
    plain = folder / Path(source).expanduser()
    return str(
        plain if plain.exists() else Path(glob.escape(str(folder))) / Path(source).expanduser()
    )
