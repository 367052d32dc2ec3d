-- Solvers
select solver, version, budget as "limit", count(distinct instance_id) as instances,
    if(count(distinct seed) <= 12, array_to_string(list(distinct seed order by seed), ', '),
        count(distinct seed) || ' from ' || min(seed) || ' to ' || max(seed)) as seeds,
    string_agg(distinct distances, ', ' order by distances) as distances
from counted_runs group by solver, version, budget order by all;

-- Machines
select host, cpu, software, count(*) as runs, round(sum(cpu_seconds) / 3600, 3) as cpu_hours,
    strftime(min(finished), '%Y-%m-%d %H:%M') as first_utc, strftime(max(finished), '%Y-%m-%d %H:%M') as last_utc
from counted_runs group by host, cpu, software order by all;
