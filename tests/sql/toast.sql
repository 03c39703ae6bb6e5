-- TOAST tables: which tables have one, how the catalogs show it, and when it is locked.
create table narrow (id int, code varchar(20), price numeric(10, 2));
create table wide (id int primary key, body text) with (fillfactor = 90, toast.autovacuum_enabled = false);
create table long_code (code varchar(600));
create table parted (body text) partition by list (body);
create materialized view kept as select body from wide;
select relname, reltoastrelid <> 0 from pg_class where relname in ('narrow', 'wide', 'long_code', 'parted', 'kept') order by 1;
> relname | ?column?
> kept | t
> long_code | t
> narrow | f
> parted | f
> wide | t
create view own_toast as select t.oid, 'table' as what from pg_class c join pg_class t on t.oid = c.reltoastrelid where c.relname = 'wide'
  union all select indexrelid, 'index' from pg_class c join pg_index on indrelid = c.reltoastrelid where c.relname = 'wide';
select what, relkind, relam, relnatts, relhasindex, relreplident, reltuples, relpages, reltype, reloptions,
       relnamespace::regnamespace, replace(oid::regclass::text, 'wide'::regclass::oid::text, 'N') as name,
       oid::regclass::text::regclass = oid as is_found, pg_table_is_visible(oid), pg_relation_size(oid)
from pg_class join own_toast using (oid) order by 1;
> what | relkind | relam | relnatts | relhasindex | relreplident | reltuples | relpages | reltype | reloptions | relnamespace | name | is_found | pg_table_is_visible | pg_relation_size
> index | i | 403 | 2 | f | n | 0 | 1 | 0 | NULL | pg_toast | pg_toast.pg_toast_N_index | t | f | 8192
> table | t | 2 | 3 | t | n | -1 | 0 | 0 | {autovacuum_enabled=false} | pg_toast | pg_toast.pg_toast_N | t | f | 0
select reloptions from pg_class where relname = 'wide';
> reloptions
> {fillfactor=90}
select count(*) from pg_class where relname = 'pg_toast_' || 'wide'::regclass::oid;
> count
> 1
select indisunique, indisprimary, indkey, indclass from pg_index join own_toast on indexrelid = oid;
> indisunique | indisprimary | indkey | indclass
> t | t | 1 2 | 1981 1978
alter table wide set (toast.fillfactor = 50);
> ERROR 22023: unrecognized parameter "fillfactor"
alter table wide reset (toast.autovacuum_enabled);
select reloptions from pg_class join own_toast using (oid);
> reloptions
> NULL
> NULL
create view toast_locks as select what, mode from pg_locks join own_toast on relation = oid where pid = pg_backend_pid() order by 1, 2;
create function noise() returns text return (select string_agg(md5(g::text), '') from generate_series(1, 300) g);
begin;
insert into wide values (1, 'short'), (2, repeat('x', 10000));
> (2)
table toast_locks;
> what | mode
insert into wide values (3, noise());
> (1)
table toast_locks;
> what | mode
> index | RowExclusiveLock
> table | RowExclusiveLock
commit;
begin;
update wide set id = 4 where id = 3;
> (1)
table toast_locks;
> what | mode
update wide set body = 'short' where id = 4;
> (1)
table toast_locks;
> what | mode
> index | RowExclusiveLock
> table | RowExclusiveLock
rollback;
begin;
delete from wide where id < 3;
> (2)
table toast_locks;
> what | mode
delete from wide;
> (1)
table toast_locks;
> what | mode
> index | RowExclusiveLock
> table | RowExclusiveLock
rollback;
begin;
alter table wide set (fillfactor = 80);
table toast_locks;
> what | mode
> table | ShareUpdateExclusiveLock
reindex table wide;
table toast_locks;
> what | mode
> index | AccessExclusiveLock
> table | ShareLock
> table | ShareUpdateExclusiveLock
rollback;
begin;
truncate wide;
table toast_locks;
> what | mode
> index | AccessExclusiveLock
> table | AccessExclusiveLock
> table | ShareLock
rollback;
reindex table long_code;
reindex table narrow;
> NOTICE 00000: table "narrow" has no indexes to reindex
reindex table concurrently long_code;
create table pg_toast.mine (id int);
> ERROR 42501: permission denied to create "pg_toast.mine"
> DETAIL: System catalog modifications are currently disallowed.
do $$ begin execute format('alter table %s rename to wide_toast', (select oid::regclass from own_toast where what = 'table'));
> ERROR 42601: unterminated dollar-quoted string at or near "$$ begin execute format('alter table %s rename to wide_toast', (select oid::regclass from own_toast where what = 'table'));"
> POSITION: 4
exception when insufficient_privilege then raise notice 'refused'; end $$;
> ERROR 42601: syntax error at or near "exception"
> POSITION: 1
set allow_system_table_mods = on;
do $$ begin execute format('alter table %s rename to wide_toast', (select oid::regclass from own_toast where what = 'table')); end $$;
reset allow_system_table_mods;
select relkind from pg_class where relname = 'wide_toast';
> relkind
> t
reindex table pg_toast.wide_toast;
reindex index pg_toast.wide_toast;
> ERROR 42809: "wide_toast" is not an index
vacuum pg_toast.wide_toast;
analyze pg_toast.wide_toast;
> WARNING 01000: skipping "wide_toast" --- cannot analyze non-tables or special system tables
drop table wide cascade;
> NOTICE 00000: drop cascades to materialized view kept
select to_regclass('pg_toast.wide_toast');
> to_regclass
> NULL
