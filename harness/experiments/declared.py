"""`experiment.toml:NAME`: one solver that an experiment file declares, to be tried alone."""

import re

from routelab.harness.experiments.config import read_experiment
from routelab.harness.experiments.contenders import Family
from routelab.harness.registry.solver import Solver
from routelab.harness.specs.settings import parse_spec
from routelab.harness.system.console import say
from routelab.harness.system.files import blame
from routelab.solvers.errors import require, unknown

_SPEC = re.compile(r"([^=]+?\.toml)(?::(.*))?")


def declared_solver(spec: str) -> Solver | None:
    """None for any other spec. Of a grid it takes the first point that `NAME:key=value` allows."""
    match = _SPEC.fullmatch(spec)
    if match is None:
        return None
    path = match[1]
    experiment = read_experiment(path)
    entries = {entry.name: entry for entry in experiment.solvers if entry.name}
    with blame(path):
        require(entries, "it declares no solver with a name")
        require(match[2], f"say which solver, as in {path}:{next(iter(entries))}")
        name, settings = parse_spec(match[2])
        if name not in entries:
            raise unknown("solver", name, entries)
        entries[name].require_defaults(settings)
        entry = entries[name].fixing(settings)
        points = entry.grid_points()
        label, solver = Family(entry, experiment).member(points[0])
    if len(points) > 1:
        say(f"Trying {label}, the first of the {len(points)} points of its grid.")
    return solver
