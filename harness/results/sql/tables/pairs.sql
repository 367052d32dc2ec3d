-- Wins, ties and losses on instance means; two-sided Wilcoxon signed-rank test with Holm's correction
select block, solver, against, instances, wins, ties, losses,
    rounded(gap - their_gap, 3) as gap_difference,
    format('{:.3g}', p)::double as p,
    format('{:.3g}', p_holm)::double as p_holm
from pair_tests order by block, round(gap, 9), round(their_gap, 9), solver, against;
