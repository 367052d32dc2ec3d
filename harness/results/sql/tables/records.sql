-- Verified solutions that beat the best-known cost; "routelab export --records" writes them as .sol files
select instance, best_known, cost, rounded(gap_to(cost, best_known), 4) as gap, len(routes) as routes,
    solver, seed, run_id,
    -- The published costs of these sets assume the fleet size in the name.
    case when regexp_matches(instance, '^[ABEFMP]-n')
        and len(routes) > try_cast(regexp_extract(instance, '-k(\d+)', 1) as int)
        then 'more routes than the best-known solution may use'
    end as caveat
from solutions
-- Costs with decimals are published to two.
where cost < best_known - least(0.011, 1e-4 * best_known)
qualify row_number() over (partition by instance_id order by cost, run_id) = 1
order by instance;
