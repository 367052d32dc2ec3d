"""What `--instances` accepts: files, sets and recipes, each with an optional size and slice."""

import glob
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from routelab.harness.instances.arrays import SUFFIXES, Arrays, read_arrays
from routelab.harness.instances.catalogue import Known, catalogue, members
from routelab.harness.instances.loading import Case, load_case
from routelab.harness.instances.osrm import split_choice
from routelab.harness.instances.sets import SETS, MissingSetError, data_folder, set_named
from routelab.harness.instances.stop_table import (
    NO_SETTINGS,
    TableSettings,
    count_customers,
    is_table,
)
from routelab.harness.instances.stops import Stops
from routelab.harness.instances.uniform import Uniform
from routelab.harness.instances.vrp import chosen_convention, read_vrp
from routelab.harness.specs.settings import as_text, build, format_spec, parse_spec
from routelab.harness.system.console import say
from routelab.harness.system.files import StrPath, blame
from routelab.solvers.errors import require, unknown
from routelab.solvers.instance import Instance

if TYPE_CHECKING:
    from routelab.solvers.generate import Recipe

_RECIPES = ("generated", "roads", "uniform")
_MAX_GENERATED = 100_000
_SPLITS = {
    "train": ("train",),
    "validation": ("validation",),
    "panel": ("panel",),
    "unseen": ("validation", "panel"),
}
_SLICE = re.compile(r"\[ *(-?\d+)? *: *(-?\d+)? *(?:: *(-?\d+)? *)?\]$")
_SIZES = re.compile(r"[:,]customers=([^:,/]*)$")
_TABLE_WITH_SETTINGS = re.compile(r"\.(?:csv|tsv|txt)(:\s*[\w-]+\s*=.*)", re.IGNORECASE)

#: Makes a case, given the distance convention and the fleet limit that the user asked for.
_Loader = Callable[[str | None, int | None], Case]


@dataclass(frozen=True)
class _Entry:
    """An instance that is not loaded yet, so that a part of a large source is quick."""

    load: _Loader
    #: Their number, or the file that tells it.
    customers: int | Path
    is_table: bool = False

    def size(self) -> int:
        if isinstance(self.customers, int):
            return self.customers
        if self.is_table:
            return count_customers(self.customers)
        with blame(self.customers):
            return read_vrp(self.customers).customers


@dataclass(frozen=True)
class _Source:
    """`X:train:customers=100-300[:5]` or `stops.csv:capacity=50`, taken apart."""

    base: str
    fewest: int = 0
    most: float = math.inf
    part: slice | None = None
    settings: TableSettings = NO_SETTINGS
    #: The text of the size and the slice.
    ending: str = ""

    @classmethod
    def parse(cls, text: str, folder: Path) -> "_Source":
        source = cls(text)
        if os.path.exists(folder / text):
            return source
        if found := _SLICE.search(text):
            start, stop, step = (int(number) if number else None for number in found.groups())
            require(step != 0, f"{text}: the step of a slice cannot be 0")
            source = cls(text[: found.start()], part=slice(start, stop, step))
        found = _SIZES.search(source.base)
        if found and source.base.partition(":")[0] not in _RECIPES:
            require(
                re.fullmatch(r"\d+-?\d*|-\d+", found[1]),
                f"{text}: write sizes as customers=100-300, 100-, -300 or 100",
            )
            bounds = found[1].split("-")
            source = replace(
                source,
                base=source.base[: found.start()],
                fewest=int(bounds[0] or 0),
                most=int(bounds[-1]) if bounds[-1] else math.inf,
            )
        source = replace(source, ending=text.removeprefix(source.base))
        if found := _TABLE_WITH_SETTINGS.search(source.base):
            with blame(text):
                settings = build(TableSettings, parse_spec(found[1])[1])
            source = replace(source, base=source.base[: found.start(1)], settings=settings)
        return source

    def admits(self, customers: int) -> bool:
        return self.fewest <= customers <= self.most

    @property
    def has_sizes(self) -> bool:
        return self.fewest > 0 or self.most < math.inf


def read_instances(
    source: StrPath, distances: str | None = None, vehicles: int | None = None
) -> list[Instance]:
    """The instances of anything that `--instances` takes, in their order.

    >>> [instance.capacity for instance in read_instances("uniform:customers=20[:2]")]
    [30.0, 30.0]
    """
    return [case.instance for case in cases_as_listed([str(source)], distances, vehicles)]


def is_one_file(text: str) -> bool:
    """Whether it is a plain path, rather than a name, a recipe or a source with an ending."""
    return is_path(text, Path()) and _Source.parse(text, Path()).base == text


def bare_tables(text: str) -> list[Path]:
    """The tables of stops that a source names without the capacity that makes them instances."""
    files = _files(text) if is_one_file(text) else []
    return [path for path in files if is_table(path, NO_SETTINGS)]


