-- Share of runs that reach a gap, and the expected seconds to it: all time spent, over the successes
-- lowest: expected_seconds per block, target_gap
with times as (
    select block, target_gap, contender as solver, greatest(time_limit, seconds) as spent,
        time_to(trace, reference * (1 + target_gap / 100), cost_in_time) as reached
    from scores, unnest([5, 2, 1, 0.5, 0.25, 0.1, 0]::double[]) t(target_gap)
)
select block, target_gap, solver, count(*) as runs, round(100 * count(reached) / count(*), 1) as percent_reached,
    -- A run that crashed with no time limit has no duration, and then there is no fair figure.
    if(count(coalesce(reached, spent)) = count(*),
        round(sum(coalesce(reached, spent)) / nullif(count(reached), 0), 3), null) as expected_seconds
from times group by all order by block, target_gap desc, expected_seconds, solver;
