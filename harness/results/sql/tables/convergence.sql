-- Mean gap at each percentage of the time limit; a run with no solution yet scores as a failure
-- lowest: 1%, 2%, 5%, 10%, 15%, 20%, 30%, 50%, 75%, 100% per block
pivot (
    select block, contender as solver, round(100 * moment)::int || '%' as percent,
        rounded(whole_mean(gap), 3) as mean_gap
    from gaps_at('share', [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1])
    semi join (from scores where time_limit is not null) using (contender)
    group by block, contender, moment
) on percent in ('1%', '2%', '5%', '10%', '15%', '20%', '30%', '50%', '75%', '100%')
using min(mean_gap) group by block, solver order by block, "100%", solver;
