"""routes.geojson: a line for each route, and a point for each visit (RFC 7946)."""

import json
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from routelab.harness.instances.itinerary import Listed, Visit, itineraries, solution_of
from routelab.harness.instances.sol import SolutionFile
from routelab.harness.instances.stops import Stops
from routelab.harness.system.files import StrPath, blame, read_json
from routelab.solvers.errors import require
from routelab.solvers.instance import Routes

#: In the collection, where it tells our file from a user's own map.
_GENERATOR = "routelab"
_DATE_LINE = 180

_Position = list[float]
_Feature = dict[str, Any]


def format_geojson(stops: Stops, routes: Routes) -> str:
    """A feature on each line of the text."""
    features = []
    for visits in itineraries(stops, routes):
        features += [_line(visits), *map(_point, visits)]
    members = {
        "type": "FeatureCollection",
        "generator": _GENERATOR,
        "distances": stops.instance.distances,
    }
    lines = ",\n".join(map(json.dumps, features))
    return f'{json.dumps(members).removesuffix("}")}, "features": [\n{lines}\n]}}\n'


def _point(visit: Visit) -> _Feature:
    properties = {key: value for key, value in visit.items() if key not in ("lat", "lon")}
    return _feature("Point", [visit["lon"], visit["lat"]], properties)


def _line(visits: list[Visit]) -> _Feature:
    properties = {key: visits[-1][key] for key in ("route", "load", "distance")}
    properties["stops"] = [visit["id"] for visit in visits[1:-1]]
    parts = cut_at_the_date_line([[visit["lon"], visit["lat"]] for visit in visits])
    if len(parts) == 1:
        return _feature("LineString", parts[0], properties)
    return _feature("MultiLineString", parts, properties)


def _feature(kind: str, coordinates: list[Any], properties: dict[str, Any]) -> _Feature:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def cut_at_the_date_line(positions: list[_Position]) -> list[list[_Position]]:
    """Or a map would draw the leg from 179 to -179 degrees around the world.

    >>> cut_at_the_date_line([[179, 0], [-177, 4]])
    [[[179, 0], [180.0, 1.0]], [[-180.0, 1.0], [-177, 4]]]
    """
    parts = [[positions[0]]]
    for (lon, lat), (next_lon, next_lat) in pairwise(positions):
        if abs(next_lon - lon) > _DATE_LINE:
            edge = math.copysign(_DATE_LINE, lon)
            before = abs(edge - lon)
            after = abs(edge + next_lon)
            crossing = lat + (next_lat - lat) * before / (before + after or 1)
            parts[-1].append([edge, crossing])
            parts.append([[-edge, crossing]])
        parts[-1].append([next_lon, next_lat])
    return parts


def read_geojson(path: StrPath, stops: Stops) -> SolutionFile:
    """From the points that have a `route`, an `order` and an `id`."""
    with blame(path):
        return solution_of(_visits(read_json(path)), stops)


def is_plain_geojson(path: StrPath) -> bool:
    """Whether it is as we wrote it. A map program drops the member that says so when it saves."""
    return read_json(path).get("generator") == _GENERATOR


def _visits(collection: Any) -> Iterator[Listed]:
    features = collection.get("features") if isinstance(collection, dict) else None
    require(isinstance(features, list), "this is no GeoJSON collection of features")
    for number, feature in enumerate(features or [], 1):
        visit = feature.get("properties") if isinstance(feature, dict) else None
        if not isinstance(visit, dict) or any(visit.get(key) is None for key in ("route", "id")):
            continue
        place = f"feature {number}"
        require(_is_number(visit.get("order")), f"{place}: the order must be a number")
        distance = visit["distance"] if _is_number(visit.get("distance")) else None
        yield Listed(place, str(visit["route"]), visit["order"], str(visit["id"]), distance)


def _is_number(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
