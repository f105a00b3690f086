select l, r, o, each_pair(format('l.v %s r.v', o), l::regclass, r::regclass)
from (values ('int2s', 'int2s'), ('int4s', 'int4s'), ('int8s', 'int8s'), ('int2s', 'int8s'), ('int4s', 'int2s'),
             ('float4s', 'float4s'), ('float8s', 'float8s'), ('float4s', 'float8s'), ('numerics', 'numerics')) t (l, r),
     unnest('{+,-,*,/}'::text[]) o;
select each_pair('l.v % r.v', 'int4s', 'int4s'), each_pair('l.v # r.v', 'int2s', 'int2s');
select f, each_pair(f, 'int8s', 'bools') from unnest('{-l.v,l.v::int4,l.v::int2,l.v::float8,r.v::int4}'::text[]) f;
select format('select l.v = r.v, l.v <> r.v, l.v < r.v, l.v <= r.v, l.v > r.v, l.v >= r.v, '
              'l.v is distinct from r.v, l.v is not distinct from r.v from %s l, %s r', l, r)
from (values ('int2s', 'int8s'), ('int4s', 'int4s'), ('int8s', 'int4s'), ('float4s', 'float8s'), ('float8s', 'float8s'),
             ('numerics', 'numerics'), ('dates', 'dates'), ('timestamps', 'timestamps'), ('bools', 'bools'),
             ('oids', 'oids'), ('texts', 'texts'), ('bpchars', 'bpchars')) t (l, r) \gexec
select format('select min(v), max(v), count(v), count(*) from %s', t)
from unnest('{int2s,int4s,int8s,float4s,float8s,dates,timestamps,oids}'::text[]) t \gexec
-- The bytes too, which an index's deduplication compares.
select numeric_send(l.v * r.v), numeric_send(l.v - r.v), pg_column_size(l.v + r.v) from numerics l, numerics r;
select a.v and b.v and c.v, a.v or b.v or c.v, not a.v, a.v is true, a.v is not true, a.v is false, a.v is not false,
       a.v is unknown, coalesce(a.v, b.v), case when a.v then 1 when b.v then 2 end, nullif(a.v, b.v)
from bools a, bools b, bools c;
select v in (1, 7, -1), v not in (0, 7), v in (1, null), v < any ('{0,5}'), v > all ('{}') from int4s;
select v in ('a', 'b'), v not in ('', 'a ') from texts;
select v in (0, 0.05, 'nan') from numerics;

select md5(string_agg(concat_ws(',', a, b, c, d, e, f, g, h, i, j, k, l, m, late), '' order by a)) from mixed;
select count(*), sum(k) from mixed where d > 3 and length(j) < 4;
select d, h, count(*), count(c), sum(a), sum(d), avg(a), avg(d), sum(e), avg(e), sum(g * (1 - g)), min(c), max(k),
       bool_and(h), bool_or(h), bit_xor(a), count(distinct b), sum(a) filter (where h)
from mixed group by grouping sets ((d, h), (d), ()) order by 1, 2, 3;
set work_mem = '64kB';
select sum(n), sum(s) from (select count(*) n, sum(g) s from mixed, generate_series(1, 3) r group by a, r) spilled;
select count(*), sum(x.a - y.a) from mixed x join mixed y on x.k = y.k and x.l = y.l and x.d is not null;
reset work_mem;
select sum(r), sum(s) from (select rank() over (order by d) r, sum(a) over (partition by l order by a) s from mixed) w;
select sum(case d when 1 then a::small when 2 then m[2] else greatest(a, d) end), count(*) filter (where (d, a) < (4, 900)),
       sum(a::text::int), max((row(a, c)::record is null)::int), max(length(mixed::text))
from mixed;
select sum((select max(v) from int2s where v < a % 9) + (select count(*) from bools)) from mixed where a not in (select v from int4s where v > 0);
select (a * 2)::small from mixed offset 9999;
select sum(100 / (a - 4000)) from mixed;

prepare within (int, text) as select count(*) from mixed where a < $1 and l = $2;
set plan_cache_mode = force_generic_plan;
execute within (3000, 'n1');
execute within (null, 'n2');

begin;
declare rows scroll cursor with hold for select a + 1, g * g from mixed where a % 2 = 0;
move 2 in rows;
savepoint inner_work;
move 1500 in rows;
rollback to inner_work;
fetch 2 in rows;
fetch backward 1 in rows;
commit;
fetch last in rows;
close rows;

begin;
update mixed set d = d + 1, c = c || 'y' where a % 1000 < 2 returning a, d, length(c);
rollback;

-- A second fetch of a tuple must leave the columns of the first as they are.
create temp table toasted (body text, absent text, wanted int, last int);
alter table toasted alter body set storage external;
insert into toasted select repeat('x', n % 2 * 10000), null, n, n from generate_series(1, 200) n;
select count(absent), sum(last) from toasted where wanted > 0;

create temp table keyed (id int primary key, grouped int, dependent int);
insert into keyed select n, n, n from generate_series(1, 200) n;
create index on keyed (id, grouped);
set enable_hashagg = off;
set enable_sort = off;
select count(grouped), sum(dependent) from (
  select id, grouped, dependent from keyed group by id, rollup (grouped) having grouping(grouped) = 1) rolled;
reset enable_hashagg;
reset enable_sort;

set statement_timeout = '100ms';
select count(*) from mixed x, mixed y, mixed z where x.a + y.a > z.a;
reset statement_timeout;

set parallel_setup_cost = 0;
set parallel_tuple_cost = 0;
set min_parallel_table_scan_size = 0;
select l, count(*), sum(a), avg(a), sum(g), max(e) from mixed where a % 3 > 0 group by l order by l;
