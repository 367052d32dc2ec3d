"""Where the nodes of an instance go on a flat picture."""

from routelab.solvers.instance import GREAT_CIRCLE, Floats, Instance


def flat_places(instance: Instance) -> Floats | None:
    """The globe becomes a map around the depot, which the date line does not tear."""
    return instance.offsets if instance.distances == GREAT_CIRCLE else instance.coordinates
