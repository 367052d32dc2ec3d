-- Mean cost, best cost and mean gap of each solver on each instance; * marks a training instance
-- groups: mean, best, gap, seconds
-- on request: seconds
-- lowest across: _mean, _best, _gap
-- closing row: Mean
with by_instance as (
    select instance || if(bool_or(trained_on) over (partition by instance_id), ' *', '') as instance,
        customers, reference, gap_to, contender, mean_cost, best_cost, mean_gap, seconds
    from cells
), means as (
    select contender,
        (select whole_mean(reference) from targets semi join cells using (instance_id)) as reference,
        whole_mean(mean_cost) as mean_cost,
        whole_mean(best_cost) as best_cost,
        avg(mean_gap) as mean_gap,
        whole_mean(seconds) as seconds
    from cells
    where (select max(block) from cells) = 1  -- nothing is averaged across blocks
    group by contender
), figures as (
    select * replace (
        rounded_cost(reference, reference) as reference,
        rounded_cost(mean_cost, reference) as mean_cost,
        rounded_cost(best_cost, reference) as best_cost,
        rounded(mean_gap, 3) as mean_gap,
        rounded(seconds, 3) as seconds
    )
    from (from by_instance union all by name from means)
)
pivot figures on contender
using min(mean_cost) as mean, min(best_cost) as best, min(mean_gap) as gap, min(seconds) as seconds
order by customers nulls last, instance;
