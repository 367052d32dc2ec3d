"""The solvers that come with routelab. Their code is named, not imported, until it runs."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Listing:
    summary: str
    #: `module:function`. The function takes the instance, the run, then `params` and the parts by
    #: name. Its module may define `check_supported(instance, run)`.
    target: str
    #: `module:dataclass` of its parameters.
    params: str | None = None
    #: Its replaceable parts, with their defaults.
    parts: dict[str, str] = field(default_factory=dict)
    #: Constructions finish by themselves, and take no start solution.
    constructs: bool = False
    warm_starts: bool = True
    fans_out: bool = False
    uses_workers: bool = False
    #: Seconds per iteration, as a factor and a power of the number of customers.
    pace: tuple[float, float] = (1e-6, 1)


DEFAULT_SOLVER = "auto"
LISTINGS = {
    "auto": Listing(
        "Our best: annealed ruin and recreate, then a route-exchange genetic search",
        "routelab.solvers.auto.auto:auto",
        "routelab.solvers.auto.params:AutoParams",
        parts={"scorer": "none", "planner": "linear"},
        uses_workers=True,
    ),
    "savings": Listing(
        "Parallel Clarke and Wright with 2-opt",
        "routelab.solvers.savings.construction:savings",
        constructs=True,
        warm_starts=False,
    ),
    "sublists": Listing(
        "Savings with each l pairs reordered by their edge score (Legrand et al.)",
        "routelab.solvers.savings.sublists:sublists",
        "routelab.solvers.savings.params:SublistsParams",
        parts={"scorer": "mlp"},
        constructs=True,
        warm_starts=False,
    ),
    "best-sublists": Listing(
        "The best of sublists over a list of l (Legrand et al.)",
        "routelab.solvers.savings.sublists:best_sublists",
        "routelab.solvers.savings.params:BestSublistsParams",
        parts={"scorer": "mlp"},
        constructs=True,
        warm_starts=False,
    ),
    "shaped-savings": Listing(
        "The best of savings over values of the route-shape parameter: a control",
        "routelab.solvers.savings.shaped:shaped_savings",
        "routelab.solvers.savings.params:ShapedParams",
        constructs=True,
        warm_starts=False,
    ),
    "learned-savings": Listing(
        "Savings with edge scores blended in, and parts of the best construction built again",
        "routelab.solvers.savings.guided:guided_savings",
        "routelab.solvers.savings.params:GuidedParams",
        parts={"scorer": "gnn"},
        constructs=True,
        warm_starts=False,
    ),
    "sisr": Listing(
        "String removal and greedy insertion under annealing (Christiaens and Vanden Berghe 2020)",
        "routelab.solvers.annealing.sisr:sisr",
        "routelab.solvers.annealing.params:AnnealingParams",
        pace=(2e-4, 0),
    ),
    "hgs": Listing(
        "Hybrid Genetic Search (Vidal 2022)",
        "routelab.solvers.genetic.hgs:hgs",
        "routelab.solvers.genetic.params:GeneticParams",
    ),
    "hgs-exhaustive": Listing(
        "hgs that tries every crossover cut and keeps the best child (Guichard and Cappart)",
        "routelab.solvers.genetic.exhaustive:hgs_exhaustive",
        "routelab.solvers.genetic.params:ExhaustiveParams",
        parts={"criterion": "paper"},
        fans_out=True,
        uses_workers=True,
        pace=(5e-7, 3),
    ),
    "hgs-gnn": Listing(
        "hgs whose crossover cuts a graph network picks (Guichard and Cappart)",
        "routelab.solvers.genetic.guided:hgs_guided",
        "routelab.solvers.genetic.params:GuidedGeneticParams",
        parts={"chooser": "gnn"},
    ),
}
