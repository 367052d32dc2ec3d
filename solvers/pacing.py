"""How long a kernel may run. It cannot check the time limit, so Python calls it in slices."""

from routelab.solvers.run import Run

_LAST_SECONDS = 0.01
_SHORTENING = 5


def slice_size(run: Run, usual: int) -> int:
    """The `usual` work of a millisecond or two; less just before the time limit, to end on time."""
    return usual if run.remaining() > _LAST_SECONDS else usual // _SHORTENING
