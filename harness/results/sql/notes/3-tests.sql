-- for: pairs, pair_tests
select 'Block ' || block || ' has ' || counted(instances, 'instance') || ', too few for any result to be'
    || ' significant. With ' || counted(tests, 'pair') || ' to test, that takes at least ' || needed || '.'
from test_sizes where instances < needed
union all
select solver || ' comes before ' || against || ' because the test, which ranks the instances, points that'
    || ' way. Its mean gap is the higher one.'
from pairs where round(gap, 9) > round(their_gap, 9)
order by 1;
