-- for: runs, traces, sublists, shown_runs, counted_runs, solutions, cells, scores, courses, improvements, gaps_at, pairs, pair_tests, set_means, sweep
select 'Selected: ' || getvariable('selection') || '.' where getvariable('selection') <> '';
