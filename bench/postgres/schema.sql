-- A small shop. The numbers come from a hash, so every run has the same rows.
create function pick(seed int, salt int, bound int) returns int language sql immutable
  return (hashint8(seed * 31::int8 + salt) & 2147483647) % bound;

create table customers as
select n id, 'Customer ' || n as name, (array['north', 'south', 'east', 'west'])[1 + n % 4] region
from generate_series(1, 10000) n;

create table sales as
select n id, 1 + pick(n, 1, 10000) customer, date '2020-01-01' + pick(n, 2, 1500) as day,
       (array['web', 'shop', 'phone'])[1 + pick(n, 3, 3)] channel, 1 + pick(n, 4, 20) units,
       (pick(n, 5, 100000) / 100.0)::numeric(10, 2) price, (pick(n, 6, 30) / 100.0)::numeric(3, 2) rebate,
       pick(n, 7, 9000) / 8::float8 weight, nullif(pick(n, 8, 6), 0) rating
from generate_series(1, 400000) n;

select format('create table readings as select %s from generate_series(1, 200000) n',
              string_agg(format('pick(n, %s, 1000) s%1$s', s), ', '))
from generate_series(1, 32) s \gexec

alter table customers add primary key (id);
alter table sales add primary key (id);
vacuum analyze;
