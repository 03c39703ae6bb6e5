-- Advisory locks are counted, and the two kinds of key do not overlap.
SELECT pg_advisory_lock(1), pg_try_advisory_lock(1), pg_advisory_lock_shared(0, 1), pg_try_advisory_lock_shared(-1);
> pg_advisory_lock | pg_try_advisory_lock | pg_advisory_lock_shared | pg_try_advisory_lock_shared
>  | t |  | t
SELECT classid, objid, objsubid, mode FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid() ORDER BY 1, 2, 3;
> classid | objid | objsubid | mode
> 0 | 1 | 1 | ExclusiveLock
> 0 | 1 | 2 | ShareLock
> 4294967295 | 4294967295 | 1 | ShareLock
SELECT pg_advisory_unlock(1), pg_advisory_unlock(1), pg_advisory_unlock(1), pg_advisory_unlock_shared(1);
> WARNING 01000: you don't own a lock of type ExclusiveLock
> WARNING 01000: you don't own a lock of type ShareLock
> pg_advisory_unlock | pg_advisory_unlock | pg_advisory_unlock | pg_advisory_unlock_shared
> t | t | f | f
BEGIN;
SELECT pg_advisory_xact_lock(2), pg_advisory_unlock(2), pg_advisory_unlock_all();
> WARNING 01000: you don't own a lock of type ExclusiveLock
> pg_advisory_xact_lock | pg_advisory_unlock | pg_advisory_unlock_all
>  | f |
SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid();
> objid
> 2
COMMIT;
-- Transaction ids.
BEGIN;
SELECT txid_current_if_assigned(), pg_current_xact_id_if_assigned();
> txid_current_if_assigned | pg_current_xact_id_if_assigned
> NULL | NULL
SELECT txid_status(txid_current()), pg_xact_status(pg_current_xact_id());
> txid_status | pg_xact_status
> in progress | in progress
SELECT set_config('my.xid', txid_current()::text, false) IS NOT NULL;
> ?column?
> t
COMMIT;
SELECT txid_status(current_setting('my.xid')::bigint), age(current_setting('my.xid')::xid) > 0;
> txid_status | ?column?
> committed | t
SELECT pg_xact_status('0'), pg_xact_status('2'), age('2'::xid), mxid_age('0');
> pg_xact_status | pg_xact_status | age | mxid_age
> NULL | committed | 2147483647 | 2147483647
SELECT pg_xact_status('99999999999');
> ERROR 22023: transaction ID 99999999999 is in the future
CHECKPOINT;
SELECT timeline_id, split_part(next_xid, ':', 2)::bigint > current_setting('my.xid')::bigint FROM pg_control_checkpoint();
> timeline_id | ?column?
> 1 | t
-- Row locks.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT INTO t VALUES (1), (2);
> (2)
SELECT * FROM pgrowlocks('t');
> ERROR 42883: function pgrowlocks(unknown) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 15
CREATE SCHEMA tools;
CREATE EXTENSION pgrowlocks SCHEMA tools;
SELECT * FROM pgrowlocks('t');
> ERROR 42883: function pgrowlocks(unknown) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 15
SELECT * FROM tools.pgrowlocks('t_pkey');
> ERROR 42809: "t_pkey" is not a table
BEGIN;
SELECT id FROM t FOR KEY SHARE;
> id
> 1
> 2
SAVEPOINT s;
SELECT id FROM t WHERE id = 2 FOR UPDATE;
> id
> 2
SELECT locked_row, multi, modes FROM tools.pgrowlocks('t');
> locked_row | multi | modes
> (0,1) | f | {"For Key Share"}
> (0,2) | t | {"For Key Share","For Update"}
SELECT mode FROM t, pg_get_multixact_members(t.xmax) WHERE id = 2;
> mode
> keysh
> forupd
ROLLBACK;
-- A transaction keeps what it first saw of the sessions.
BEGIN;
SELECT state, backend_type, wait_event, query FROM pg_stat_activity WHERE pid = pg_backend_pid();
> state | backend_type | wait_event | query
> active | client backend | NULL | SELECT state, backend_type, wait_event, query FROM pg_stat_activity WHERE pid = pg_backend_pid();
SELECT left(query, 12) FROM pg_stat_activity WHERE pid = pg_backend_pid();
> left
> SELECT state
SELECT pg_stat_clear_snapshot();
> pg_stat_clear_snapshot
>
SELECT left(query, 12) FROM pg_stat_activity WHERE pid = pg_backend_pid();
> left
> SELECT left(
COMMIT;
-- Signals and sleep.
SELECT pg_blocking_pids(pg_backend_pid()), pg_safe_snapshot_blocking_pids(pg_backend_pid());
> pg_blocking_pids | pg_safe_snapshot_blocking_pids
> {} | {}
SELECT pg_cancel_backend(0), pg_terminate_backend(0, timeout => 5);
> WARNING 01000: PID 0 is not a PostgreSQL backend process
> WARNING 01000: PID 0 is not a PostgreSQL backend process
> pg_cancel_backend | pg_terminate_backend
> f | f
SELECT pg_terminate_backend(0, -1);
> ERROR 22003: "timeout" must not be negative
SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(60);
> ERROR 57014: canceling statement due to user request
SELECT pg_sleep(-1), pg_sleep('NaN'), pg_sleep_for('1 ms'), pg_sleep_until('2000-01-01');
> pg_sleep | pg_sleep | pg_sleep_for | pg_sleep_until
>  |  |  |
-- What an ordinary role may not see or do.
CREATE ROLE function_user;
SET ROLE function_user;
SELECT current_user, session_user;
> current_user | session_user
> function_user | postgres
SELECT usename, state, query, backend_type, client_port FROM pg_stat_activity WHERE pid = pg_backend_pid();
> usename | state | query | backend_type | client_port
> postgres | NULL | <insufficient privilege> | NULL | NULL
SELECT pg_cancel_backend(pg_backend_pid());
> ERROR 42501: permission denied to cancel query
> DETAIL: Only roles with the SUPERUSER attribute may cancel queries of roles with the SUPERUSER attribute.
SELECT pg_terminate_backend(pg_backend_pid());
> ERROR 42501: permission denied to terminate process
> DETAIL: Only roles with the SUPERUSER attribute may terminate processes of roles with the SUPERUSER attribute.
SELECT pg_reload_conf();
> ERROR 42501: permission denied for function pg_reload_conf
RESET ROLE;
DROP ROLE function_user;
-- Settings.
SELECT set_config('lock_timeout', '2000', true), current_setting('lock_timeout');
> set_config | current_setting
> 2s | 2s
SELECT current_setting('lock_timeout'), current_setting('no.such', true);
> current_setting | current_setting
> 0 | NULL
SELECT current_setting('nothing');
> ERROR 42704: unrecognized configuration parameter "nothing"
SELECT set_config(NULL, '1', false);
> ERROR 22004: SET requires parameter name
SELECT setting, unit, context, vartype, min_val, max_val, boot_val FROM pg_settings WHERE name = 'lock_timeout';
> setting | unit | context | vartype | min_val | max_val | boot_val
> 0 | ms | user | integer | 0 | 2147483647 | 0
SELECT setseed(2);
> ERROR 22023: setseed parameter 2 is out of allowed range [-1,1]
-- Names.
SELECT current_database(), current_schema, current_schemas(true), current_query(), version() LIKE 'PostgreSQL 18%';
> current_database | current_schema | current_schemas | current_query | ?column?
> test_system_functions | public | {pg_catalog,public} | SELECT current_database(), current_schema, current_schemas(true), current_query(), version() LIKE 'PostgreSQL 18%'; | t
SELECT to_regclass('t'), to_regclass('no.such'), to_regclass('1259'), to_regclass('a b'), to_regtype('int4'), to_regtype('nothing');
> to_regclass | to_regclass | to_regclass | to_regclass | to_regtype | to_regtype
> t | NULL | pg_class | NULL | integer | NULL
SELECT to_regrole('postgres'), to_regrole('a.b'), to_regnamespace('tools'), to_regnamespace('nothing');
> to_regrole | to_regrole | to_regnamespace | to_regnamespace
> postgres | NULL | tools | NULL
SELECT to_regclass('a.b.c.d');
> ERROR 42601: improper relation name (too many dotted names): a.b.c.d
-- Prepared statements.
PREPARE one (int) AS SELECT $1, 'x';
PREPARE two AS DELETE FROM t;
EXECUTE one (1);
> ?column? | ?column?
> 1 | x
EXECUTE two;
> (2)
SELECT name, statement, parameter_types, result_types, from_sql, generic_plans, custom_plans FROM pg_prepared_statements ORDER BY 1;
> name | statement | parameter_types | result_types | from_sql | generic_plans | custom_plans
> one | PREPARE one (int) AS SELECT $1, 'x'; | {integer} | {integer,text} | t | 0 | 1
> two | PREPARE two AS DELETE FROM t; | {} | NULL | t | 1 | 0
