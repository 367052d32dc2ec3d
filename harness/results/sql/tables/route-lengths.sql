-- Gaps by customers per route, counted with the fewest vehicles that can carry the demand
-- lowest: mean_gap, best_gap per block, length
with classes(length, low, high) as (
    values ('up to 5', 0, 5), ('5-10', 5, 10), ('10-20', 10, 20), ('20-50', 20, 50), ('over 50', 50, 1e9)
)
select block, length, contender as solver,
    count(*) as instances,
    sum(failed) as failed,
    rounded(avg(c.mean_gap), 3) as mean_gap,
    rounded(margin(c.mean_gap), 3) as ci95,
    rounded(avg(c.best_gap), 3) as best_gap
from cells c join classes on route_length > low and route_length <= high
group by block, low, length, contender order by block, low, mean_gap, solver;
