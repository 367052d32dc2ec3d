-- Iterations per second, over the whole run and once the search is under way, and the longest overrun of a limit
-- note: Rates are geometric means over the instances on which each solver that iterates has one.
-- note: Under way means from a run's first improvement by an iteration, which leaves out building a population.
with started as (
    select *, [p for p in trace if p.iteration > 0][1] as start from scores where status = 'ok'
), rates as (
    select block, contender, instance_id, 'whole' as kind, iterations_per_second as rate from cells
    union all
    select block, contender, instance_id, 'under way',
        sum(iterations - start.iteration) / nullif(sum(seconds - start.seconds), 0)
    from started group by block, contender, instance_id
), shared as (
    from rates where rate > 0
    qualify count(*) over (partition by instance_id, kind) = count(distinct contender) over (partition by block, kind)
), means as (
    select block, contender,
        rounded(geomean(if(kind = 'whole', rate, null)), 1) as iterations_per_second,
        rounded(geomean(if(kind = 'under way', rate, null)), 1) as once_under_way
    from shared group by block, contender
), overruns as (
    select block, contender, rounded(max(seconds - time_limit), 3) as worst_overrun_seconds
    from scores where origin is null group by block, contender
)
select block, contender as solver, iterations_per_second, once_under_way, worst_overrun_seconds
from overruns left join means using (block, contender) order by block, solver;
