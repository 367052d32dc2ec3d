-- Narrows the stored rows to those in `selected`. The views that build on them follow.
create temp table selected_attempts as from earlier_attempts semi join selected using (run_id);
create or replace view earlier_attempts as from selected_attempts;

alter view all_runs rename to whole_runs;
create view all_runs as from whole_runs semi join selected using (run_id);

alter view all_sublists rename to whole_sublists;
create view all_sublists as from whole_sublists semi join selected using (run_id);

delete from known_versions where (source, solver, version) not in (
    select ('runs', solver, version) from all_runs
    union all
    select ('sublists', model, version) from all_sublists
);
