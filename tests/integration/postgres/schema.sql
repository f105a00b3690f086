-- Edge values of each type whose operators are inline.
create table int2s as select v::int2 from unnest('{0,1,-1,7,-300,32767,-32768,null}'::text[]) v;
create table int4s as select v::int4 from unnest('{0,1,-1,7,-70000,2147483647,-2147483648,null}'::text[]) v;
create table int8s as select v::int8 from unnest(
  '{0,1,-1,7,5000000000,9223372036854775807,-9223372036854775808,null}'::text[]) v;
create table float4s as select v::float4 from unnest('{0,-0,1.5,-3,3e38,1e-40,inf,-inf,nan,null}'::text[]) v;
create table float8s as select v::float8 from unnest('{0,-0,0.1,-3,1e308,1e-320,inf,-inf,nan,null}'::text[]) v;
create table numerics as select v::numeric from unnest('{0,0.00,1,-1,0.05,-0.0001,10000,9999.9999,1e16,
  123456789012.3456,-9999999999999999,12345678901234567890.5,1e-40,1e250,-1e-63,inf,nan,null}'::text[]) v;
create table dates as select v::date from unnest('{2000-01-01,1969-07-20,infinity,-infinity,null}'::text[]) v;
create table timestamps as select v::timestamp from dates;
create table bools as select v::bool from unnest('{t,f,null}'::text[]) v;
create table oids as select v::oid from unnest('{0,5,4000000000,null}'::text[]) v;
create table texts as select v from unnest(array['', 'a', 'a ', 'b', null, repeat('a', 300), repeat('ab', 9000)]) v;
create table bpchars as select v::char(300) from texts union all select 'a'::char(2);

-- Every alignment, with nulls, long and TOASTed values, a dropped column and one that old rows lack.
create table mixed (a int, b "char", c text, gone int8, d int2, e float8, f uuid, g numeric, h bool,
                    i interval, j text, k int8, l name, m int[]);
insert into mixed
select n, chr(65 + n % 26), case when n % 50 > 0 then repeat('x', n % 200) end, n, nullif(n % 9, 0),
       n / 8.0, md5(n::text)::uuid, round(n * 37 % 1000 / 7.0, n % 4), nullif(n % 3, 2)::bool,
       n * interval '1 hour',
       case when n % 500 = 0 then (select string_agg(md5(s::text), '') from generate_series(0, n) s) else n::text end,
       n * 1000000007::int8, 'n' || n % 5, array[n, n % 7]
from generate_series(1, 5000) n;
alter table mixed drop gone;
alter table mixed add late int default 42;
insert into mixed (a, late) select n, n from generate_series(5001, 5100) n;
analyze;

create domain small as int check (value < 6000) not null;

-- The results of an expression over each pair of rows, or its errors.
create function each_pair(formula text, lefts regclass, rights regclass) returns text
language plpgsql as $$
declare
  pair record;
  one text;
  results text := '';
begin
  for pair in execute format('select l.ctid l, r.ctid r from %s l, %s r order by 1, 2', lefts, rights) loop
    begin
      execute format('select (%s)::text from %s l, %s r where l.ctid = $1 and r.ctid = $2', formula, lefts, rights)
        into one using pair.l, pair.r;
    exception when data_exception then one := sqlerrm;
    end;
    results := results || ' ' || coalesce(left(one, 600), 'null');
  end loop;
  return results;
end $$;
