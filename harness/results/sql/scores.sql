-- What every table is built on.
--
-- A contender is a solver under one limit, in one version and, if timed, on one CPU model.
-- A block is a group of instances on which the same contenders have the same numbers of runs.
-- Contenders are only compared within a block, so no average mixes unlike things.

-- The CPU matters to timed runs, unless PassMark scaling (an @ in the budget) has evened it out.
create macro cpu_that_matters(cpu, time_limit, budget) as
    case when time_limit is null or contains(budget, '@') then '' else cpu end;

create temp table raw_cells as
select instance_id, solver, version, budget, cpu_that_matters(cpu, time_limit, budget) as cpu,
    count(*) as runs, count(cost_in_time) as solved, count(*) filter (status <> 'ok') as not_ok,
    sum(cost_in_time) as total_cost, min(cost_in_time) as best_cost, max(cost_in_time) as worst_cost,
    sum(seconds) as seconds, count(seconds) as timed, sum(iterations) as iterations,
    bool_or(trained_on) as trained_on, min(route_length) as route_length
from chosen_traced group by all;

-- A run that was lost with its node has no CPU. It still counts against its solver.
create temp table identities as
with placed as (
    select distinct solver, version, budget, cpu as stored_cpu,
        coalesce(cpu, max(cpu) over (partition by solver, version, budget), max(cpu) over (), '') as cpu
    from raw_cells
), named as (
    select *, solver
        || if(count(distinct version) over (partition by solver) > 1, ' #' || version, '')
        || if(count(distinct nullif(cpu, '')) over () > 1 and cpu <> '', ' on ' || cpu, '') as label
    from placed
)
select *, label || if(count(distinct budget) over (partition by label) > 1, ' @ ' || budget, '') as contender
from named;

-- Gaps are to the best-known cost or, where there is none, to the best that any run found.
-- A run with no feasible solution in time scores 100%, or the instance's worst gap if that is more.
create temp table targets as
select i.*, coalesce(best_known, found) as reference, route_length,
    if(best_known is null, 'best found', 'best known') as gap_to,
    greatest(100, gap_to(worst, reference)) as failure_gap
from instances i join (
    select instance_id, min(best_cost) as found, max(worst_cost) as worst, min(route_length) as route_length
    from raw_cells group by 1
) using (instance_id);

-- One row for each instance and contender.
create temp table cells as
with merged as (
    select instance_id, contender, label, c.solver, c.budget, sum(runs) as runs, sum(solved) as solved,
        sum(not_ok) as not_ok, sum(total_cost) / sum(solved) as solved_cost, min(best_cost) as best_cost,
        sum(seconds) / nullif(sum(timed), 0) as seconds,
        sum(iterations) / nullif(sum(seconds), 0) as iterations_per_second, bool_or(trained_on) as trained_on
    from raw_cells c join identities n on (c.solver, c.version, c.budget) = (n.solver, n.version, n.budget)
        and c.cpu is not distinct from stored_cpu
    group by all
), line_ups as (
    select instance_id, list((contender, runs) order by contender) as line_up, bool_or(trained_on) as seen
    from merged group by 1
), blocks as (
    select line_up, seen, gap_to, row_number() over (order by count(*) desc, line_up, seen, gap_to) as block
    from line_ups join targets using (instance_id) group by line_up, seen, gap_to
)
select block, targets.*, merged.* exclude (instance_id, solved_cost), runs - solved as failed,
    if(solved = runs, solved_cost, null) as mean_cost,
    (solved * coalesce(gap_to(solved_cost, reference), failure_gap) + (runs - solved) * failure_gap) / runs as mean_gap,
    coalesce(gap_to(best_cost, reference), failure_gap) as best_gap
from merged join line_ups using (instance_id) join targets using (instance_id)
join blocks using (line_up, seen, gap_to);

-- One row for each run.
create view scores as
select block, contender, r.run_id, instance_id, c.instance, c.customers, seed, reference, failure_gap,
    time_limit, r.seconds, r.iterations, r.local_searches, status, cost_in_time, trace,
    coalesce(gap_to(cost_in_time, reference), failure_gap) as gap
