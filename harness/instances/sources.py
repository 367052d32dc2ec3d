"""What `--instances` accepts: a file, a folder, a glob, a named set, or `generated:...`."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import click

from routelab.harness.instances.catalogue import catalogue
from routelab.harness.instances.loading import Case, load_case
from routelab.harness.instances.sets import SETS, data_folder, set_named
from routelab.harness.specs.settings import build, parse_spec
from routelab.harness.system.console import say
from routelab.harness.system.files import blame
from routelab.solvers.errors import InputError, require, unknown

_SPLITS = {
    "train": ("train",),
    "validation": ("validation",),
    "panel": ("panel",),
    "unseen": ("validation", "panel"),
}


def load_cases(
    sources: Iterable[str], distances: str | None = None, vehicles: int | None = None
) -> list[Case]:
    """Every instance that the sources name. One that is named twice counts once."""
    cases: dict[str, Case] = {}
    for source in sources:
        for case in _cases(source, distances, vehicles):
            if cases.setdefault(case.id, case).name != case.name:
                say(f"{case.name} holds the same data as {cases[case.id].name}, and runs as that.")
    return list(cases.values())


def is_path(source: str, base: Path) -> bool:
    """Whether a source means files under `base`, rather than a set, a known name or a recipe."""
    word = source.partition(":")[0]
    named = word == "generated" or set_named(word) or word.lower() in catalogue()
    return not named or (base / source).is_file() or any((base / source).glob("*.vrp"))


def _cases(source: str, distances: str | None, vehicles: int | None) -> Iterator[Case]:
    if is_path(source, Path()):
        paths = _files(source)
    elif source.partition(":")[0] == "generated":
        with blame(source):
            for case in generated_cases(parse_spec(source)[1]):
                changed = replace(case.instance, distances=distances or "round", vehicles=vehicles)
                yield Case(case.name, changed)
        return
    else:
        paths = _named(source)
    for path in paths:
        yield load_case(path, distances, vehicles)


def generated_cases(settings: dict[str, str]) -> Iterator[Case]:
    """`count` instances with consecutive seeds for each size in `customers`."""
    from routelab.solvers.generate import Recipe, generate  # SciPy takes long to import

    settings = dict(settings)
    count = settings.pop("count", "1")
    require(count.isdecimal() and 1 <= int(count) <= 100_000, "count must be from 1 to 100,000")
    for size in settings.pop("customers", "100").split(","):
        recipe = build(Recipe, {**settings, "customers": size})
        choices = recipe.depot, recipe.positions, recipe.demands, recipe.route_length
        tail = "".join(f"-{choice}" for choice in choices if choice is not None)
        for seed in range(recipe.seed, recipe.seed + int(count)):
            name = f"G-n{recipe.customers + 1}-s{seed}{tail}"
            yield Case(name, generate(replace(recipe, seed=seed)))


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
        raise unknown("set or file", source, [*SETS, "generated"])
    require(chosen, f"{source}: no instance file was found there")
    return sorted(chosen, key=_natural)


def _named(source: str) -> list[Path]:
    word, _, split = source.partition(":")
    name = set_named(word) or catalogue()[word.lower()].set
    members = [known for known in catalogue().values() if known.set == name]
    if split:
        splits = [key for key in _SPLITS if any(known.split for known in members)]
        if split not in splits:
            raise unknown(f"part of {name}", split, splits)
        members = [known for known in members if known.split in _SPLITS[split]]
    if not set_named(word):
        members = [catalogue()[word.lower()]]
    folder = data_folder() / name
    whole_set = set_named(word) and not split
    paths = [folder / f"{known.instance}.vrp" for known in members]
    if not (any(folder.glob("*.vrp")) if whole_set else all(map(os.path.isfile, paths))):
        _offer_fetch(name, folder)
    if not whole_set:
        return paths
    present = _files(str(folder))
    if len(present) < len(members):
        say(
            f"{folder} holds {len(present)} of {len(members)} instances; "
            f"`routelab fetch {name}` gets the rest."
        )
    return present


def _offer_fetch(name: str, folder: Path) -> None:
    message = f"the set {name} is not in {folder}"
    asked = sys.stdin.isatty() and sys.stderr.isatty()
    if not (asked and click.confirm(f"{message}. Download it?", err=True)):
        raise InputError(f"{message}; get it with `routelab fetch {name}`, or set ROUTELAB_DATA")
    from routelab.harness.instances.fetching import fetch

    fetch(name)


def _natural(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]
