-- for: runs, traces, sublists, shown_runs, counted_runs, solutions, cells, scores, courses, improvements, gaps_at, pairs, pair_tests, sweep
select 'Selected: ' || getvariable('selection') || '.' where getvariable('selection') <> '';
