-- Iterations per second, as the geometric mean over instances, and the longest overrun of a limit
select block, contender as solver, round(geomean(nullif(iterations_per_second, 0)), 1) as iterations_per_second,
    round(max(overrun), 3) as worst_overrun_seconds
from cells join (
    select contender, instance_id, max(seconds - time_limit) as overrun from scores group by all
) using (contender, instance_id)
group by all order by block, solver;
