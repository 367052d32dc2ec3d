-- The Best SubLists sweep, on the instances and values of l that all its models share.
create view sweep as
with named as (
    select * replace (
        model || if(count(distinct version) over (partition by model) > 1, ' #' || version, '') as model
    )
    from shown_sublists where status <> 'disturbed'
), common_instances as (
    from named qualify count(distinct model) over (partition by instance_id) = count(distinct model) over ()
), complete as (
    from common_instances qualify count(*) over (partition by l) = count(distinct (model, instance_id)) over ()
), based as (
    select *, min(cost) filter (l = 1) over (partition by model, instance_id) as base from complete
)
select model, instance, instance_id, customers, l,
    bool_or(trained_on) over (partition by instance_id) as trained_on,
    if(status = 'ok', gap, 100) as gap,
    if(status = 'ok', -gap_to(cost, base), 0) as reduction
from based;
