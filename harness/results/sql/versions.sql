-- Which version of each solver, and of each model in the sweep, was asked for last.
--
-- A `run` that finds nothing left to compute still adds a row to `versions`. So after an edit is
-- undone, the earlier version is the latest again.
create temp table known_versions as
with computed as (
    select 'runs' as source, solver, version, max(finished) as finished from all_runs group by all
    union all
    select 'sublists', model, version, max(finished) from all_sublists group by all
), asked as (
    select solver, version, max(finished) as finished from all_versions group by all
)
select source, solver, version,
    row_number() over (
        partition by source, solver order by greatest(computed.finished, asked.finished) desc, version
    ) = 1 as latest,
    latest or getvariable('all_versions') as shown
from computed left join asked using (solver, version);

create view shown_runs as
from all_runs semi join (from known_versions where source = 'runs' and shown) using (solver, version);

create view shown_sublists as
from sublists semi join (
    select solver as model, version from known_versions where source = 'sublists' and shown
) using (model, version);

create temp table shown_earlier_attempts as from earlier_attempts semi join shown_runs using (run_id);

-- The runs that count. A disturbed run is neither a result nor a failure.
create view counted_runs as from shown_runs where status <> 'disturbed';

-- Verified routes that came in time, even if their solver crashed afterwards.
create view solutions as
select run_id, instance_id, instances.instance, solver, version, budget, seed, cost, best_known, routes
from counted_runs join instances using (instance_id)
where status = 'ok' or (cost = cost_in_time and len(routes) > 0);
