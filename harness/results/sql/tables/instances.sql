-- Mean cost, best cost and mean gap of each solver on each instance; * marks a training instance
-- lowest across: _mean, _best, _gap
pivot (
    select instance || if(bool_or(trained_on) over (partition by instance_id), ' *', '') as instance,
        customers, round(reference, 2) as reference, gap_to, contender, mean_cost, best_cost, mean_gap
    from cells
) on contender
using round(min(mean_cost), 2) as mean, round(min(best_cost), 2) as best, round(min(mean_gap), 3) as gap
order by customers, instance;
