-- The selected rows, without those of hidden versions.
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
where origin is distinct from 'reported' and (status = 'ok' or (cost = cost_in_time and len(routes) > 0));
