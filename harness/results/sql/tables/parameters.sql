-- For each parameter that varies: the mean gap at each value, with everything else held equal
-- lowest: mean_gap per block, solver, limit, parameter
with settings as (
    select *, unnest(regexp_extract_all(replace(regexp_replace(solver, ',([\w-]+=)', chr(10) || '\1', 'g'),
        regexp_extract(solver, '^(.*?:)[\w-]+=', 1), ''), '[^\n]+=[^\n]*')) as setting
    from cells
), varied as (
    select *, split_part(setting, '=', 1) as parameter, substr(setting, length(parameter) + 2) as value,
        replace(label, setting, parameter || '=*') as family
    from settings qualify count(distinct value) over (partition by block, family, budget, parameter) > 1
)
select block, family as solver, budget as "limit", parameter, value, count(*) as instances, sum(failed) as failed,
    round(avg(varied.mean_gap), 3) as mean_gap, round(margin(varied.mean_gap), 3) as ci95, round(avg(seconds), 3) as seconds
from varied group by block, family, budget, parameter, value
order by block, family, budget, parameter, try_cast(value as double), value;
