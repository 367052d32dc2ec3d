"""SplitMix64 (Steele, Lea and Flood 2014) with explicit state: one uint64 in an array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.arrays import BitsVector
from routelab.solvers.jit import inline

Rng = BitsVector


def make_rng(*seed: int) -> Rng:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@inline
def bits(rng: Rng) -> np.uint64:
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    z = rng[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def below(rng: Rng, bound: int) -> int:
    """Uniform on 0..bound-1, for bounds under 2**31."""
    return int(np.int64(bits(rng) >> np.uint64(32)) * bound >> 32)


@inline
def uniform(rng: Rng) -> float:
    """Uniform on [0, 1)."""
    return float(np.int64(bits(rng) >> np.uint64(11))) * 2.0**-53


@inline
def shuffle(rng: Rng, values: NDArray[Any], count: int) -> None:
    """Shuffles the first `count` values."""
    for i in range(count - 1, 0, -1):
        j = below(rng, i + 1)
        values[i], values[j] = values[j], values[i]
