-- for: cells, scores, courses, improvements, gaps_at, pairs, pair_tests
select 'Gaps are in percent. No best-known cost exists for ' || counted(count(distinct instance_id), 'instance')
    || ': their gaps are to the best solution found in these results.'
from cells where best_known is null having count(*) > 0
union all
select 'Blocks are groups of instances that differ in who ran on them, how often, in what gaps refer'
    || ' to, or in whether a model was trained on them. Compare only within a block.'
from cells having count(distinct block) > 1
union all
select 'The means of ' || block_name(block) || ' are over several sets: ' || listed("set") || '.'
from cells group by block having count(distinct "set") > 1
union all
select 'The solvers of ' || block_name(block) || ' have different numbers of seeds,'
    || ' which favours the best gap of those with more.'
from cells group by block having count(distinct runs) > 1
union all
select 'The solvers of ' || block_name(block) || ' ran under different limits: ' || listed(budget) || '.'
from cells where budget <> 'none' group by block having count(distinct budget) > 1
union all
select 'The runs of ' || listed(contender) || ' end when they reach the best-known cost, so their effort is not equal.'
from cells where ends_at_best_known(budget) having count(*) > 0
union all
select counted(sum(runs - solved), 'run') || ' of ' || listed(contender) || ' gave no feasible solution'
    || ' in time. Such a run scores a gap of 100%, or the worst on its instance; see the table "failures".'
from cells where solved < runs having count(*) > 0
order by 1;
