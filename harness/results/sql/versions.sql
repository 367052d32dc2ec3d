-- Which version of each solver, and of each model in the sweep, was asked for last.
--
-- A `run` that finds nothing left to compute still adds a row to `versions`. So after an edit is
-- undone, the earlier version is the latest again. An import never hides what routelab ran.
create temp table known_versions as
with computed as (
    select 'runs' as source, solver, version, origin, max(finished) as finished from all_runs group by all
    union all
    select 'sublists', model, version, null, max(finished) from all_sublists group by all
), asked as (
    select solver, version, max(finished) as finished from all_versions group by all
)
select source, solver, version,
    row_number() over (
        partition by source, solver, origin order by greatest(computed.finished, asked.finished) desc, version
    ) = 1 as latest,
    latest or getvariable('all_versions') as shown
from computed left join asked using (solver, version);
