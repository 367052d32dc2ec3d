-- The DIMACS primal integral: 100 (A / (T x BKS) - 1), with the cost starting from and capped at 1.1 x BKS
-- lowest: primal_integral, while_all_known per block
-- optional: while_all_known
with timed as (
    -- From `common_share` on, every run on the instance says what it has.
    select *, max(known_share) over (partition by instance_id) as common_share
    from courses where time_limit is not null
), steps as (
    select run_id, share,
        least(10, lag(gap) over (partition by run_id order by seconds, gap desc)) - least(10, gap) as fall
    from improvements
), integrals as (
    -- Each improvement lowers the gap from its moment until the limit.
    select block, contender, instance_id, common_share,
        if(known_share = 0, 10 - sum(fall * (1 - share)), null) as whole,
        10 - sum(fall * if(share <= common_share, 1, (1 - share) / (1 - common_share))) as common
    from timed join steps using (run_id)
    group by block, contender, instance_id, run_id, known_share, common_share
), means as (
    select block, contender, instance_id, whole_mean(whole) as whole, avg(common) as common,
        max(max(common_share)) over (partition by block) > 0 as partly_unknown
    from integrals group by block, contender, instance_id
)
select block, contender as solver, count(*) as instances,
    rounded(whole_mean(whole), 4) as primal_integral,
    if(primal_integral is null, null, rounded(margin(whole), 4)) as ci95,
    rounded(avg(common) filter (partly_unknown), 4) as while_all_known
from means group by block, contender order by block, while_all_known, primal_integral, solver;
