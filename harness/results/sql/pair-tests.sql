-- Which of two contenders is ahead, by Wilcoxon's signed-rank test on their instance means.

create macro significance_level() as 0.05;

-- Each two contenders of a block. `solver` is the one that the test points to: the differences in
-- its favour have the larger sum of ranks. Its mean gap may be the higher one, after one bad failure.
create view pairs as
with both_ways as (
    select a.block, a.contender as solver, b.contender as against, count(*) as instances,
        avg(a.mean_gap) as gap, avg(b.mean_gap) as their_gap,
        list(round(a.mean_gap - b.mean_gap, 9)) as differences
    from cells a join cells b using (instance_id)
    where a.contender <> b.contender and is_compared(a.is_baseline, b.is_baseline)
    group by all
)
select *,
    len([d for d in differences if d < 0]) as wins,
    len([d for d in differences if d = 0]) as ties,
    len([d for d in differences if d > 0]) as losses
from both_ways
where (signed_rank_sum(differences), round(gap, 9), solver) < (0, round(their_gap, 9), against);

-- Winning all of n instances gives p = 2 / 2^n, and Holm's correction multiplies the smallest p by
-- the number of tests. On fewer than `needed` instances, no result at all is significant.
create view test_sizes as
select block, min(instances) as instances, count(*) as tests,
    floor(log2(2 * tests / significance_level()))::int + 1 as needed
from pairs group by block;

-- Holm's step-down correction, over all the pairs of a block.
create view pair_tests as
with tested as (
    select *, wilcoxon(differences) as p from pairs
), stepped as (
    select *, p * (count(*) over (partition by block) + 1 - row_number() over (partition by block order by p)) as step
    from tested
)
select * exclude (step), least(1, max(step) over (partition by block order by p)) as p_holm,
    p_holm < significance_level() as significant
from stepped;
