-- A solver counts as trained on the instances that it was tuned on, under any name, and whether it
-- ran before or after. Only folders that hold a tuning pay for this join.
create temp table tuned_on as
with named as (
    select solver, null as version, fingerprints from all_tunings
    union all
    select v.solver, v.version, fingerprints
    from all_tunings join (select distinct solver, version, about ->> 'spec' as spec from all_versions) v using (spec)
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
