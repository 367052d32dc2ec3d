-- What a reader must know to read any table of these results correctly.
select 'Gaps are in percent. No best-known cost exists for ' || count(distinct instance_id)
    || ' instance(s): their gaps are to the best solution found in these results.'
from cells where best_known is null having count(*) > 0
union all
select 'Blocks are groups of instances that differ in who ran on them, how often, in what gaps refer'
    || ' to, or in whether a model was trained on them. Compare only within a block.'
from cells having count(distinct block) > 1
union all
select 'Block ' || block || ' holds ' || count(distinct instance_id) || ' instance(s) that '
    || string_agg(distinct contender, ', ' order by contender) || ' was trained on.'
from cells where trained_on group by block
union all
select 'Block ' || block || ' averages over several sets: ' || string_agg(distinct "set", ', ' order by "set") || '.'
from cells group by block having count(distinct "set") > 1
union all
select 'The solvers of block ' || block || ' have different numbers of seeds, which favours the best gap of those with more.'
from cells group by block having count(distinct runs) > 1
union all
select 'The solvers of block ' || block || ' ran under different limits: '
    || string_agg(distinct budget, ', ' order by budget) || '.'
from cells where budget <> 'none' group by block having count(distinct budget) > 1
union all
select sum(failed) || ' run(s) gave no feasible solution in time, and score a gap of 100% or the worst'
    || ' on their instance; see the table `failures`.'
from cells having sum(failed) > 0
union all
select sum(not_ok - failed) || ' run(s) overran their limit, and score what they had reached by then.'
from cells having sum(not_ok - failed) > 0
union all
select 'A name with # is one of several versions of that solver''s code or model.'
from identities having count(distinct (solver, version)) > count(distinct solver)
union all
select count(*) || ' older version(s) of ' || string_agg(distinct solver, ', ' order by solver)
    || ' are hidden; --all-versions shows them.'
from known_versions where not shown having count(*) > 0
order by 1;
