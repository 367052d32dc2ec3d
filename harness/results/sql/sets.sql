-- Each contender on each set, as papers on learned routing compare them.
--
-- A set whose instances fall into several blocks comes in parts, so that every mean of a part is
-- over the same instances. The gap is that of the mean cost, to the baseline's if there is one.
create view set_means as
with means as (
    select "set", block, contender, label, budget, is_baseline, gap_to,
        count(*) as instances,
        avg(customers) as customers,
        sum(runs - solved) as unsolved,
        whole_mean(mean_cost) as cost,
        avg(reference) as reference,
        whole_mean(seconds) * count(*) as total_seconds
    from cells group by all
)
select *,
    "set" || if(count(distinct block) over (partition by "set") > 1, ', block ' || block, '') as part,
    gap_to(cost, if(
        getvariable('baseline') is null, reference, min(cost) filter (is_baseline) over (partition by "set", block)
    )) as gap
from means;
