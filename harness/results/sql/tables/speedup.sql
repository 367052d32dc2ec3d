-- How many times sooner a solver's mean gap reaches the one that another has at its limit
with budgets as (
    select block, contender, instance_id, avg(coalesce(time_limit, seconds)) as budget, avg(gap) as final_gap
    from scores group by all
), changes as (
    -- What each improvement does to its solver's mean gap.
    select i.block, contender, share,
        (gap - lag(gap, 1, 0) over (partition by run_id order by share, gap desc)) / runs / instances as change
    from improvements i
    join (select *, count(*) over (partition by block, contender) as instances from cells) using (contender, instance_id)
), curves as (
    select block, contender, share, sum(change) over (partition by block, contender order by share) as gap
    from changes
), duels as (
    select a.block, a.contender, b.contender as against, avg(b.final_gap) as their_gap,
        geomean(nullif(b.budget / a.budget, 0)) as budget_ratio
    from budgets a join budgets b using (instance_id) where a.contender <> b.contender group by all
)
select block, contender as solver, against, round(their_gap, 3) as their_final_gap,
    round(budget_ratio / min(share) filter (share > 0 and gap <= their_gap + 1e-7), 2) as times_faster
from duels join curves using (block, contender)
group by block, contender, against, their_gap, budget_ratio
order by block, solver, against;
