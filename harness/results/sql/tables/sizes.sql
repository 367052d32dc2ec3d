-- Gaps by number of customers
-- lowest: mean_gap, best_gap per block, size
with classes(low, high) as (
    values (1, 99), (100, 199), (200, 399), (400, 699), (700, 1000), (1001, 10000), (10001, 2000000)
)
select block, low || '-' || high as size, contender as solver,
    count(*) as instances,
    sum(failed) as failed,
    rounded(avg(c.mean_gap), 3) as mean_gap,
    rounded(margin(c.mean_gap), 3) as ci95,
    rounded(avg(c.best_gap), 3) as best_gap
from cells c join classes on customers between low and high
group by block, low, high, contender order by block, low, mean_gap, solver;
