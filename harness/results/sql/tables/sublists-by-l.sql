-- SubLists: mean gap, and mean cost reduction over l = 1 in percent, against l
-- note: Only instances and values of l that every model was swept over count. A failed construction reduces nothing.
select model, trained_on, l, count(*) as instances, round(avg(gap), 3) as mean_gap, round(avg(reduction), 3) as mean_reduction
from sweep group by all order by model, trained_on, l;
