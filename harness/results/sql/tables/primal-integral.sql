-- The DIMACS primal integral: 100 (A / (T x BKS) - 1), with the cost starting from and capped at 1.1 x BKS
-- lowest: primal_integral per block
with points as (
    select run_id, time_limit, reference, unnest(trace, recursive := true) from scores
), steps as (
    -- Each improvement lowers the cost from its moment until the limit.
    select run_id, (time_limit - seconds) / time_limit * (
        least(1.1 * reference, lag(cost) over (partition by run_id order by seconds, cost desc))
        - least(1.1 * reference, cost)) / nullif(reference, 0) as saved
    from points where seconds <= time_limit
), means as (
    select block, contender as solver, instance_id, avg(10 - 100 * coalesce(saved, 0)) as integral
    from scores left join (select run_id, sum(saved) as saved from steps group by 1) using (run_id)
    where time_limit is not null group by all
)
select block, solver, count(*) as instances, round(avg(integral), 4) as primal_integral,
    round(margin(integral), 4) as ci95
from means group by all order by block, primal_integral, solver;
