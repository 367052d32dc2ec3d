-- Mean gap by iteration, by local-search call and by second, as far as all of a solver's runs went
-- lowest: mean_gap per block, axis, at
with moments as (
    select 'iteration' as axis, * from gaps_at('iteration', [10, 30, 100, 300, 1000, 3000, 10000, 100000])
    union all
    select 'local searches', * from gaps_at('local_searches', [300, 1000, 10000, 100000, 1000000])
    union all
    select 'seconds', * from gaps_at('seconds', [0.1, 0.3, 1, 3, 10, 30, 100, 1000])
)
select block, axis, moment as "at", contender as solver, rounded(whole_mean(gap), 3) as mean_gap
from moments
group by block, axis, moment, contender having bool_and(still_running)
order by block, axis, moment, mean_gap, solver;
