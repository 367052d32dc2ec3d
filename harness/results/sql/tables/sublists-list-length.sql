-- Best SubLists: mean cost reduction in percent, against the length of an evenly thinned list of l
-- note: Only instances and values of l that every model was swept over count. A failed construction reduces nothing.
with numbered as (
    select *, dense_rank() over (order by l) - 1 as k, count(distinct l) over () as total from sweep
), best as (
    select model, trained_on, instance_id, count(*) as length, max(reduction) as reduction
    from numbered, unnest([2, 5, 10, 20, 50, 100, 1000]) t(wanted)
    where k * least(wanted, total) % total < least(wanted, total) group by model, trained_on, instance_id, wanted
)
select model, trained_on, length, count(*) as instances, round(avg(reduction), 3) as mean_reduction
from (select distinct * from best) group by all order by trained_on, length, mean_reduction desc, model;
