-- Every run that did not end well
select instance, solver, budget as "limit", seed, status, error, host, run_id
from chosen_runs where status <> 'ok' order by solver, instance, seed;
