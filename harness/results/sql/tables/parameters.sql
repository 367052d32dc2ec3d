-- For each parameter that varies: the mean gap at each value, with everything else held equal
-- lowest: mean_gap per block, solver, limit, parameter
with lined as (
    -- Each key=value of the spec on a line of its own. A value may hold commas, and a path colons.
    select *, regexp_extract(solver, '^(.*?:)[\w-]+=', 1) as name,
        regexp_replace(substr(solver, length(name) + 1), ',([\w-]+=)', chr(10) || '\1', 'g') as lines
    from cells
), settings as (
    select *, unnest(regexp_extract_all(lines, '[^\n]+=[^\n]*')) as setting from lined
), varied as (
    select *, split_part(setting, '=', 1) as parameter,
        substr(setting, length(parameter) + 2) as value,
        name || array_to_string([if(line = setting, parameter || '=*', line) for line in split(lines, chr(10))], ',')
            || substr(label, length(solver) + 1) as family
    from settings qualify count(distinct value) over (partition by block, family, budget, parameter) > 1
)
select block, family as solver, budget as "limit", parameter, value,
    count(*) as instances,
    sum(failed) as failed,
    rounded(avg(varied.mean_gap), 3) as mean_gap,
    rounded(margin(varied.mean_gap), 3) as ci95,
    rounded(avg(seconds), 3) as seconds
from varied group by block, family, budget, parameter, value
order by block, family, budget, parameter, try_cast(value as double), value;
