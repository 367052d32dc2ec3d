-- How many runs reach the reference cost, and the median effort to it if more than half do
with hits as (
    select run_id, min(iteration) as iteration, min(local_searches) as local_searches,
        min(seconds) as seconds, bool_and(dated) as dated
    from improvements where gap <= 1e-4 group by run_id
), efforts as (
    select block, contender as solver, count(*) as runs, count(hits.seconds) as reached,
        2 * reached > runs and bool_and(dated) as has_median,
        median(coalesce(hits.iteration::double, 'inf')) as iterations,
        median(coalesce(hits.local_searches::double, 'inf')) as local_searches,
        median(coalesce(hits.seconds, 'inf')) as seconds
    from scores left join hits using (run_id) where origin is null group by block, contender
)
select block, solver, runs, reached,
    if(has_median, iterations, null) as iterations,
    if(has_median, local_searches, null) as local_searches,
    if(has_median, rounded(seconds, 3), null) as seconds
from efforts order by block, reached desc, solver;
