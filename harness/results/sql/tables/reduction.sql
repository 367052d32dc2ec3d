-- Mean cost reduction over `savings`, in percent, and the time that it takes
with baseline as (select instance_id, min(mean_gap) as base from cells where solver = 'savings' group by 1)
select block, contender as solver, count(*) as instances, round(avg(c.mean_gap), 3) as mean_gap,
    round(avg(100 * (base - c.mean_gap) / (100 + base)), 3) as reduction,
    round(margin(100 * (base - c.mean_gap) / (100 + base)), 3) as ci95,
    round(avg(seconds), 4) as mean_seconds, round(max(seconds), 4) as most_seconds
from cells c join baseline using (instance_id) group by all order by block, reduction desc, solver;
