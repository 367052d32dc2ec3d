-- SubLists: the best l of each instance
select model, instance, trained_on, arg_min(l, (-reduction, l)) as best_l, rounded(min(gap), 3) as gap,
    rounded(max(reduction), 3) as reduction
from sweep group by model, instance, customers, trained_on order by model, customers, instance;
