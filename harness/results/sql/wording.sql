-- For the sentences of the notes, and the numbers of the tables.
create macro counted(n, noun) as format('{:,} {}{}', n::bigint, noun, if(n = 1, '', 's'));
create macro listed(x) as string_agg(distinct x, ', ' order by x);
create macro block_name(number) as
    if((select max(block) from cells) > 1, 'block ' || number, 'this comparison');

-- The user's choice of digits replaces a table's own.
create macro rounded(x, digits) as round(x, coalesce(getvariable('digits')::int, digits));

-- Costs get two decimals, and more where that leaves under six digits, as on the unit square.
create macro rounded_cost(cost, reference) as round(cost, coalesce(
    getvariable('cost_digits')::int,
    least(6, greatest(2, 5 - floor(log10(nullif(reference, 0)))::int))
));
