"""The two statistics that SQL lacks, from SciPy."""

import math

import duckdb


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


def register(database: duckdb.DuckDBPyConnection) -> None:
    database.create_function(
        "t_quantile", t_quantile, ["BIGINT"], "DOUBLE", null_handling="special"
    )  # type: ignore[call-overload]
    database.create_function("wilcoxon", wilcoxon, ["DOUBLE[]"], "DOUBLE")
