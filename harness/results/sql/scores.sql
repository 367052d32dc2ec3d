-- What every table is built on.
--
-- A contender is a solver under one limit, in one version and, if timed, on one CPU model.
-- A block is a group of instances on which the same contenders were given the same numbers of runs.
-- Contenders are only compared within a block, so no average mixes unlike things.

-- The CPU matters to timed runs, unless PassMark scaling (an @ in the budget) has evened it out.
create macro cpu_that_matters(cpu, time_limit, budget) as
    case when time_limit is null or contains(budget, '@') then '' else cpu end;

create macro ends_at_best_known(budget) as contains(budget, ' or best known');

create macro is_ref_hgs(solver) as solver = 'ref-hgs' or starts_with(solver, 'ref-hgs:');

create temp table raw_cells as
with attempts as (
    select *, status <> 'disturbed' as counts, coalesce(replaced, 0) as retries,
        -- It was still building its first solutions when it ended.
        status = 'ok' and iterations = 0 and (local_searches > 0 or is_ref_hgs(solver)) as never_iterated
    from shown_runs left join (
        select run_id, count(*) as replaced from shown_earlier_attempts group by run_id
    ) using (run_id)
)
select instance_id, solver, version, budget, origin,
    cpu_that_matters(if(counts, cpu, null), time_limit, budget) as cpu,
    count(*) filter (counts) as runs,
    count(*) filter (not counts) as disturbed,
    count(*) filter (counts and status <> 'ok') as not_ok,
    count(*) filter (never_iterated) as idle,
    sum(retries) as retried,
    count(cost_in_time) filter (counts) as solved,
    sum(cost_in_time) filter (counts) as total_cost,
    min(cost_in_time) filter (counts) as best_cost,
    max(cost_in_time) filter (counts) as worst_cost,
    sum(seconds) filter (counts) as seconds,
    count(seconds) filter (counts) as timed,
    sum(iterations) filter (status = 'ok') as iterations,
    sum(seconds) filter (status = 'ok') as iterating_seconds,
    bool_or(trained_on) is true as trained_on,
    min(route_length) as route_length,
    max(batch) as batch
from attempts group by all;

-- The names that tables show. A row without a CPU, such as a run that was lost with its node,
-- goes with the other runs of its solver.
create temp table identities as
with placed as (
    select distinct solver, version, budget, cpu as stored_cpu,
        solver || if(origin = 'reported', ' (reported)', '') as marked,
        coalesce(cpu, max(cpu) over (partition by solver, version, budget), max(cpu) over (), '') as cpu
    from raw_cells
), named as (
    select *, marked
        || if(count(distinct version) over (partition by marked) > 1, ' #' || version, '')
        || if(count(distinct nullif(cpu, '')) over () > 1 and cpu <> '', ' on ' || cpu, '') as label
    from placed
)
select *, label || if(count(distinct budget) over (partition by label) > 1, ' @ ' || budget, '') as contender
from named;

-- Gaps are to the best-known cost or, where there is none, to the best that any run found.
-- A reported cost serves for that only where no solution is verified.
-- A run with no feasible solution in time scores 100%, or the instance's worst gap if that is more.
create temp table targets as
with extremes as (
    select instance_id, max(worst_cost) as worst, min(route_length) as route_length,
        coalesce(min(best_cost) filter (origin is distinct from 'reported'), min(best_cost)) as found
    from raw_cells group by instance_id
)
select instances.*, coalesce(best_known, found) as reference, route_length,
    if(best_known is null, 'best found', 'best known') as gap_to,
    greatest(100, gap_to(worst, reference)) as failure_gap
from instances join extremes using (instance_id);

-- One row for each instance and contender. `failed` counts every attempt that did not end well,
-- whether or not it left a solution, and whether or not it was tried again.
create temp table cells as
with merged as (
    select instance_id, contender, label, c.solver, c.budget, origin,
        sum(c.runs) as runs,
        sum(disturbed) as disturbed,
        sum(solved) as solved,
        sum(not_ok) as not_ok,
        sum(retried) as retried,
        sum(idle) as idle,
        sum(total_cost) / sum(solved) as solved_cost,
        min(best_cost) as best_cost,
        sum(seconds) / nullif(sum(timed), 0) as seconds,
        sum(iterations) / nullif(sum(iterating_seconds), 0) as iterations_per_second,
        bool_or(trained_on) as trained_on
    from raw_cells c join identities n on (c.solver, c.version, c.budget) = (n.solver, n.version, n.budget)
        and c.cpu is not distinct from stored_cpu
    group by all having sum(c.runs) > 0
), line_ups as (
    -- Which seed was disturbed is chance, so the mean of the others stands for them all.
    select instance_id, list((contender, runs + disturbed) order by contender) as line_up,
        bool_or(trained_on) as seen
    from merged group by instance_id
), blocks as (
    select line_up, seen, gap_to, row_number() over (order by count(*) desc, line_up, seen, gap_to) as block
    from line_ups join targets using (instance_id) group by line_up, seen, gap_to
)
select block, targets.*, merged.* exclude (instance_id, solved_cost),
    not_ok + retried as failed,
    -- A plain name means the verified solver, if there is a reported one of that name too.
    coalesce(if(
        getvariable('baseline') in (select label from identities),
        getvariable('baseline') = label,
        getvariable('baseline') in (solver, contender)
    ), false) as is_baseline,
    if(solved = runs, solved_cost, null) as mean_cost,
    (solved * coalesce(gap_to(solved_cost, reference), failure_gap) + (runs - solved) * failure_gap) / runs as mean_gap,
    coalesce(gap_to(best_cost, reference), failure_gap) as best_gap
from merged join line_ups using (instance_id) join targets using (instance_id)
join blocks using (line_up, seen, gap_to);

-- One row for each run. Before the second `known_from`, its solver did not say what it had.
create view scores as
select block, contender, r.run_id, instance_id, c.instance, c.customers, seed, reference, failure_gap,
    time_limit, r.seconds, r.iterations, r.local_searches, status, cost_in_time, trace, is_baseline, r.origin, r.cpu,
    coalesce(gap_to(cost_in_time, reference), failure_gap) as gap,
    -- The harness ended it at the best-known cost, which stands for all that it would have found later.
    ends_at_best_known(r.budget) and r.iterations < iteration_limit
        and gap_to(cost_in_time, reference) <= 1e-4 as arrived,
    -- Format 1 has no trace_from. There, ref-hgs first spoke once its population was built.
    coalesce(trace_from, if(is_ref_hgs(r.solver), trace[1].seconds, null), 0) as known_from
from counted_runs r
join identities n on (r.solver, r.version, r.budget) = (n.solver, n.version, n.budget)
    and cpu_that_matters(r.cpu, time_limit, r.budget) is not distinct from stored_cpu
join cells c using (instance_id, contender);

-- With a baseline, the others are compared with it alone.
create macro is_compared(a_is_baseline, b_is_baseline) as
    getvariable('baseline') is null or a_is_baseline or b_is_baseline;

-- Half the width of the 95% confidence interval of a mean.
create macro margin(x) as t_quantile(count(x) - 1) * stddev_samp(x) / sqrt(count(x));
