"""What keeps a report on many runs quick. Both change the connection that they are given."""

from routelab.harness.results.scores import Scores

#: Traces are sampled above this many runs, down to about `_SAMPLED_RUNS`.
MOST_TRACED_RUNS = 30_000
_SAMPLED_RUNS = 6_000
#: Of each block.
LEAST_INSTANCES = 100


def keep_rows(scores: Scores, *views: str) -> None:
    """Computes each view once, for all the tables that read it."""
    for view in views:
        scores.database.execute(f"create table kept_{view} as from {view}")
        scores.database.execute(f"create or replace view {view} as from kept_{view}")


def sample_instances(scores: Scores) -> str:
    """Of very many runs, keeps some instances of each block. Returns words for the sample."""
    counting = "select coalesce(sum(runs), 0), count(distinct instance_id) from cells"
    ((runs, instances),) = scores.rows(counting)
    if runs <= MOST_TRACED_RUNS:
        return ""
    scores.rows(
        """
        delete from cells where instance_id in (
            select instance_id from (select distinct block, instance_id from cells)
            qualify row_number() over (partition by block order by md5(instance_id))
                > greatest(?, ? * count(*) over (partition by block))
        )
        """,
        LEAST_INSTANCES,
        _SAMPLED_RUNS / runs,
    )
    ((_, kept),) = scores.rows(counting)
    return f"a random {kept:,} of the {instances:,} instances" if kept < instances else ""
