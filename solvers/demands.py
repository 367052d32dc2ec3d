"""Undoing the rounding of demands that were kept in single precision or divided by the capacity.

In float32, 6/15 + 4/15 + 5/15 is 1.00000003, so a full route no longer fits. A tolerance on loads
would also admit a real overload of one unit in a large capacity. Instead, demands are corrected
only where simpler numbers explain every one of them.
"""

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

#: The relative error of a quotient in float32, also where it is a product with the reciprocal.
_SINGLE_ERROR = 2.0**-23
#: A decimal of this many digits survives float32.
_SINGLE_DIGITS = 6
#: Far below 1 / _SINGLE_ERROR, so that no correction can amount to one unit.
_MAX_CAPACITY = 1_000_000
#: The usual capacities. Above this, too many fractions fit a number with six decimals.
_SMALL_CAPACITY = 1_000
#: How programs print fractions. The empty format is the shortest text that reads back.
_FORMATS = (".6g", ".7g", ".8g", ".9g", ".6f", ".7f", ".8f", ".9f", ".10f", "")
_PRINTING_ERROR = 5e-7 + _SINGLE_ERROR


def as_meant(demands: _Floats, capacity: float) -> tuple[_Floats, float]:
    """The demands and the capacity in the same units, without the rounding that they suffered.

    >>> as_meant(np.float32([0, 0.1, 0.2]).astype(float), 0.3)
    (array([0. , 0.1, 0.2]), 0.3)
    """
    if capacity % 1 == 0 and not (demands % 1).any():
        return demands, capacity
    values, places = np.unique(np.append(demands, capacity), return_inverse=True)
    meant = _fractions(values) if capacity == 1 else None
    if meant is None:
        meant = _decimals(values)
    if meant is None:
        return demands, capacity
    return meant[places[:-1]], float(meant[places[-1]])


def _fractions(shares: _Floats) -> _Floats | None:
    """d/Q in double precision, if these sorted shares are whole demands d over a capacity Q."""
    if shares[-1] > 1 + _SINGLE_ERROR:
        return None
    if _is_single(shares).all():
        error = _SINGLE_ERROR * shares
        capacity = _denominator(shares, error, _SMALL_CAPACITY)
        capacity = capacity or _denominator(shares, error, _MAX_CAPACITY)
    else:
        capacity = _denominator(shares, np.full_like(shares, _PRINTING_ERROR), _SMALL_CAPACITY)
        if capacity and not _is_printed(shares, capacity):
            capacity = None
    return np.rint(shares * capacity) / capacity if capacity else None


def _denominator(shares: _Floats, errors: _Floats, most: int) -> int | None:
    """The least Q up to `most` such that each share is within its error of a multiple of 1/Q."""
    least_share = shares[shares > 0][0]
    candidates = np.rint(np.arange(1, least_share * most + 1) / least_share)
    candidates = candidates[candidates <= most]
    for share, error in zip(shares[::-1], errors[::-1], strict=True):
        if not len(candidates):
            return None
        # Usually the first candidate is right, and the others need no look.
        if _fits(shares, errors, candidates[0]).all():
            return int(candidates[0])
        candidates = candidates[_fits(share, error, candidates)]
    return int(candidates[0]) if len(candidates) else None


def _fits(shares: _Floats, errors: _Floats, capacities: _Floats) -> NDArray[np.bool_]:
    units = shares * capacities
    return np.abs(units - np.rint(units)) <= errors * capacities


def _is_printed(shares: _Floats, capacity: int) -> bool:
    """Whether one way to compute and print d/Q gives exactly these shares."""
    units = np.rint(shares * capacity)
    single_units = units.astype(np.float32)
    quotients = (
        units / capacity,
        single_units / np.float32(capacity),
        single_units * np.float32(1 / capacity),
    )
    return np.array_equal(shares, quotients[0]) or any(
        all(
            float(format(value, form) if form else str(value)) == share
            for value, share in zip(computed, shares, strict=True)
        )
        for computed in quotients
        for form in _FORMATS
    )


def _decimals(values: _Floats) -> _Floats | None:
    """The short decimals that the values stand for, if each of them stands for one."""
    meant = values.copy()
    for k in np.flatnonzero(values % 1):
        meant[k] = float(f"{values[k]:.{_SINGLE_DIGITS}g}")
        if values[k] not in (meant[k], float(np.float32(meant[k]))):
            return None
    return meant


def _is_single(values: _Floats) -> NDArray[np.bool_]:
    return values.astype(np.float32) == values
