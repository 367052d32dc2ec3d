"""The forms in which routes come in: lists, arrays or tensors, with or without the depot."""

import operator
from collections.abc import Iterable, Mapping, Set
from itertools import groupby
from numbers import Real
from typing import Any

from routelab.solvers.errors import InputError
from routelab.solvers.instance import Routes


def plain_routes(answer: Any) -> Routes:
    """Lists of customers, from a sequence of routes or from one flat tour.

    0 is the depot wherever it stands. An empty route keeps its place, so that a message can name
    the others by their number.

    >>> plain_routes([3, 1, 0, 2, 4, 0, 0])
    [[3, 1], [2, 4]]
    >>> plain_routes([[0, 3, 1, 0], [0, 0], [2, 4]])
    [[3, 1], [], [2, 4]]
    """
    try:
        items = _items(answer)
        is_flat = items and not _is_sequence(items[0])
        walks = [_nodes(items)] if is_flat else [_nodes(_items(item)) for item in items]
    except TypeError:
        raise InputError(f"expected lists of customers, or a tour, not {answer!r:.80}") from None
    routes: Routes = []
    for walk in walks:
        if all(walk):
            routes.append(walk)
        else:
            between_depots = [list(run) for away, run in groupby(walk, bool) if away]
            routes += between_depots or [[]]
    return routes


def _is_sequence(value: Any) -> bool:
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0


def _items(sequence: Any) -> list[Any]:
    if type(sequence) is list:
        return sequence
    if isinstance(sequence, str | bytes | Mapping | Set):
        raise TypeError
    return list(sequence.tolist() if hasattr(sequence, "tolist") else sequence)


def _nodes(values: list[Any]) -> list[int]:
    try:
        return list(map(operator.index, values))
    except TypeError:
        # Tours are often padded into an array of floats.
        if all(isinstance(value, Real) and float(value).is_integer() for value in values):
            return list(map(int, values))
        raise
