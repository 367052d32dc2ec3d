"""Places on the Earth, which is taken for a sphere.

As vectors from its centre they need no special case at the date line or the poles.
"""

import numpy as np
from numpy.typing import NDArray

#: The mean radius, in metres.
EARTH_RADIUS = 6_371_008.8


def unit_vectors(degrees: NDArray[np.float64]) -> NDArray[np.float64]:
    """(m, 3), from (m, 2) longitudes and latitudes. All names of one place give one vector."""
    longitude, latitude = degrees.T
    longitude = np.where(longitude == -180, 180, longitude)
    longitude = np.radians(np.where(np.abs(latitude) == 90, 0, longitude))
    latitude = np.radians(latitude)
    from_axis = np.cos(latitude)
    return np.column_stack(
        [from_axis * np.cos(longitude), from_axis * np.sin(longitude), np.sin(latitude)]
    )


def great_circle(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    """Metres between unit vectors. This form is precise both next door and at the antipode."""
    apart = np.linalg.norm(a - b, axis=-1)
    together = np.linalg.norm(a + b, axis=-1)
    return 2 * EARTH_RADIUS * np.arctan2(apart, together)


def map_around(centre: NDArray[np.float64], vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    """(m, 2): metres east and north on a map that keeps distances and bearings from `centre`."""
    longitude = np.arctan2(centre[1], centre[0])
    east = np.array([-np.sin(longitude), np.cos(longitude), 0.0])
    north = np.cross(centre, east)
    angles = np.arctan2(vectors @ north, vectors @ east)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    return great_circle(centre, vectors)[:, None] * directions
