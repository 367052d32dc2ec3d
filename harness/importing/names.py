"""Finding the instance that a file's name or a table's row means."""

import re
from collections import defaultdict
from difflib import get_close_matches

from routelab.harness.experiments.places import case_columns
from routelab.harness.instances.catalogue import Known, catalogue
from routelab.harness.instances.loading import Case
from routelab.harness.results.store import Row
from routelab.harness.system.console import say
from routelab.solvers.errors import InputError, require


def _key(name: str) -> str:
    """`export` writes test/00017 as test_00017."""
    return re.sub(r"(\.vrp|\.txt)+$", "", name.casefold()).replace("/", "_")


def instance_columns(case: Case) -> Row:
    return case_columns(case) | {"route_length": case.instance.route_length}


def published(name: str) -> Known:
    if known := catalogue().get(_key(name)):
        return known
    raise _unknown(name, [known.instance for known in catalogue().values()], "published")


def _unknown(name: str, names: list[str], kind: str) -> InputError:
    close = get_close_matches(name, names, n=1)
    hint = f"did you mean {close[0]!r}?" if close else "--instances says which are meant"
    return InputError(f"no {kind} instance is named {name[:80]!r}; {hint}")


class GivenInstances:
    """Those of `--instances`. Each must be named, and other published ones are left out."""

    def __init__(self, cases: list[Case]) -> None:
        self._cases = cases
        self._by_name: dict[str, dict[str, Case]] = defaultdict(dict)
        for case in cases:
            self._by_name[_key(case.name)][case.id] = case
            _, slash, number = case.name.rpartition("/")
            if slash:
                self._by_name[number][case.id] = case
        self._named: set[str] = set()
        self._left_out: set[str] = set()

    def find(self, name: str) -> Case | None:
        found = list(self._by_name.get(_key(name), {}).values())
        require(len(found) <= 1, f"{name!r} can mean {len(found)} of the given instances")
        if found:
            self._named.add(found[0].id)
            return found[0]
        if _key(name) not in catalogue():
            raise _unknown(name, [case.name for case in self._cases], "given")
        self._left_out.add(name)
        return None

    def require_all_named(self) -> None:
        if missing := [case.name for case in self._cases if case.id not in self._named]:
            raise InputError(
                f"there is nothing for {len(missing):,} of the {len(self._cases):,} instances, "
                f"such as {missing[0]}"
            )
        if self._left_out:
            count = len(self._left_out)
            say(f"Left out, as --instances lacks them: {count:,}, such as {min(self._left_out)}.")
