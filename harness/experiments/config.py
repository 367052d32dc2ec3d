"""An experiment: instances x solvers x parameter grids x seeds x limits."""

import glob
import itertools
import os
import tomllib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from routelab.harness.instances.loading import Case
from routelab.harness.instances.sources import load_cases, moved_matrix, with_paths
from routelab.harness.instances.stop_table import TableSettings
from routelab.harness.instances.stops import Stops
from routelab.harness.registry.callables import name_of
from routelab.harness.specs.budget import MAX_SEED
from routelab.harness.specs.settings import as_text, format_spec, parse_spec
from routelab.harness.system.files import StrPath, blame, read_text
from routelab.solvers.errors import InputError, unknown
from routelab.solvers.instance import Instance

_OneOrMore = BeforeValidator(lambda v: list(v) if isinstance(v, list | tuple | range) else [v])
_Seed = Annotated[int, Field(ge=0, le=MAX_SEED, strict=True)]
_Count = Annotated[int, Field(ge=1, strict=True)]
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Times = Annotated[list[str | float], _OneOrMore]
_Counts = Annotated[list[_Count], _OneOrMore]
_Values = dict[str, Annotated[list[Any], _OneOrMore, Field(min_length=1)]]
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
    grid: _Values = {}
    #: Each of these values runs alone, with the other parameters unchanged.
    vary: _Values = {}
    #: The ranges and choices in which `tune` searches. tuning/space.py reads them.
    space: dict[str, Any] = {}
    time: _Times | None = None
    iterations: _Counts | None = None
    #: A run ends before its iteration limit if it reaches the published best-known cost.
    until_best_known: Annotated[bool, Field(strict=True)] = False
    #: The instances that a function is given in one call.
    batch: _Count | None = None
    cpus: _Count = 1
    gpus: Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)] = 0
    #: Where the files that it names are looked for, from the experiment's folder.
    folder: str = "."

    @model_validator(mode="after")
    def _one_form(self) -> "SolverEntry":
        is_spec = self.spec is not None and not self.command
        is_program = self.name and self.command and self.spec is None
        if not is_spec and not is_program:
            raise ValueError("give either spec, or name and command")
        if self.gpus > 1 and self.gpus % 1:
            raise ValueError("gpus must be a whole number, or a share of one")
        if self.vary and self.space:
            raise ValueError("give either vary, for `run`, or space, for `tune`")
        for key in (*self.vary, *self.space):
            if len(self.grid.get(key, ())) > 1:
                other = "vary" if self.vary else "space"
                raise ValueError(f"{key} is in {other}, so its grid can hold only one value")
        return self

    def title(self) -> str:
        """For messages."""
        return self.name or (name_of(self.spec) if callable(self.spec) else str(self.spec))

    def grid_points(self) -> list[dict[str, str]]:
        combinations = itertools.product(*self.grid.values())
        return [dict(zip(self.grid, map(as_text, values), strict=True)) for values in combinations]

    def changes(self) -> list[tuple[str, str]]:
        """Each parameter of `vary` with each of its values."""
        return [(key, as_text(value)) for key, values in self.vary.items() for value in values]

    def fixing(self, settings: dict[str, str]) -> "SolverEntry":
        """With these values in its grid, and nothing to vary or to tune."""
        grid = self.grid | {key: [value] for key, value in settings.items()}
        return self.model_copy(update={"grid": grid, "vary": {}, "space": {}})

    def require_defaults(self, settings: dict[str, str]) -> None:
        """For a program that runs outside `tune`, which would draw the values of its space."""
        if not self.command:
            return
        if lacking := [key for key in self.space if key not in self.grid | settings]:
            wanted = format_spec(self.title(), settings | dict.fromkeys(lacking, "..."))
            raise InputError(f"a program has no defaults for its space; ask for {wanted}")


class PassMarkEntry(_Strict):
    reference: _Positive
    scores: dict[str, _Positive]


def _entry(solver: Any) -> Any:
    return {"spec": solver} if isinstance(solver, str) or callable(solver) else solver


def _source(source: Any) -> str | Instance:
    if isinstance(source, Instance):
        return source
    if isinstance(source, Stops):
        return source.instance
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"give a file, a set or an Instance, not {source!r:.60}")
    return str(source)


