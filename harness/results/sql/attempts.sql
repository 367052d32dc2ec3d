-- Failed attempts that a later attempt replaced. They still count against their solver, or else
-- retrying would make one that crashes now and then look sound.
--
-- Two kinds are not the solver's fault, and are left out: an attempt that was disturbed, and one
-- that was stopped by force and then given more time or memory.
create view earlier_attempts as
with attempts as (
    select *, parse_dirpath(filename) as folder
    from stored_runs semi join superseded_runs using (task_id)
    -- A crash while files are merged leaves one attempt in two files.
    qualify row_number() over (partition by task_id, folder, finished, status) = 1
), followed as (
    select *,
        last_value(run_id) over whole as last_run_id,
        lead(coalesce(timeout, 'inf')) over sound as next_timeout,
        lead(memory_limit) over sound as next_memory
    from attempts
    window sound as (partition by task_id, folder, status = 'disturbed' order by finished),
        whole as (partition by task_id, folder order by finished
            rows between unbounded preceding and unbounded following)
)
select last_run_id as run_id, instance_id, instance, solver, version, budget, seed, status, error,
    host, finished
from followed anti join all_runs using (task_id, finished)
where status not in ('ok', 'disturbed')
    and not coalesce(case stopped_by
        when 'timeout' then next_timeout > timeout
        when 'memory' then next_memory > memory_limit end, false)
-- A copy of a folder holds the same attempts.
qualify row_number() over (partition by task_id, finished) = 1;
