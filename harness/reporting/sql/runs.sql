-- For each instance in `explored`, as JSON: its places and its runs. Only each contender's $seeds best
-- runs have their routes and their trace, which is thinned to $points improvements.
with own as (
    select run_id, instance_id, contender, seed, status, cost_in_time, gap, seconds, reference, known_from,
        coalesce([p for p in trace if p.cost >= cost_in_time], []) as trace,
        row_number() over (partition by instance_id, contender order by gap, seed, run_id) as place
    from scores semi join explored using (instance_id)
), whole as (
    select run_id,
        if(len(trace) <= $points, trace,
            [trace[1 + k * (len(trace) - 1) // ($points - 1)] for k in range($points)]) as kept,
        [round(p.seconds, 5) for p in kept] as times,
        [round(gap_to(p.cost, reference), 4) for p in kept] as gaps
    from own where place <= $seeds
), routes as (
    select run_id, routes from solutions
    where instance_id in (from explored) and run_id in (select run_id from whole)
), listed as (
    select instance_id, list({
        'contender': list_position($contenders, contender) - 1,
        'seed': seed::text,
        'status': status,
        'cost': cost_in_time,
        'gap': round(gap, 3),
        'seconds': round(seconds, 5),
        'knownFrom': round(known_from, 3),
        'leftOut': place > $seeds,
        'times': times,
        'gaps': gaps,
        'routes': routes
    } order by contender, place) as runs
    from own left join whole using (run_id) left join routes using (run_id) group by instance_id
), places as (
    select instance_id, x, y, directed, reference_cost, reference_routes,
        list_min(x) as left_edge, list_min(y) as low_edge,
        greatest(list_max(x) - left_edge, list_max(y) - low_edge, 1e-30) as span
    from all_places semi join explored using (instance_id)
    qualify row_number() over (partition by instance_id order by reference_cost) = 1
)
select instance, to_json({
    'x': [round($side * (value - left_edge) / span)::int for value in x],
    'y': [round($side * (value - low_edge) / span)::int for value in y],
    'directed': directed,
    'reference': {'cost': reference_cost, 'routes': reference_routes},
    'runs': runs
})
from listed join instances using (instance_id) left join places using (instance_id)
order by customers, instance;
