-- How many times sooner a solver's mean gap reaches another's final one than that other's did
-- optional: at_least, at_most
with lengths as (
    select block, contender, instance_id, avg(length) as length, max(known_share) as known_share,
        bool_or(is_baseline) as is_baseline
    from courses group by all
), weights as (
    select contender, instance_id, 1 / runs / count(*) over (partition by block, contender) as weight from cells
), changes as (
    -- What each improvement does to its solver's mean gap.
    select block, contender, share,
        weight * (gap - lag(gap, 1, 0) over (partition by run_id order by share, gap desc)) as change
    from improvements join weights using (contender, instance_id)
), curves as (
    select *, sum(change) over (partition by block, contender order by share) as gap from changes
), ends as (
    -- A solver is charged the time until its last improvement, not the limit that it was given.
    select block, contender as against, min(gap) as their_gap, max(share) filter (change < 0) as their_share
    from curves group by block, contender
), duels as (
    select a.block, a.contender, b.contender as against,
        geomean(b.length / a.length) as length_ratio,
        max(a.known_share) as known_share,
        max(b.known_share) as their_known_share
    from lengths a join lengths b using (instance_id)
    where a.contender <> b.contender and is_compared(a.is_baseline, b.is_baseline) group by all
), ratios as (
    select block, contender, against, their_gap,
        min(share) filter (share >= 0 and gap <= their_gap + 1e-7) as own_share,
        format('{:.3g}', length_ratio * their_share / nullif(own_share, 0))::double as ratio,
        -- A solver that got there before it first spoke may have done so at any earlier time.
        known_share = 0 or own_share > known_share + 1e-9 as dated,
        their_known_share = 0 or their_share > their_known_share + 1e-9 as theirs_dated
    from duels join ends using (block, against) join curves using (block, contender)
    group by block, contender, against, their_gap, their_share, length_ratio, known_share, their_known_share
)
select block, contender as solver, against, rounded(their_gap, 3) as their_final_gap,
    if(dated and theirs_dated, ratio, null) as times_faster,
    if(theirs_dated and not dated, ratio, null) as at_least,
    if(dated and not theirs_dated, ratio, null) as at_most
from ratios order by block, solver, against;
