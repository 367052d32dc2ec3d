-- Solvers
select solver, version, budget as "limit", count(*) as instances,
    if(len(seeds) > 2 and seeds[-1] - seeds[1] + 1 = len(seeds),
        seeds[1] || ' to ' || seeds[-1], array_to_string(seeds, ', ')) as seeds,
    string_agg(distinct distances, ', ' order by distances) as distances
from (
    select solver, version, budget, instance_id, distances, list(distinct seed order by seed) as seeds
    from counted_runs group by all
) as each_instance group by solver, version, budget, each_instance.seeds order by all;

-- Machines
select host, cpu, machine, software, count(*) as runs, round(sum(cpu_seconds) / 3600, 3) as cpu_hours,
    strftime(min(finished), '%Y-%m-%d %H:%M') as first_utc, strftime(max(finished), '%Y-%m-%d %H:%M') as last_utc
from counted_runs group by host, cpu, machine, software order by all;