def load_one(
    text: str, distances: str | None, vehicles: int | None, settings: TableSettings
) -> Stops:
    """The instance of a source that must hold only one."""
    entries = _chosen(text, settings)
    require(
        len(entries) == 1,
        f"{text}: these are {len(entries):,} instances; take one with a slice such as [:1], "
        "or use `routelab run`",
    )
    case = entries[0].load(distances, vehicles)
    return case.stops or Stops.numbered(case.instance)


def load_cases(
    sources: Iterable[str | Instance],
    distances: str | None = None,
    vehicles: int | None = None,
    settings: TableSettings = NO_SETTINGS,
) -> list[Case]:
    """Every instance that the sources name. One that is named twice counts once.

    Args:
        settings: for every table of stops among them.
    """
    cases: dict[str, Case] = {}
    copies = []
    for case in cases_as_listed(sources, distances, vehicles, settings):
        if cases.setdefault(case.id, case).name != case.name:
            copies.append(case)
    settings.require_table(any(case.own_ids for case in [*cases.values(), *copies]))
    if copies:
        first = copies[0]
        more = f"; likewise {len(copies) - 1:,} more" if len(copies) > 1 else ""
        say(f"{first.name} holds the same data as {cases[first.id].name}, and runs as that{more}.")
    return list(cases.values())


def cases_as_listed(
    sources: Iterable[str | Instance],
    distances: str | None,
    vehicles: int | None,
    settings: TableSettings = NO_SETTINGS,
) -> Iterator[Case]:
    for index, source in enumerate(sources):
        if isinstance(source, Instance):
            yield _given(f"instance/{index:05}", source, distances, vehicles)
        else:
            yield from (entry.load(distances, vehicles) for entry in _chosen(source, settings))


def is_path(source: str, folder: Path) -> bool:
    """Whether a source means files under `folder`, rather than a set, a known name or a recipe."""
    base = _Source.parse(source, folder).base
    word = base.partition(":")[0]
    named = word in _RECIPES or set_named(word) or word.lower() in catalogue()
    return not named or (folder / base).is_file() or any((folder / base).glob("*.vrp"))


def with_paths(text: str, moved: Callable[[str], str], folder: Path) -> str:
    """A source whose paths count from `folder`, with each of them put through `moved`."""
    if not is_path(text, folder):
        return text
    source = _Source.parse(text, folder)
    settings = source.settings
    if settings.matrix:
        settings = replace(settings, matrix=moved_matrix(settings.matrix, moved))
    written = {key: as_text(value) for key, value in settings.given().items()}
    return format_spec(moved(source.base), written) + source.ending


def moved_matrix(matrix: str, moved: Callable[[str], str]) -> str:
    file, choice = split_choice(matrix)
    return f"{moved(file)}:{choice}" if choice else moved(file)


def _given(name: str, instance: Instance, distances: str | None, vehicles: int | None) -> Case:
    if distances is None and vehicles is None:
        return Case(name, instance)
    with blame(name):
        convention = chosen_convention(instance.distances, distances)
        fleet = instance.vehicles if vehicles is None else vehicles
        changes: dict[str, Any] = {"distances": convention, "vehicles": fleet}
        return Case(name, replace(instance, **changes))


def _chosen(text: str, settings: TableSettings) -> list[_Entry]:
    source = _Source.parse(text, Path())
    with blame(text):
        source = replace(source, settings=source.settings.joined(settings))
    entries = _entries(source)
    if source.has_sizes:
        entries = [entry for entry in entries if source.admits(entry.size())]
        require(entries, f"{text}: no instance is of that size")
    chosen = entries[source.part or slice(None)]
    require(chosen, f"{text}: this takes none of the {len(entries):,} instances")
    return chosen


def _entries(source: _Source) -> list[_Entry]:
    if is_path(source.base, Path()):
        return [
            entry for path in _files(source.base) for entry in _file_entries(path, source.settings)
        ]
    word, _, settings_text = source.base.partition(":")
    if word not in _RECIPES:
        return _published(source)
    with blame(source.base):
        settings = parse_spec(source.base)[1]
        require(settings or not settings_text, f"write its settings as in {word}:customers=100")
        if word != "uniform":
            return _generated(settings, on_roads=word == "roads")
        uniform = build(Uniform, settings)
        return _array_entries(uniform.name, uniform.draw())


def _file_entries(path: Path, settings: TableSettings) -> list[_Entry]:
    if path.suffix.lower() not in SUFFIXES:
        return [_Entry(partial(load_case, path, settings=settings), path, is_table(path, settings))]
    with blame(path):
        return _array_entries(path.stem, read_arrays(path))


def _array_entries(stem: str, instances: list[Arrays]) -> list[_Entry]:
    def load(index: int, distances: str | None, vehicles: int | None) -> Case:
        name = f"{stem}/{index:05}"
        with blame(name):
            return Case(name, instances[index].instance(distances, vehicles))

    return [_Entry(partial(load, k), len(arrays.demand)) for k, arrays in enumerate(instances)]


