"""Longitudes and latitudes that cannot be what was meant."""

import numpy as np

from routelab.solvers.errors import InputError, require
from routelab.solvers.instance import Floats
from routelab.solvers.sphere import great_circle, unit_vectors

#: A stray is this many times as far from the middle of the stops as the typical one.
_STRAY_FACTOR = 8
#: And at least these metres. Nearer than that, Cairo with its degrees swapped is Alexandria.
_LEAST_STRAY = 500_000
#: Swapped, much of the Americas lies south of this latitude.
_ANTARCTIC = -66
_INHABITED_LATITUDES = -56, 72
#: A plane begins near its origin. Stops in degrees lie this many times their extent away from it.
_OFFSET_FACTOR = 3


def check_degrees(degrees: Floats, lines: list[int]) -> None:
    """Refuses places that are not on the globe, and those that a slip of the hand explains."""

    def place(row: int) -> str:
        lon, lat = degrees[row]
        return f"line {lines[row]}: lat {lat:.10g} and lon {lon:.10g}"

    for row in np.flatnonzero(~_is_on_the_globe(degrees))[:1]:
        require(not _is_on_the_globe(degrees[row, ::-1]), f"{place(row)} seem to be swapped")
        raise InputError(
            f"{place(row)} are impossible: a latitude is from -90 to 90 degrees, and a longitude "
            "from -180 to 180; for a plane, name the columns x and y"
        )
    require(
        not _is_swapped_into_antarctica(degrees),
        f"{place(0)} seem to be swapped: all the stops are in Antarctica",
    )
    vectors = unit_vectors(degrees)
    middle = np.median(vectors, axis=0)
    middle /= np.linalg.norm(middle) or 1
    away = great_circle(middle, vectors)
    is_stray = away > max(_LEAST_STRAY, _STRAY_FACTOR * np.median(away))
    swapped_away = great_circle(middle, unit_vectors(degrees[:, ::-1]))
    is_swapped = _is_on_the_globe(degrees[:, ::-1]) & (_STRAY_FACTOR * swapped_away < away)
    is_blank = ~degrees.any(axis=1)  # what a geocoder gives when it fails
    for row in np.flatnonzero(is_stray & (is_swapped | is_blank))[:1]:
        cause = "seem to be swapped" if is_swapped[row] else "seem to stand for an unknown place"
        raise InputError(
            f"{place(row)} {cause}: that is {away[row] / 1000:,.0f} km from the others"
        )


def look_like_degrees(points: Floats) -> bool:
    """Map programs call the longitude x, and the latitude y."""
    is_off_origin = np.abs(points).max() > _OFFSET_FACTOR * np.ptp(points, axis=0).max()
    is_fractional = (points % 1).any()
    return bool(is_off_origin and is_fractional and _is_on_the_globe(points).all())


def _is_swapped_into_antarctica(degrees: Floats) -> bool:
    lon, lat = degrees.T
    south, north = _INHABITED_LATITUDES
    return bool(lat.max() < _ANTARCTIC and south < lon.min() and lon.max() < north)


def _is_on_the_globe(degrees: Floats) -> np.ndarray:
    return (np.abs(degrees[..., 0]) <= 180) & (np.abs(degrees[..., 1]) <= 90)
