"""The replaceable parts of a solver: edge scorers, cut choosers, criteria and planners."""

import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from routelab.harness.registry.user_code import UserFunction, find_function
from routelab.harness.system.files import blame, read_bytes
from routelab.harness.system.hashing import digest
from routelab.harness.system.workspace import Workspace
from routelab.learning.model import Model, shipped_model
from routelab.solvers.errors import require, unknown
from routelab.solvers.sources import source_hash

#: For each kind and name: `module:function` of the part, and the kind of model that it takes as
#: its first argument. `none` stands for no part at all.
PARTS: dict[str, dict[str, tuple[str, str | None]]] = {
    "scorer": {
        "mlp": ("routelab.learning.edges.mlp:MlpScorer", "edges-mlp"),
        "gnn": ("routelab.learning.edges.gnn:GnnScorer", "edges-gnn"),
        "random": ("routelab.solvers.savings.scorers:random_scores", None),
        "nearest": ("routelab.solvers.savings.scorers:nearest_scores", None),
        "shortest": ("routelab.solvers.savings.scorers:shortest_scores", None),
    },
    "criterion": {
        "paper": ("routelab.solvers.genetic.criteria:cost_times_diversity", None),
        "cost": ("routelab.solvers.genetic.criteria:cost_alone", None),
        "fitness": ("routelab.solvers.genetic.criteria:biased_fitness", None),
    },
    "chooser": {
        "gnn": ("routelab.learning.cuts.chooser:GnnChooser", "cuts-gnn"),
        "untrained": ("routelab.learning.cuts.chooser:GnnChooser", "cuts-untrained"),
        "random": ("routelab.solvers.genetic.cut_scores:flat_scores", None),
        "rule": ("routelab.solvers.genetic.cut_scores:rule_scores", None),
    },
    "planner": {"linear": ("routelab.learning.plans.planner:LinearPlanner", "plans-linear")},
}
#: The kinds whose model file has the key `model`. Any kind also takes one in place of its name.
_TAKES_MODEL = ("scorer", "chooser")


@dataclass(frozen=True)
class Part:
    """One of ours by `target`, with its model if it has one; a user's function; or nothing."""

    #: As the spec names it.
    name: str
    target: str | None = None
    model: Model | None = None
    function: UserFunction | None = None

    def version(self) -> str:
        if self.function:
            return self.function.version()
        code = self.target and source_hash(self.target.partition(":")[0])
        return digest(self.target, code, self.model and self.model.checksum)

    def workspace(self) -> Workspace | None:
        return self.function.workspace if self.function else None

    def load(self) -> Any:
        if self.function:
            self.function.warm_up()
            return self.function.function()
        if self.target is None:
            return None
        found = pkgutil.resolve_name(self.target)
        return found(self.model) if self.model else found

    def trained_on(self) -> frozenset[str]:
        return self.model.trained_on if self.model else frozenset()


def part_keys(kinds: Iterable[str]) -> tuple[str, ...]:
    """The keys of a spec that choose these parts."""
    return (*kinds, "model") if {*kinds} & {*_TAKES_MODEL} else (*kinds,)


def resolve_part(kind: str, default: str, settings: dict[str, str], base: Path) -> Part:
    choices = PARTS[kind]
    name = settings.get(kind, default)
    if kind in _TAKES_MODEL and (path := settings.get("model")):
        return _from_model(kind, path, base, settings.get(kind))
    if name.endswith(".safetensors"):
        return _from_model(kind, name, base, None)
    if name == default == "none":
        return Part(name)
    if name in choices:
        target, wanted = choices[name]
        return Part(name, target, shipped_model(wanted) if wanted else None)
    if function := find_function(name, f"routelab.{kind}s", base):
        return Part(name, function=function)
    raise unknown(kind, name, choices)


def _from_model(kind: str, path: str, base: Path, name: str | None) -> Part:
    choices = PARTS[kind]
    with blame(path):
        model = Model.from_bytes(read_bytes(base / Path(path).expanduser()))
        fitting = [key for key, (_, wanted) in choices.items() if wanted == model.kind]
        require(fitting, f"this is a model for {model.kind}, which cannot serve as a {kind}")
        require(name in (None, fitting[0]), f"this is a model for {kind}={fitting[0]}, not {name}")
        part = Part(f"{fitting[0]} from {path}", choices[fitting[0]][0], model)
        part.load()  # refuses weights of the wrong shape now, not in every run
        return part
