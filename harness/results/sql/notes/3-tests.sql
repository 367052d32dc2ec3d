-- for: pairs, pair_tests
select 'No result of ' || block_name(block) || ' can be significant: it has ' || counted(instances, 'instance')
    || ', and with ' || counted(tests, 'pair') || ' to test that takes at least ' || needed || '.'
from test_sizes where instances < needed
union all
select 'Where the gap difference is positive, the solver has the higher mean gap. It comes first because'
    || ' the test, which ranks the instances, points its way.'
from pairs where round(gap, 9) > round(their_gap, 9) having count(*) > 0
union all
select 'Only pairs with the baseline, ' || getvariable('baseline') || ', are tested and corrected for.'
where getvariable('baseline') is not null
order by 1;
