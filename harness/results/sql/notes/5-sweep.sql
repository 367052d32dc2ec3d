-- for: sweep
select 'Only instances and values of l that every model was swept over count.'
    || ' A failed construction reduces nothing.'
from sweep having count(*) > 0
union all
select 'Hidden: ' || counted(count(*), 'older version') || ' of the sweep''s ' || listed(solver)
    || '. --all-versions shows every version.'
from known_versions where source = 'sublists' and not shown having count(*) > 0
union all
select 'Left out: ' || counted(count(*), 'disturbed construction') || '; the same "routelab sweep" redoes them.'
from shown_sublists where status = 'disturbed' having count(*) > 0
order by 1;
