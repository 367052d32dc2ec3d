"""The statistics that SQL lacks."""

import math

import duckdb
import numpy as np


def t_quantile(degrees: int) -> float | None:
    """The 97.5% point of Student's t."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 0.975)) if degrees > 0 else None


def wilcoxon(differences: list[float]) -> float:
    """The two-sided p-value of the signed-rank test. Zero differences are left out."""
    from scipy import stats

    nonzero = [difference for difference in differences if difference]
    p = float(stats.wilcoxon(nonzero).pvalue) if len(nonzero) > 1 else 1.0
    return 1.0 if math.isnan(p) else p


def signed_rank_sum(differences: list[float]) -> float:
    """The statistic of that test, whose sign is the way that it points."""
    from scipy import stats

    nonzero = np.array([difference for difference in differences if difference])
    return float(np.sign(nonzero) @ stats.rankdata(np.abs(nonzero)))


def register(database: duckdb.DuckDBPyConnection) -> None:
    database.create_function(
        "t_quantile", t_quantile, ["BIGINT"], "DOUBLE", null_handling="special"
    )  # type: ignore[call-overload]
    for function in (wilcoxon, signed_rank_sum):
        database.create_function(function.__name__, function, ["DOUBLE[]"], "DOUBLE")
