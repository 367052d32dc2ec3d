"""Generated instances as files."""

from pathlib import Path
from typing import Any

from routelab.harness.instances.single import read_instance
from routelab.harness.instances.sources import generated_cases
from routelab.harness.instances.vrp import write_instance
from routelab.harness.system.files import StrPath
from routelab.solvers.errors import require


def generate(
    folder: StrPath,
    customers: int | list[int] = 100,
    count: int = 1,
    *,
    roads: bool = False,
    **recipe: Any,
) -> list[Path]:
    """Writes `count` instances of each size by the scheme of Uchoa et al., and returns their paths.

    Args:
        roads: with travel times on a grid of streets, many of them one-way, as the distances.
        recipe: `seed` (of the first), `depot`, `positions`, `demands` and `route_length`. Those
            that are left out are drawn from the seed.
    """
    sizes = ",".join(map(str, customers)) if isinstance(customers, list) else customers
    settings = {"customers": sizes, "count": count, **recipe}
    given = {key: str(value) for key, value in settings.items() if value is not None}
    paths = []
    for case in generated_cases(given, roads):
        path = Path(folder, f"{case.name}.vrp")
        if path.exists():
            require(
                read_instance(path).fingerprint == case.instance.fingerprint,
                f"{path}: this file exists, with another instance; choose another folder",
            )
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_instance(path, case.instance, case.name)
        paths.append(path)
    return paths