def generated_cases(settings: dict[str, str], on_roads: bool) -> Iterator[Case]:
    """`count` instances with consecutive seeds for each size in `customers`."""
    return (entry.load(None, None) for entry in _generated(settings, on_roads))


def _generated(settings: dict[str, str], on_roads: bool) -> list[_Entry]:
    from routelab.solvers.generate import Recipe  # SciPy takes long to import
    from routelab.solvers.roads import RoadRecipe

    settings = dict(settings)
    count = settings.pop("count", "1")
    require(
        count.isdecimal() and 1 <= int(count) <= _MAX_GENERATED,
        f"count must be from 1 to {_MAX_GENERATED:,}",
    )
    entries = []
    for size in settings.pop("customers", "100").split(","):
        recipe = build(RoadRecipe if on_roads else Recipe, {**settings, "customers": size})
        for seed in range(recipe.seed, recipe.seed + int(count)):
            entries.append(_Entry(partial(_generate, replace(recipe, seed=seed)), recipe.customers))
    return entries


def _generate(recipe: "Recipe", distances: str | None, vehicles: int | None) -> Case:
    from routelab.solvers.generate import generate
    from routelab.solvers.roads import RoadRecipe, generate_roads

    choices = recipe.depot, recipe.positions, recipe.demands, recipe.route_length
    tail = "".join(f"-{choice}" for choice in choices if choice is not None)
    name = f"n{recipe.customers + 1}-s{recipe.seed}{tail}"
    if isinstance(recipe, RoadRecipe):
        return _given(f"R-{name}", generate_roads(recipe), None, vehicles)
    return _given(f"G-{name}", generate(recipe), distances, vehicles)


def _files(source: str) -> list[Path]:
    path = Path(source).expanduser()
    if path.is_file():
        return [path]
    matches = [path] if path.is_dir() else list(map(Path, glob.glob(str(path), recursive=True)))
    found = [file for match in matches for file in (match.iterdir() if match.is_dir() else [match])]
    # A folder or a broad glob also holds solutions and notes, which are not instances.
    chosen = [file for file in found if file.suffix.lower() == ".vrp"]
    chosen = chosen or [file for file in matches if file.is_file() and file.suffix != ".sol"]
    chosen = [file for file in chosen if not file.name.startswith(".")]
    if not chosen and re.fullmatch(r"\w+(:\w+)?", source) and not path.exists():
        raise unknown("set or file", source, [*SETS, *_RECIPES])
    hint = "; a slice has a colon, as in [5:6]" if re.search(r"\[\d+\]$", source) else ""
    if any(file.suffix == ".csv" for file in found):
        hint = f"; for tables of stops, write '{path / '*.csv'}'"
    require(chosen, f"{source}: no instance file was found there{hint}")
    return sorted(chosen, key=_natural)


def _published(source: _Source) -> list[_Entry]:
    """A set, one of its splits, or one published instance."""
    word, _, split = source.base.partition(":")
    name = set_named(word)
    if name and not split:
        return _whole_set(name, source)
    if name:
        wanted = _split(name, split)
    else:
        require(not split, f"{source.base}: {word} is one instance, and has no parts")
        wanted = [catalogue()[word.lower()]]
    return [_Entry(partial(_load_published, known), known.customers) for known in wanted]


def _split(name: str, split: str) -> list[Known]:
    splits = _SPLITS if any(known.split for known in members(name)) else {}
    if split not in splits:
        raise unknown(f"part of {name}", split, splits)
    return [known for known in members(name) if known.split in splits[split]]


def _load_published(known: Known, distances: str | None, vehicles: int | None) -> Case:
    path = data_folder() / known.set / f"{known.instance}.vrp"
    if not path.is_file():
        raise MissingSetError(known.set, f"{known.instance} is not in {path.parent}")
    return load_case(path, distances, vehicles)


def _whole_set(name: str, source: _Source) -> list[_Entry]:
    """What the set's folder holds, which may be less than is published."""
    folder = data_folder() / name
    if not any(folder.glob("*.vrp")):
        raise MissingSetError(name, f"the set {name} is not in {folder}")
    paths = _files(str(folder))
    sizes = {known.instance: known.customers for known in members(name)}
    wanted = {instance for instance, customers in sizes.items() if source.admits(customers)}
    present = wanted & {path.stem for path in paths}
    if present != wanted:
        shortfall = f"{folder} holds {len(present)} of these {len(wanted)} instances"
        if not present and source.has_sizes:
            raise MissingSetError(name, shortfall)
        say(f"{shortfall}; `routelab fetch {name}` gets the rest.")
    return [_Entry(partial(load_case, path), sizes.get(path.stem, path)) for path in paths]


def _natural(path: Path) -> list[str]:
    """A sort key under which 9 comes before 10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]
