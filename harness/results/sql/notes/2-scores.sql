-- for: cells, scores, courses, improvements, gaps_at, pairs, pair_tests, set_means
select 'In ' || block_name(block) || ', ' || listed(contender) || ' was trained on '
    || counted(count(distinct instance_id), 'instance') || '.'
from cells where trained_on group by block
union all
select counted(sum(not_ok - (runs - solved)), 'run') || ' of ' || listed(contender) || ' crashed or overran'
    || ' after finding a solution. Such a run counts as failed, and scores what it had reached in time.'
from cells where not_ok > runs - solved having count(*) > 0
union all
select counted(sum(retried), 'failed attempt') || ' of ' || listed(contender) || ' came before a retry.'
    || ' Such an attempt counts as failed, and the last one gives the gap.'
from cells where retried > 0 having count(*) > 0
union all
select counted(sum(idle), 'run') || ' of ' || listed(contender) || ' ended before the first iteration.'
    || ' Such a run shows how a solver starts, and nothing of its search.'
from cells where idle > 0 having count(*) > 0
union all
select listed(solver) || ' solved up to ' || most || ' instances in one call. Times are equal shares of a call,'
    || ' and one instance alone may take longer.'
from (select solver, max(batch) as most from raw_cells where batch > 1 group by solver) group by most
union all
select 'A name with # is one of several versions of that solver''s code or model.'
from identities having count(distinct (marked, version)) > count(distinct marked)
union all
select 'Reported: the costs of ' || listed(solver) || ' came without routes, and are not verified.'
from raw_cells where origin = 'reported' having count(*) > 0
union all
select 'Imported: ' || listed(label) || ' ran elsewhere. routelab did not measure that effort,'
    || ' so this is no comparison at equal effort.'
from cells where origin is not null having count(*) > 0
order by 1;
