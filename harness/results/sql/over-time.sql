-- The course of each run, for the tables and figures over time.

-- A run's `length` is its time limit or, if it has none, its duration. A share is a part of that.
create view courses as
select *, nullif(coalesce(time_limit, seconds, trace[-1].seconds), 0) as length,
    least(coalesce(known_from / length, 0), 1) as known_share
from scores where origin is null;  -- an imported run has no trace, and its time is not ours

-- One row for each improvement that came in time, after a first row for having nothing yet, which
-- scores like a failure. A row that is not `dated` was reached at its second or at any time before.
create view improvements as
with points as (
    select block, contender, instance_id, run_id, reference, failure_gap, cost_in_time, length, known_from,
        unnest(list_prepend(null, trace)) as p
    from courses
)
select block, contender, instance_id, run_id,
    coalesce(p.seconds, -1) as seconds,
    coalesce(p.iteration, -1) as iteration,
    coalesce(p.local_searches, -1) as local_searches,
    if(p is null, -1, least(p.seconds / length, 1)) as share,
    least(failure_gap, gap_to(p.cost, reference)) as gap,
    known_from = 0 or p.seconds > known_from + 1e-9 as dated
from points where p is null or p.cost >= cost_in_time;

-- Each instance's mean gap at given moments on one axis: seconds, iteration, local_searches or share.
-- The gap is null at a moment when some run did not yet say what it had. Failed runs count with
-- their score, and hold up neither `still_running` nor `all_solved`. A run that `arrived` goes as far
-- as the longest of its solver.
create macro gaps_at(axis, moments) as table
with steps as (
    select run_id, min(gap) as gap,
        case axis
            when 'seconds' then seconds
            when 'iteration' then iteration
            when 'local_searches' then local_searches
            else share
        end as moment
    from improvements group by all
), asked as (
    select block, contender, instance_id, run_id, status, cost_in_time, unnest(moments)::double as moment,
        case axis
            when 'seconds' then greatest(seconds, time_limit)
            when 'iteration' then iterations
            when 'local_searches' then local_searches
            else 1
        end as own_reach,
        if(arrived, max(own_reach) over (partition by block, contender), own_reach) as reach,
        case
            when known_from = 0 then 0
            when axis = 'seconds' then least(known_from, length)
            when axis = 'iteration' then coalesce(trace[1].iteration, 0)
            when axis = 'local_searches' then coalesce(trace[1].local_searches, 0)
            else known_share
        end as known
    from courses
)
select block, contender, instance_id, asked.moment,
    if(bool_and(asked.moment >= known), avg(gap), null) as gap,
    bool_and(asked.moment <= reach) filter (status = 'ok') as still_running,
    bool_and(steps.moment >= 0 or cost_in_time is null) as all_solved
from asked asof join steps on asked.run_id = steps.run_id and asked.moment >= steps.moment
group by block, contender, instance_id, asked.moment;

-- The mean, unless a value is missing: the mean of the others would flatter or wrong the solver.
create macro whole_mean(x) as if(count(x) = count(*), avg(x), null);

-- The second at which a run first reached `goal`; null if it never did in time.
create macro time_to(trace, goal, cost_in_time) as
    list_min([p.seconds for p in trace if p.cost <= goal * (1 + 1e-9) and p.cost >= cost_in_time]);
