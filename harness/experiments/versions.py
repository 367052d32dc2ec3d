"""Which stored runs a solver may reuse: those of the same code, whose inputs are as they were.

What a solver reads is only known once it has run. So a version collects the inputs of its runs in
the table `versions`, and a later command goes on with it only if all of them are unchanged.
"""

import json
import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.inputs import (
    ABSENT,
    GLOB,
    NOT_FOUND,
    UNSETTLED,
    WRITTEN,
    Inputs,
    current_state,
    shown,
)
from routelab.harness.execution.ledger import now
from routelab.harness.execution.pools import open_pool
from routelab.harness.execution.tasks import Call, Outcome, Shared, UnfitNodeError
from routelab.harness.results.store import Row, Writer, open_writer
from routelab.harness.system.console import say
from routelab.harness.system.hashing import digest
from routelab.harness.system.workspace import Workspace

_NAME_LENGTH = 10
#: Stands in for the name of a version that has yet to run.
_UNNAMED = "new"
#: An input for a solver that reads files by absolute path: which those are may hang on its folder.
_LOCATION = "location:its folder"
#: An input that makes a version differ from all others.
_FRESH_START = "fresh:start"


@dataclass
class Version:
    solver: str
    #: A hash of what can be known without running it.
    code: str
    workspace: Workspace | None
    redo: bool
    #: None until its first run has shown what it reads.
    name: str | None = None
    #: The name under which to look for stored rows.
    planned_name: str = _UNNAMED
    #: Those of the solver's other versions in the results folder.
    other_names: set[str] = field(default_factory=set)
    inputs: Inputs = field(default_factory=dict)
    #: For people: the fields of a `SolverNote`.
    about: dict[str, Any] = field(default_factory=dict)
    is_saved: bool = False
    #: Whether to keep from the user what has been said of it, or of others like it.
    is_quiet: bool = False

    def describe(self, about: dict[str, Any]) -> None:
        self.is_saved = self.is_saved and bool(self.about)  # a trial is stored without
        self.about = about

    def take_in(self, outcome: Outcome) -> str:
        """Adds what a run read, and returns the name of the version."""
        for name, state in outcome.inputs.items():
            if self.inputs.get(name) != state:
                self._add(name, state, outcome)
        if not outcome.saw_all_inputs and not self.is_quiet:
            self.is_quiet = True
            say(
                f"On {outcome.host}, only files that {self.solver} names or opens from Python can "
                "be watched. After changing another, use --redo."
            )
        self.name = self.name or self._new_name()
        return self.name

    def _add(self, name: str, state: str, outcome: Outcome) -> None:
        known = self.inputs.get(name)
        if known == WRITTEN or (known is None and state == WRITTEN):
            return
        if known is not None and state != WRITTEN:
            if _is_same(known, state) or known == UNSETTLED:
                return
            if not name.startswith(GLOB) and {known, state}.isdisjoint({ABSENT, NOT_FOUND}):
                raise UnfitNodeError(
                    f"{shown(name)}, which {self.solver} reads, changed during the experiment or "
                    f"is another file on {outcome.host}; once it is settled, run the command again"
                )
            state = UNSETTLED  # one came or went, perhaps by the solver's own doing
        self.inputs[name] = state
        if name.startswith("/:") and state not in (ABSENT, NOT_FOUND) and self.workspace:
            self.inputs[_LOCATION] = digest(self.workspace.home)
        self.is_saved = False

    def _new_name(self) -> str:
        """The same code and contents give the same name in any folder, on any machine."""
        contents = [
            state
            for name, state in self.inputs.items()
            if name != _LOCATION and state not in (ABSENT, NOT_FOUND, WRITTEN)
        ]
        release, plus, _ = self.code.rpartition("+")
        name = release + plus + digest(self.code, sorted(contents))[:_NAME_LENGTH]
        if name in self.other_names:  # they differ in something that this run did not read
            name = release + plus + uuid.uuid4().hex[:_NAME_LENGTH]
        return name


