"""The conclusion, in words that the tests of significance support."""

from duckdb import DuckDBPyConnection

_LEVEL = 0.05


def verdicts(database: DuckDBPyConnection) -> list[str]:
    """One paragraph for each block."""
    leaders = database.sql("""
        select block, contender, avg(mean_gap), count(*), min(gap_to), sum(failed)
        from cells group by 1, 2
        qualify 1 = row_number() over (
            partition by block order by round(avg(mean_gap), 9), contender)
        order by block
    """).fetchall()  # fmt: skip
    tests = database.sql(
        "select block, solver, against, their_gap, p_holm from pair_tests "
        "order by their_gap, against"
    ).fetchall()
    paragraphs = []
    for block, leader, gap, instances, reference, failed in leaders:
        rivals = [
            (f"{name} ({theirs:.3f}%)", p)
            for b, s, name, theirs, p in tests
            if (b, s) == (block, leader)
        ]
        text = (
            f"Block {block}: " * (len(leaders) > 1)
            + f"{leader} has {'the lowest' if rivals else 'a'} mean gap"
        )
        text += f"{',' if rivals else ' of'} {gap:.3f}% to the {reference} cost"
        text += f" over {instances} instance{'s' * (instances > 1)}"
        text += f", with {failed} failed runs." if failed else "."
        if beaten := [name for name, p in rivals if p < _LEVEL]:
            text += f" It is significantly ahead of {_joined(beaten)}."
        if close := [name for name, p in rivals if p >= _LEVEL]:
            text += f" These results do not show it to be better than {_joined(close)}."
        paragraphs.append(text)
    return paragraphs


def _joined(names: list[str]) -> str:
    shown = names if len(names) <= 6 else [*names[:5], f"{len(names) - 5} others"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
