"""From a file to an instance under the right distance convention, with its reference solution."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from routelab.harness.instances.arrays import SUFFIXES
from routelab.harness.instances.catalogue import catalogue
from routelab.harness.instances.sol import read_solution
from routelab.harness.instances.stop_table import NO_SETTINGS, TableSettings, is_table, read_table
from routelab.harness.instances.stops import Stops
from routelab.harness.instances.verify import Verdict, verify
from routelab.harness.instances.vrp import VrpFile, read_vrp
from routelab.harness.system.console import say
from routelab.harness.system.files import blame
from routelab.solvers.errors import InputError, require, unknown
from routelab.solvers.instance import Instance


@dataclass(frozen=True)
class Case:
    """An instance and what only the harness may know about it."""

    name: str
    instance: Instance
    #: The .sol file beside the instance's file, if it is feasible.
    reference: Verdict | None = None
    #: The same instance with its ids, if it comes from a file.
    stops: Stops | None = None

    @property
    def own_ids(self) -> list[str] | None:
        """Those of a table of stops."""
        return self.stops.own_ids if self.stops else None

    @property
    def id(self) -> str:
        """The identity of the problem: its numbers, its convention and its fleet limit."""
        fleet = self.instance.vehicles
        return self.instance.fingerprint + ("" if fleet is None else f"-k{fleet}")


def load_file(
    path: Path,
    distances: str | None = None,
    vehicles: int | None = None,
    settings: TableSettings = NO_SETTINGS,
) -> Stops:
    """A table of stops, with these `settings`, or a VRPLIB file."""
    if distances not in (None, "round", "exact"):
        raise unknown("distance convention", str(distances), ["round", "exact"])
    if is_table(path, settings):
        return read_table(path, settings, distances, vehicles)
    with blame(path):
        require(
            path.suffix.lower() not in SUFFIXES,
            "this is a file of many instances, for `routelab run --instances` or `read_instances`",
        )
        file = read_vrp(path)
        if distances is None and file.leaves_convention_open:
            distances = _published_convention(file, path)
        return Stops.numbered(file.instance(distances, vehicles), path)


def _published_convention(file: VrpFile, path: Path) -> str | None:
    """That of the published instance with this data. Some data is published under both."""
    same_size = [known for known in catalogue().values() if known.customers == file.customers]
    fingerprints = set()
    for distances in {known.distances for known in same_size} - {"matrix"}:
        with suppress(InputError):  # unsolvable under this convention
            fingerprints.add(file.instance(distances).fingerprint)
    conventions = {
        known.instance.lower(): known.distances
        for known in same_size
        if known.fingerprint in fingerprints
    }
    for name in (path.stem.lower(), file.name.lower()):
        if name in conventions:
            return conventions[name]
    choices = set(conventions.values())
    return choices.pop() if len(choices) == 1 else None


def load_case(
    path: Path,
    distances: str | None = None,
    vehicles: int | None = None,
    settings: TableSettings = NO_SETTINGS,
) -> Case:
    stops = load_file(path, distances, vehicles, settings)
    reference = _reference(path.with_suffix(".sol"), stops.instance)
    return Case(path.stem, stops.instance, reference, stops)


def _reference(path: Path, instance: Instance) -> Verdict | None:
    if not path.is_file():
        return None
    try:
        verdict = verify(instance, read_solution(path, instance.customers).routes)
        require(verdict.feasible, f"{path}: {'; '.join(verdict.faults[:1])}")
    except InputError as error:
        say(f"Not used as a reference: {error}")
        return None
    return verdict