class Versions:
    """Those that one command works with."""

    def __init__(self, results: Path, cluster: Cluster) -> None:
        self._results = results
        self._cluster = cluster
        self._chosen: dict[tuple[str, str], Version] = {}
        #: By solver and version, the most recent first. None until they are loaded.
        self._records: dict[str, dict[str, Row]] | None = None

    def of(
        self, solver: str, code: str, workspace: Workspace | None, redo: bool = False
    ) -> Version:
        """It is ready for use after `load`. That of a trial comes later, and is ready at once."""
        if (solver, code) not in self._chosen:
            version = self._chosen[solver, code] = Version(solver, code, workspace, redo)
            if self._records is not None:
                version.is_quiet = True
                self._settle(version, self._records[solver])
        return self._chosen[solver, code]

    def load(self) -> None:
        """Goes on with the most recent stored version of each solver that still holds."""
        self._records = defaultdict(dict)
        rows = Writer(self._results, "versions").rows()
        for row in sorted(rows, key=itemgetter("finished"), reverse=True):
            self._records[row["solver"]].setdefault(row["version"], row)
        for version in self._chosen.values():
            self._settle(version, self._records[version.solver])

    def save(self) -> None:
        unsaved = [each for each in self._chosen.values() if each.name and not each.is_saved]
        if not unsaved:
            return
        with open_writer(self._results, "versions") as writer:
            writer.append([record_of(version) for version in unsaved])
            writer.compact()
        for version in unsaved:
            version.is_saved = True

    def _settle(self, version: Version, records: dict[str, Row]) -> None:
        version.other_names = set(records)
        if version.redo:
            version.inputs[_FRESH_START] = uuid.uuid4().hex
        else:
            self._resume(version, list(records.values()))
        version.planned_name = version.name or _UNNAMED

    def _resume(self, version: Version, records: list[Row]) -> None:
        changes = []
        for record in records:
            if record["code"] != version.code:
                continue
            inputs = {entry["name"]: entry["state"] for entry in record["inputs"]}
            changed = self._changed(inputs, version.workspace) if version.workspace else []
            if not changed:
                version.name = record["version"]
                version.inputs = inputs
                version.about = json.loads(record["about"] or "{}")
                version.is_saved = record is records[0]
                return
            changes += changed
        if changes and not version.is_quiet:
            say(f"{version.solver} runs anew: {shown(changes[0])} has changed.")
        if version.workspace is None:  # our own code reads no files
            version.name = version.code

    def _changed(self, inputs: Inputs, workspace: Workspace) -> list[str]:
        changed = _Comparison(inputs, workspace)(inputs)
        # Packages, and files named by absolute path, may be on the nodes alone.
        on_nodes = all(name.removeprefix(GLOB).startswith(("/:", "import:")) for name in changed)
        if self._cluster.remote and changed and on_nodes:
            with open_pool(self._cluster) as pool:
                outcome = pool.do(Shared(_Comparison(inputs, workspace)), Call(changed))
            if outcome.status == "ok":
                return outcome.value
        return changed


@dataclass
class _Comparison:
    inputs: Inputs
    workspace: Workspace

    def __call__(self, names: Iterable[str]) -> list[str]:
        """Those that have changed."""
        return [name for name in names if not self._holds(name, self.inputs[name])]

    def _holds(self, name: str, state: str) -> bool:
        if name == _LOCATION:
            return state == digest(self.workspace.home)
        if name == _FRESH_START or state == WRITTEN:
            return True
        return _is_same(state, current_state(name, self.workspace))


def _is_same(one: str, other: str) -> bool:
    return one == other or {one, other} == {ABSENT, NOT_FOUND}


def record_of(version: Version) -> Row:
    identity = uuid.uuid4().hex
    return {
        "task_id": identity,
        "run_id": identity,
        "status": "ok",
        "finished": now(),
        "solver": version.solver,
        "version": version.name,
        "code": version.code,
        "about": json.dumps(version.about) if version.about else None,
        "inputs": [{"name": name, "state": state} for name, state in version.inputs.items()],
    }
