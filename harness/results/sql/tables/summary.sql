-- Mean and best gap of each solver, with the 95% confidence interval of the mean over instances
-- lowest: mean_gap, best_gap per block
select block, label as solver, budget as "limit",
    count(*) as instances,
    sum(runs) as runs,
    sum(failed) as failed,
    rounded(avg(c.mean_gap), 3) as mean_gap,
    rounded(margin(c.mean_gap), 3) as ci95,
    rounded(avg(c.best_gap), 3) as best_gap,
    rounded(avg(seconds), 3) as seconds,
    gap_to
from cells c group by all order by block, mean_gap, solver, "limit";
