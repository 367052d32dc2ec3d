-- How many runs reach the reference cost, and the median effort to it if more than half do
with hits as (
    select run_id, min(iteration) as iteration, min(local_searches) as local_searches, min(seconds) as seconds
    from improvements where gap <= 1e-4 group by 1
), efforts as (
    select block, contender as solver, count(*) as runs, count(h.seconds) as reached,
        median(coalesce(h.iteration::double, 'inf')) as iterations,
        median(coalesce(h.local_searches::double, 'inf')) as local_searches,
        median(coalesce(h.seconds, 'inf')) as seconds
    from scores left join hits h using (run_id) group by all
)
select block, solver, runs, reached,
    if(2 * reached > runs, iterations, null) as iterations,
    if(2 * reached > runs, local_searches, null) as local_searches,
    if(2 * reached > runs, round(seconds, 3), null) as seconds
from efforts order by block, reached desc, solver;
