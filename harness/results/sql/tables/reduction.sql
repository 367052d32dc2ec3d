-- Mean cost reduction over the baseline (savings, unless another is given), in percent, and the time that it takes
with baseline as (
    select instance_id, min(mean_gap) as base
    from cells where if(getvariable('baseline') is null, solver = 'savings', is_baseline) group by instance_id
), reduced as (
    select block, contender, mean_gap as gap, seconds, 100 * (base - mean_gap) / (100 + base) as saved
    from cells join baseline using (instance_id)
)
select block, contender as solver, count(*) as instances,
    rounded(avg(gap), 3) as mean_gap,
    rounded(avg(saved), 3) as reduction,
    rounded(margin(saved), 3) as ci95,
    rounded(avg(seconds), 4) as mean_seconds,
    rounded(max(seconds), 4) as most_seconds
from reduced group by block, contender order by block, reduction desc, solver;
