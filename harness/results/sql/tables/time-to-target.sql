-- Share of runs that reach a gap, and the seconds to it
-- note: Expected seconds are all the time spent on an instance over its successes, and are blank if some instance has none.
-- lowest: expected_seconds per block, target_gap
-- optional: at_most_seconds
with times as (
    select block, target_gap, contender, instance_id, known_from,
        time_to(trace, reference * (1 + target_gap / 100), cost_in_time) as reached,
        -- A failure is charged its whole limit, so that crashing early does not pay.
        coalesce(reached, if(status = 'ok', seconds, greatest(time_limit, seconds))) as spent
    from courses, unnest([5, 2, 1, 0.5, 0.25, 0.1, 0]::double[]) t(target_gap)
), by_instance as (
    select block, target_gap, contender, count(*) as attempts, count(reached) as successes,
        sum(reached) as seconds_of_successes,
        -- A run that crashed with no time limit has no duration, and then there is no fair figure.
        whole_mean(spent) * attempts / nullif(successes, 0) as expected,
        bool_and(known_from = 0 or reached > known_from + 1e-9) is not false as dated
    from times group by block, target_gap, contender, instance_id
)
select block, target_gap, contender as solver, sum(attempts) as runs,
    rounded(100 * sum(successes) / runs, 1) as percent_reached,
    if(bool_and(dated), rounded(whole_mean(expected), 3), null) as expected_seconds,
    if(bool_and(dated), null, rounded(whole_mean(expected), 3)) as at_most_seconds,
    if(bool_and(dated), rounded(sum(seconds_of_successes) / sum(successes), 3), null) as seconds_if_reached
from by_instance group by block, target_gap, contender
order by block, target_gap desc, percent_reached desc, expected_seconds, solver;
