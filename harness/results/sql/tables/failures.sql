-- Every attempt that did not end well
with attempts as (
    select instance, solver, budget, seed, status, error, host, run_id, finished, false as retried
    from shown_runs where status <> 'ok'
    union all
    select instance, solver, budget, seed, status, error, host, run_id, finished, true
    from shown_earlier_attempts
)
select instance, solver, budget as "limit", seed, status, error, host, run_id, retried
from attempts order by solver, instance, seed, finished;
