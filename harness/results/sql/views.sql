-- The views that users query. Each all_* view is one stored table, with every row once.

-- best_known.py overwrites best_known with the user's own costs once this file has run, so only
-- views may build on that column here. Otherwise the best-known cost is the catalogue's, or
-- that of the verified .sol file beside the instance if that is better or the only one. Under a
-- fleet limit (-k25 after the fingerprint), the catalogue's cost counts only if its solution fits.
create temp table instances as
with seen as (
    select instance_id, min(instance) as instance, min(customers) as customers,
        min(distances) as distances, min(reference_cost) as reference_cost
    from (
        select instance_id, instance, customers, distances, reference_cost from all_places
        union all
        select instance_id, instance, customers, distances, reference_cost from all_sublists
        union all
        select instance_id, instance, customers, distances, reference_cost from all_runs
    )
    group by instance_id
)
select
    instance_id,
    case when count(*) over (partition by seen.instance) = 1 then seen.instance
        else seen.instance || ' [' || seen.distances || ', ' || left(instance_id, 4)
            || substr(instance_id, 21) || ']' end as instance,
    seen.customers,
    coalesce(catalogue."set", nullif(regexp_extract(seen.instance, '^(.+)/\d+$', 1), ''), 'other') as "set",
    catalogue.split,
    coalesce(
        case when reference_cost < catalogue.cost::double - 0.5 then reference_cost end,
        catalogue.cost::double,
        reference_cost
    ) as best_known
from seen
left join catalogue on fingerprint = left(instance_id, 20)
    and (length(instance_id) = 20 or substr(instance_id, 23)::bigint >= routes::bigint);

create macro gap_to(cost, reference) as
    case when cost = reference then 0 else 100 * (cost - reference) / nullif(reference, 0) end;

create view runs as
select
    run_id, r.instance, r.customers, solver, seed, time_limit, status, cost, best_known,
    case when status = 'ok' then gap_to(cost, best_known) end as gap,
    seconds, cpu_seconds, iterations, routes, host, error,
    r.* exclude (run_id, instance, customers, solver, seed, time_limit, status, cost, seconds,
        cpu_seconds, iterations, routes, host, error, trace, reference_cost)
from all_runs r join instances using (instance_id);

create view traces as select run_id, unnest(trace, recursive := true) from all_runs;

create view sublists as
select s.* exclude (reference_cost), best_known, if(status = 'ok', gap_to(cost, best_known), null) as gap
from all_sublists s join instances using (instance_id);

-- Features are stored as one flat list for each row.
create macro rows_of(flat, n) as
    [flat[k * (len(flat) // n) + 1 : (k + 1) * (len(flat) // n)] for k in range(n)];

create view edge_labels as
select run_id, instance, p, unnest(i) as i, unnest(j) as j, unnest(weight) as weight,
    unnest(rows_of(features, len(i))) as features
from all_edge_labels;

create view cut_labels as
select run_id, instance, seed, iteration, unnest(first) as customer, unnest(score) as score,
    unnest(rows_of(features, len(first))) as features
from all_cut_labels;

create view plan_labels as
select run_id, instance, seed, round, seconds, features, centre, steps, costs from all_plan_labels;

-- `above_best` is in percent, and null for a trial with more failures than the best of its study.
create view trials as
with judged as (
    select *, min({failures: failures, log_cost: log_cost}) filter (state = 'complete') over (partition by study) as best
    from all_trials
)
select study, base, budget, trial, solver, state,
    if(failures <= best.failures and isfinite(log_cost), 100 * (exp(log_cost - best.log_cost) - 1), null) as above_best,
    runs, failed, seconds, parameters, error
from judged;

create view trial_runs as
select r.* exclude (reference_cost), best_known, if(status = 'ok', gap_to(cost, best_known), null) as gap
from all_trial_runs r join instances using (instance_id);
