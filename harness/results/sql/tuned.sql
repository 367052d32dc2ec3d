-- A solver counts as trained on the instances that it was tuned on, under any name, and whether it
-- ran before or after. Only folders that hold a tuning pay for this join.

-- removed=12 is the same as removed=12.0.
create temp macro words_of(spec) as
    [coalesce(try_cast(word as double)::text, word) for word in regexp_split_to_array(spec, '[=,]')];

create temp table tuned_on as
with specs as (
    select distinct solver, version, about ->> 'spec' as spec from all_versions
), named as (
    select solver, null as version, fingerprints from all_tunings
    union all
    select s.solver, s.version, fingerprints
    from all_tunings t join specs s on words_of(s.spec) = words_of(t.spec)
)
select distinct solver, version, unnest(fingerprints) as fingerprint from named;

alter view all_runs rename to unmarked_runs;
create view all_runs as
select * replace (
    trained_on or exists (
        from tuned_on t
        where t.solver = r.solver and t.fingerprint = left(r.instance_id, 20) and coalesce(t.version = r.version, true)
    ) as trained_on
)
from unmarked_runs r;
