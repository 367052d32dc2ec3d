-- SubLists: mean gap, and mean cost reduction over l = 1 in percent, against l
select model, trained_on, l, count(*) as instances, rounded(avg(gap), 3) as mean_gap, rounded(avg(reduction), 3) as mean_reduction
from sweep group by all order by model, trained_on, l;
