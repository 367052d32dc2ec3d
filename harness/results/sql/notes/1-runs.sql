-- for: shown_runs, counted_runs, solutions, cells, scores, courses, improvements, gaps_at, pairs, pair_tests, set_means
select 'Hidden: ' || counted(count(*), 'older version') || ' of ' || listed(solver)
    || '. --all-versions shows every version.'
from known_versions where source = 'runs' and not shown having count(*) > 0
union all
select 'Left out: ' || counted(sum(disturbed), 'disturbed run') || ' of ' || listed(solver)
    || '. Such a run did not get its core, or lost its worker; the same "routelab run" redoes it.'
from raw_cells where disturbed > 0 having count(*) > 0
order by 1;
