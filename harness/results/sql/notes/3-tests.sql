-- for: pairs, pair_tests
select 'No result of ' || block_name(block) || ' can be significant: it has ' || counted(instances, 'instance')
    || ', and with ' || counted(tests, 'pair') || ' to test that takes at least ' || needed || '.'
from test_sizes where instances < needed
union all
select solver || ' comes before ' || against || ' because the test, which ranks the instances, points that'
    || ' way. Its mean gap is the higher one.'
from pairs where round(gap, 9) > round(their_gap, 9)
union all
select 'Only pairs with the baseline, ' || getvariable('baseline') || ', are tested and corrected for.'
where getvariable('baseline') is not null
order by 1;
