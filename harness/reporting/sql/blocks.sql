-- Instances
with members as (
    select distinct block, instance, customers, "set", gap_to from cells
), line_ups as (
    select block, listed(contender) as solvers from cells group by block
)
select block, count(*) as instances,
    min(customers) || if(min(customers) < max(customers), ' to ' || max(customers), '') as "number_of_customers",
    listed("set") as sets,
    min(gap_to) as gap_to,
    array_to_string(list(instance order by customers, instance)[:12], ', ')
        || if(count(*) > 12, format(' and {:,} more', count(*) - 12), '') as names,
    solvers
from members join line_ups using (block) group by block, solvers order by block;
