-- for: courses, improvements, gaps_at
select contender || ' does not say what it has at the start of a run, here for up to '
    || format('{:.3g}', max(known_from)) || ' s. Figures that depend on that time are left blank.'
from scores where known_from > 0 and origin is null group by contender
union all
select 'Left out: ' || listed(contender) || '. An imported run has no course over time.'
from cells where origin is not null having count(*) > 0
order by 1;