from chosen_traced r
join identities n on (r.solver, r.version, r.budget) = (n.solver, n.version, n.budget)
    and cpu_that_matters(r.cpu, time_limit, r.budget) is not distinct from stored_cpu
join cells c using (instance_id, contender);

-- One row for each improvement that came in time, after a first row for having nothing yet, which
-- scores like a failure. `share` is of the time limit, or of the run's length if it has none.
create view improvements as
with points as (
    select block, contender, instance_id, run_id, reference, failure_gap, cost_in_time,
        coalesce(time_limit, seconds) as length, unnest(list_prepend(null, trace)) as p
    from scores
)
select block, contender, instance_id, run_id,
    coalesce(p.seconds, -1) as seconds, coalesce(p.iteration, -1) as iteration,
    coalesce(p.local_searches, -1) as local_searches, least(coalesce(p.seconds / length, -1), 1) as share,
    least(failure_gap, gap_to(p.cost, reference)) as gap
from points where p is null or p.cost >= cost_in_time;

-- Each instance's mean gap at given moments on one axis: seconds, iteration, local_searches or share.
create macro gaps_at(axis, moments) as table
with steps as (
    select run_id, min(gap) as gap, case axis when 'seconds' then seconds when 'iteration' then iteration
        when 'local_searches' then local_searches else share end as moment
    from improvements group by all
), asked as (
    select block, contender, instance_id, run_id, unnest(moments)::double as moment,
        case axis when 'seconds' then greatest(seconds, time_limit) when 'iteration' then iterations
        when 'local_searches' then local_searches else 1 end as reach
    from scores
)
select block, contender, instance_id, asked.moment, avg(gap) as gap,
    bool_and(asked.moment <= reach) as still_running, bool_and(steps.moment >= 0) as all_solved
from asked asof join steps on asked.run_id = steps.run_id and asked.moment >= steps.moment
group by all;

-- The second at which a run first reached `goal`; null if it never did in time.
create macro time_to(trace, goal, cost_in_time) as
    list_min([p.seconds for p in trace if p.cost <= goal * (1 + 1e-9) and p.cost >= cost_in_time]);

-- Half the width of the 95% confidence interval of a mean.
create macro margin(x) as t_quantile(count(x) - 1) * stddev_samp(x) / sqrt(count(x));

-- Each two contenders of a block, the better one first, with the differences of their instance means.
create view pairs as
select a.block, a.contender as solver, b.contender as against, count(*) as instances,
    avg(a.mean_gap) as gap, avg(b.mean_gap) as their_gap,
    list(round(a.mean_gap - b.mean_gap, 9)) as differences
from cells a join cells b using (instance_id)
group by all
having (round(gap, 9), a.contender) < (round(their_gap, 9), b.contender);

-- Holm's step-down correction, over all the pairs of a block.
create view pair_tests as
with tested as (select *, wilcoxon(differences) as p from pairs),
stepped as (
    select *, p * (count(*) over (partition by block) + 1 - row_number() over (partition by block order by p)) as step
    from tested
)
select * exclude (step), least(1, max(step) over (partition by block order by p)) as p_holm from stepped;

-- The Best SubLists sweep, on the instances and values of l that all its models share.
create view sweep as
with named as (
    select * replace (model || if(count(distinct version) over (partition by model) > 1, ' #' || version, '') as model)
    from chosen_sublists
), common_instances as (
    from named qualify count(distinct model) over (partition by instance_id) = count(distinct model) over ()
), complete as (
    from common_instances qualify count(*) over (partition by l) = count(distinct (model, instance_id)) over ()
), based as (
    select *, min(cost) filter (l = 1) over (partition by model, instance_id) as base from complete
)
select model, instance, instance_id, customers, bool_or(trained_on) over (partition by instance_id) as trained_on,
    l, if(status = 'ok', gap, 100) as gap, if(status = 'ok', -gap_to(cost, base), 0) as reduction
from based;
