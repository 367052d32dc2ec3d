-- for: set_means
select 'Means are over ' || string_agg(counted(instances, 'instance') || ' of ' || part, '; ' order by customers, part)
    || '. Gaps are of the mean cost to '
    || coalesce('that of ' || getvariable('baseline'), 'the mean ' || string_agg(distinct gap_to, ' or ' order by gap_to) || ' cost')
    || '. Times are summed over the instances, for one seed.'
from (select distinct part, instances, round(customers, 6) as customers, gap_to from set_means) having count(*) > 0
union all
select 'A set comes in blocks where its instances differ in who ran on them, how often, or in what is'
    || ' known of them. --instances selects a part that all solvers share.'
from set_means where part <> "set" having count(*) > 0
union all
select 'The baseline has several rows. On each set, the one with the lowest cost counts.'
from set_means where is_baseline having count(*) > count(distinct part)
union all
select counted(sum(unsolved), 'run') || ' of ' || listed(contender) || ' gave no feasible solution in time,'
    || ' which leaves no mean cost; see the table "failures".'
from set_means where unsolved > 0 having count(*) > 0
union all
select * from (
    select 'Hardware of ' || listed(contender) || ': ' || cpu || '.'
    from scores where origin is null and cpu is not null group by cpu order by cpu
);
