-- What each change of `vary` does to the mean gap, by a paired test against the unchanged solver
-- note: A positive difference means that the change does harm. Its 95% CI is that of the paired differences.
-- lowest: mean_gap per block, solver, limit
with marked as (
    -- What a label adds to the name: the CPU and, with --all-versions, the version.
    select *, substr(label, length(solver) + 1) as mark, regexp_replace(mark, '^ #\S+', '') as hardware
    from cells
), changes as (
    select solver, base, parameter, value from all_variations
    union
    select base, base, null, null from all_variations
), paired as (
    select b.block, b.label as base, b.budget, parameter, value, if(v.mark = b.mark, '', v.mark) as version,
        count(*) as instances,
        sum(v.failed) as failed,
        avg(v.mean_gap) as gap,
        avg(v.mean_gap - b.mean_gap) as difference,
        margin(v.mean_gap - b.mean_gap) as ci95,
        list(round(v.mean_gap - b.mean_gap, 9)) as differences
    from changes join marked v using (solver)
    join marked b on (b.solver, b.instance_id, b.budget, b.hardware) = (base, v.instance_id, v.budget, v.hardware)
    where parameter is not null or v.contender = b.contender
    group by all
), tested as (
    select *, wilcoxon(differences) as p,
        p * (count(*) over family + 1 - row_number() over (family order by p)) as step
    from paired where parameter is not null
    window family as (partition by block, base, budget)
), corrected as (
    select *, least(1, max(step) over (partition by block, base, budget order by p)) as p_holm from tested
    union all by name
    select * exclude (difference, ci95, differences) from paired where parameter is null
)
select block, base as solver, budget as "limit",
    coalesce(parameter || '=' || value || version, 'none') as change,
    instances, failed,
    rounded(gap, 3) as mean_gap,
    rounded(difference, 3) as difference,
    rounded(ci95, 3) as ci95,
    len([d for d in differences if d < 0]) as better,
    len([d for d in differences if d > 0]) as worse,
    format('{:.3g}', p_holm)::double as p_holm
from corrected
order by block, base, budget, parameter nulls first, try_cast(value as double), value, version;
