"""Makes a population converge just as its run ends.

Left alone it converges at its own pace, which on some instances leaves most of the run unused, and
on others is far too slow. Here the cheapest individuals survive, but none close to a cheaper one.
That spacing falls to nothing over the run, and the population shrinks.
"""

import math

import numpy as np

from routelab.solvers.genetic.hgs import GeneticSearch
from routelab.solvers.genetic.population import Population

#: The share of the breeding after which no spacing is left.
_SPACING_ENDS = 0.9
#: The last number of survivors is the first to this power: 11 of 25, and 32 of 100.
_LAST_POWER = 0.75
_ADJUSTMENTS = 100


class Narrowing:
    """For the rest of a search's run. `spacing` is relative to that of its individuals now.

    With no spacing it leaves the population alone, to converge as in `hgs`.
    """

    def __init__(self, search: GeneticSearch, spacing: float) -> None:
        self._search = search
        self._is_off = not spacing
        self._first = search.population
        self._began = search.run.progress()
        self._spacing = spacing * _median_distance(search.population)

    def adjust(self) -> float:
        """Fits the population to the run's progress, and returns that at which to do so again."""
        now = self._search.run.progress()
        if self._is_off or now >= 1:
            return 1.0
        share = (now - self._began) / (1 - self._began)
        first = self._first
        shrinkage = first.survivors ** ((_LAST_POWER - 1) * math.sqrt(share))
        self._search.population = first._replace(
            survivors=round(shrinkage * first.survivors),
            generation=round(shrinkage * first.generation),
            spacing=int(self._spacing * max(1 - share / _SPACING_ENDS, 0.0)),
            elite=len(first.members),  # so that fitness is by cost alone
        )
        return min(now + (1 - self._began) / _ADJUSTMENTS, 1.0)


def _median_distance(population: Population) -> float:
    """In broken pairs, within the larger subpopulation."""
    larger = population.sizes.argmax()
    slots = population.groups[larger, : population.sizes[larger]]
    distances = population.broken[np.ix_(slots, slots)][np.triu_indices(len(slots), 1)]
    return float(np.median(distances)) if len(distances) else 0.0
