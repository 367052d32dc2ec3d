-- Best SubLists: mean cost reduction in percent, against the length of an evenly thinned list of l
with numbered as (
    select *, dense_rank() over (order by l) - 1 as position, count(distinct l) over () as total from sweep
), lengths as (
    select distinct least(wanted, total) as length from numbered, unnest([2, 5, 10, 20, 50, 100, 1000]) t(wanted)
), best as (
    select model, trained_on, instance_id, length, max(reduction) as reduction
    from numbered, lengths
    -- This keeps `length` of the `total` positions, evenly spaced and with l = 1 among them.
    where position * length % total < length
    group by all
)
select model, trained_on, length, count(*) as instances, rounded(avg(reduction), 3) as mean_reduction
from best group by all order by trained_on, length, mean_reduction desc, model;