_Sources = Annotated[list[Annotated[Any, BeforeValidator(_source)]], _OneOrMore]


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

    instances: _Sources = []
    #: Those on which `tune` reports, after it has tuned on `instances`.
    test: _Sources = []
    solvers: Annotated[list[Annotated[SolverEntry, BeforeValidator(_entry)]], _OneOrMore] = []
    seeds: Annotated[list[_Seed], BeforeValidator(_seed_list), Field(min_length=1)] = [1]
    time: _Times | None = None
    iterations: _Counts | None = None
    distances: Literal["round", "exact"] | None = None
    vehicles: _Count | None = None
    #: These three are for every table of stops among the instances.
    capacity: _Positive | None = None
    matrix: Annotated[str, BeforeValidator(str)] | None = None
    duration_limit: _Positive | None = None
    #: Seconds after which any run is stopped by force.
    timeout: _Positive | None = None
    passmark: PassMarkEntry | None = None
    #: Where files that solvers name are looked for.
    folder: Path = Path()

    def cases_of(self, sources: list[Any]) -> list[Case]:
        """Loads `instances` or `test`, under this experiment's settings."""
        settings = TableSettings(self.capacity, self.matrix, self.duration_limit)
        return load_cases(sources, self.distances, self.vehicles, settings)


def read_experiment(path: StrPath, **overrides: Any) -> Experiment:
    """Reads a TOML file, whose paths count from its own folder. `overrides` replace its keys.

    Among `solvers=`, the name or the spec of a solver that the file declares stands for that one.
    """
    folder = Path(path).parent
    with blame(path):
        try:
            settings = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError(str(error)) from None
        written = Experiment(**settings)
    moved = partial(_from, folder)
    found: dict[str, Any] = {
        "instances": [with_paths(source, moved, folder) for source in written.instances],
        "test": [with_paths(source, moved, folder) for source in written.test],
        "matrix": written.matrix and moved_matrix(written.matrix, moved),
        "solvers": written.solvers,
        "folder": folder / written.folder,
    }
    # A limit from the command line replaces every limit of the file, those of single solvers too.
    if overrides.keys() & {"time", "iterations"}:
        unlimited = {"time": None, "iterations": None}
        of_entries = unlimited | {"until_best_known": False}
        entries = [entry.model_copy(update=of_entries) for entry in written.solvers]
        found |= unlimited | {"solvers": entries}
    if "solvers" in overrides:
        asked = Experiment(solvers=overrides.pop("solvers")).solvers
        found |= _picked(asked, found["solvers"], found["folder"])
    return Experiment(**settings | found | overrides)


def _picked(asked: list[SolverEntry], declared: list[SolverEntry], folder: Path) -> dict[str, Any]:
    """The keys `solvers` and `folder`. Those not declared name their files from the current one."""
    matches = [_declared_as(entry, declared) for entry in asked]
    if not any(matches):
        return {"solvers": asked, "folder": Path()}
    here = os.path.relpath(Path.cwd(), folder.resolve())
    entries = []
    for entry, matching in zip(asked, matches, strict=True):
        entries += matching or [entry.model_copy(update={"folder": here})]
    return {"solvers": entries, "folder": folder}


def _declared_as(asked: SolverEntry, declared: list[SolverEntry]) -> list[SolverEntry]:
    """`NAME:key=value` is one point of the solver of that name, as tables show it."""
    if not isinstance(asked.spec, str) or asked.model_fields_set != {"spec"}:
        return []
    if whole := [entry for entry in declared if asked.spec == (entry.name or entry.spec)]:
        for entry in whole:
            entry.require_defaults({})
        return [entry.model_copy(update={"space": {}}) for entry in whole]
    with blame(f"solver {asked.spec}"):
        name, settings = parse_spec(asked.spec)
    return [entry.fixing(settings) for entry in declared if entry.name == name]


def _from(folder: Path, source: str) -> str:
    plain = folder / Path(source).expanduser()
    return str(
        plain if plain.exists() else Path(glob.escape(str(folder))) / Path(source).expanduser()
    )
