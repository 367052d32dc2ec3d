-- For the sentences of the notes.
create macro counted(n, noun) as format('{:,} {}{}', n::bigint, noun, if(n = 1, '', 's'));
create macro listed(x) as string_agg(distinct x, ', ' order by x);
create macro block_name(number) as
    if((select max(block) from cells) > 1, 'block ' || number, 'this comparison');
