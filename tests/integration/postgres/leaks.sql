-- Thousands of compiled queries, half of which fail, must not make the server grow.
set jit = on;
set lathe.compile_after = 0;

create function pg_temp.resident_pages() returns int language sql
  return split_part(pg_read_file('/proc/self/statm'), ' ', 2)::int;

create procedure pg_temp.churn(rounds int) language plpgsql as $$
begin
  for round in 1..rounds loop
    begin
      perform sum(v / (round % 2)), max(v::text::int) from int2s where v > 0;
    exception when division_by_zero then
    end;
  end loop;
end $$;

call pg_temp.churn(300);
select pg_temp.resident_pages() as before \gset
call pg_temp.churn(3000);
select case when grown < 100 then 'level' else grown || ' more pages' end
from (select pg_temp.resident_pages() - :before as grown) sizes;
