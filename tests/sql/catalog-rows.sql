-- Locks on the rows of system catalogs, and the direct changes that migrations make to them.
create table t (id int primary key, code varchar(5), n int);
create index t_n on t (n);
insert into t select g, 'a', g from generate_series(1, 100) g;
> (100)
select relname from pg_class where oid = 't'::regclass for update;
> relname
> t
select attname from pg_attribute where attrelid = 't'::regclass and attnum > 0 order by attnum for key share;
> attname
> id
> code
> n
update pg_class set reltuples = 5000, relpages = 40 where oid = 't'::regclass returning old.relname, new.reltuples, relpages;
> relname | reltuples | relpages
> t | 5000 | 40
update pg_index set indisvalid = false where indexrelid = 't_n'::regclass;
> (1)
select indisvalid, indisready from pg_index where indexrelid = 't_n'::regclass;
> indisvalid | indisready
> f | t
update pg_index set indisready = false where indexrelid = 't_n'::regclass;
> (1)
delete from t where id < 50;
> (49)
vacuum t;
insert into t values (1, 'b', 1000);
> (1)
reindex index t_n;
select indisvalid, indisready from pg_index where indexrelid = 't_n'::regclass;
> indisvalid | indisready
> t | t
set enable_seqscan = off;
select id from t where n in (1, 99, 1000) order by 1;
> id
> 1
> 99
reset enable_seqscan;
update pg_attribute set atttypmod = 10 + 4 where attrelid = 't'::regclass and attname = 'code';
> (1)
insert into t values (2, 'ten chars.', 2);
> (1)
insert into t values (3, 'eleven char', 3);
> ERROR 22001: value too long for type character varying(10)
alter table t add constraint positive check (n > 0) not valid;
begin;
update pg_constraint set convalidated = true where conname = 'positive';
> (1)
select pg_get_constraintdef(oid) from pg_constraint where conname = 'positive';
> pg_get_constraintdef
> CHECK ((n > 0))
rollback;
select pg_get_constraintdef(oid) from pg_constraint where conname = 'positive';
> pg_get_constraintdef
> CHECK ((n > 0)) NOT VALID
begin;
set local role pg_monitor;
update pg_class set reltuples = 1 where relname = 't';
> ERROR 42501: permission denied for table pg_class
rollback;
