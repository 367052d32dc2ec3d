-- Mean cost, its gap to the baseline's, and total time on each set
-- groups: cost, gap, time
-- lowest: cost, gap
with figures as (
    select label as solver, budget as "limit", part,
        rounded_cost(cost, min(cost) over ()) as cost,
        rounded(gap, 2) as gap,
        rounded(total_seconds, 3) as "time"
    from set_means
), order_of_rows as (
    select label as solver, budget as "limit", bool_or(is_baseline) as is_baseline,
        avg(gap_to(cost, reference)) as mean_gap
    from set_means group by all
), pivoted as (
    pivot figures on part in (select part from set_means group by part order by min(customers), part)
    using min(cost) as cost, min(gap) as gap, min("time") as "time"
)
select pivoted.* from pivoted join order_of_rows using (solver, "limit")
order by is_baseline desc, mean_gap, solver, "limit";
