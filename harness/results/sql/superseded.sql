-- The stored rows of one table that do not count as its results. A task that was tried again counts
-- by its last attempt, and a run that two folders hold counts once.
create temp table superseded_{table} as
with repeated as (
    select task_id, run_id, finished, status, filename, file_row_number from stored_{table}
    where hash(task_id) in (select hash(task_id) from stored_{table} group by 1 having count(*) > 1)
), last_attempts as (
    from repeated qualify row_number() over (
        partition by task_id, parse_dirpath(filename) order by finished desc, filename, file_row_number
    ) = 1
)
select task_id, filename, file_row_number from repeated
except
select task_id, filename, file_row_number from last_attempts
qualify row_number() over (partition by run_id order by status = 'disturbed', finished, filename) = 1;
