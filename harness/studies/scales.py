"""Which instances a study runs on, at each scale."""

from routelab.harness.instances.catalogue import catalogue
from routelab.harness.instances.sets import data_folder
from routelab.solvers.errors import unknown

#: The splits of X that nothing is trained on.
UNSEEN = ("validation", "panel")


def uses_x(scale: str) -> bool:
    """The full scale needs X. The quick one makes do with generated instances without it."""
    if scale not in ("quick", "full"):
        raise unknown("scale", scale, ["quick", "full"])
    names = (known.instance for known in catalogue().values() if known.set == "X")
    return scale == "full" or all((data_folder() / "X" / f"{name}.vrp").exists() for name in names)


def x_instances(splits: tuple[str, ...], most_customers: int) -> list[str]:
    """Names, the smallest first."""
    chosen = [
        known
        for known in catalogue().values()
        if known.set == "X" and known.split in splits and known.customers <= most_customers
    ]
    return [known.instance for known in sorted(chosen, key=lambda known: known.customers)]
