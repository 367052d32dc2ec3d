"""From a file to an instance under the right distance convention, with its reference solution."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from routelab.harness.instances.catalogue import Known, catalogue
from routelab.harness.instances.sol import read_solution
from routelab.harness.instances.verify import Verdict, verify
from routelab.harness.instances.vrp import VrpFile, read_vrp
from routelab.harness.system.console import say
from routelab.harness.system.files import StrPath, blame
from routelab.solvers.errors import InputError, unknown
from routelab.solvers.instance import Instance


@dataclass(frozen=True)
class Case:
    """An instance and what only the harness may know about it."""

    name: str
    instance: Instance
    #: The .sol file beside the instance's file, if it is feasible.
    reference: Verdict | None = None

    @property
    def id(self) -> str:
        """The identity of the problem: its numbers, its convention and its fleet limit."""
        fleet = self.instance.vehicles
        return self.instance.fingerprint + ("" if fleet is None else f"-k{fleet}")


def read_instance(
    path: StrPath, distances: str | None = None, vehicles: int | None = None
) -> Instance:
    """Reads a VRPLIB file.

    Args:
        distances: `round` or `exact`. By default it is what the file's type fixes, else what the
            catalogue lists for this data, else `round` for integer coordinates and `exact` for
            fractional ones.
        vehicles: a fleet limit, in place of the file's.
    """
    if distances not in (None, "round", "exact"):
        raise unknown("distance convention", str(distances), ["round", "exact"])
    with blame(path):
        file = read_vrp(path)
        if distances is None and file.fields["distances"] is None:
            for name in (Path(path).stem, file.name):
                if (known := catalogue().get(name.lower())) and _is(known, file, Path(path)):
                    return file.instance(known.distances, vehicles)
        return file.instance(distances, vehicles)


def _is(known: Known, file: VrpFile, path: Path) -> bool:
    """Whether the file holds the instance whose name it bears."""
    with suppress(InputError):
        instance = file.instance(known.distances)
        if known.fingerprint:
            return instance.fingerprint == known.fingerprint
        # Without a fingerprint, the evidence is a solution beside it at about the published cost.
        cost = verify(instance, read_solution(path.with_suffix(".sol")).routes).cost or 0.0
        return instance.customers == known.customers and abs(cost / known.cost - 1) < 0.005
    return False


def load_case(path: Path, distances: str | None = None, vehicles: int | None = None) -> Case:
    instance, beside = read_instance(path, distances, vehicles), path.with_suffix(".sol")
    if beside.is_file():
        try:
            verdict = verify(instance, read_solution(beside).routes)
            if verdict.feasible:
                return Case(path.stem, instance, verdict)
            say(f"Not used as a reference: {beside}: {verdict.faults[0]}")
        except InputError as error:
            say(f"Not used as a reference: {error}")
    return Case(path.stem, instance)
