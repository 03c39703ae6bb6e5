-- Counts of functions and tables. PostgreSQL shows them without delay only after pg_stat_force_next_flush().
CREATE FUNCTION inner_one() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE FUNCTION outer_one() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN inner_one() + inner_one(); END';
CREATE FUNCTION in_sql() RETURNS int LANGUAGE sql AS 'SELECT 1; SELECT 2';
SELECT outer_one(), pg_stat_force_next_flush();
> outer_one | pg_stat_force_next_flush
> 2 |
SELECT pg_stat_get_function_calls('outer_one'::regproc);
> pg_stat_get_function_calls
> NULL
SET track_functions = pl;
SELECT outer_one(), in_sql(), pg_stat_force_next_flush();
> outer_one | in_sql | pg_stat_force_next_flush
> 2 | 2 |
SELECT funcname, calls, total_time >= self_time AS includes FROM pg_stat_user_functions ORDER BY 1;
> funcname | calls | includes
> inner_one | 2 | t
> outer_one | 1 | t
SET track_functions = 'all';
BEGIN;
SELECT in_sql(), pg_stat_force_next_flush();
> in_sql | pg_stat_force_next_flush
> 2 |
SELECT pg_stat_get_xact_function_calls('in_sql'::regproc);
> pg_stat_get_xact_function_calls
> 1
ROLLBACK;
SELECT pg_stat_get_function_calls('in_sql'::regproc);
> pg_stat_get_function_calls
> 1
SELECT pg_stat_reset_single_function_counters('inner_one'::regproc);
> pg_stat_reset_single_function_counters
>
SELECT funcname, calls FROM pg_stat_user_functions ORDER BY 1;
> funcname | calls
> in_sql | 1
> inner_one | 0
> outer_one | 1

-- A transaction's changes are pending until it ends.
CREATE TABLE item (id int) WITH (autovacuum_enabled = off);
BEGIN;
INSERT INTO item SELECT generate_series(1, 10);
> (10)
UPDATE item SET id = 0 WHERE id < 3;
> (2)
DELETE FROM item WHERE id > 7;
> (3)
SELECT seq_scan, n_tup_ins, n_tup_upd, n_tup_del FROM pg_stat_xact_user_tables WHERE relname = 'item';
> seq_scan | n_tup_ins | n_tup_upd | n_tup_del
> 2 | 10 | 2 | 3
SELECT n_tup_ins, pg_stat_force_next_flush() FROM pg_stat_user_tables WHERE relname = 'item';
> n_tup_ins | pg_stat_force_next_flush
> 0 |
COMMIT;
SELECT n_tup_ins, n_tup_upd, n_tup_del, n_live_tup, n_dead_tup FROM pg_stat_user_tables WHERE relname = 'item';
> n_tup_ins | n_tup_upd | n_tup_del | n_live_tup | n_dead_tup
> 10 | 2 | 3 | 7 | 5

-- A truncation takes back the changes before it.
BEGIN;
INSERT INTO item VALUES (1), (2);
> (2)
TRUNCATE item;
INSERT INTO item VALUES (3) RETURNING pg_stat_force_next_flush();
> pg_stat_force_next_flush
>
COMMIT;
SELECT pg_stat_get_tuples_inserted('item'::regclass), pg_stat_get_live_tuples('item'::regclass);
> pg_stat_get_tuples_inserted | pg_stat_get_live_tuples
> 11 | 1
SET track_counts = off;
INSERT INTO item VALUES (4) RETURNING pg_stat_force_next_flush();
> pg_stat_force_next_flush
>
RESET track_counts;
SELECT pg_stat_get_tuples_inserted('item'::regclass), pg_stat_get_live_tuples('item'::regclass);
> pg_stat_get_tuples_inserted | pg_stat_get_live_tuples
> 11 | 1

-- What a transaction keeps of the counts that it has read.
BEGIN;
SET LOCAL stats_fetch_consistency = snapshot;
SELECT pg_stat_get_snapshot_timestamp() IS NULL AS before;
> before
> t
SELECT pg_stat_get_tuples_inserted('item'::regclass);
> pg_stat_get_tuples_inserted
> 11
SELECT pg_stat_get_snapshot_timestamp() IS NULL AS after;
> after
> f
SELECT pg_stat_reset_single_table_counters('item'::regclass);
> pg_stat_reset_single_table_counters
>
SELECT pg_stat_get_tuples_inserted('item'::regclass);
> pg_stat_get_tuples_inserted
> 11
SELECT pg_stat_clear_snapshot();
> pg_stat_clear_snapshot
>
SELECT pg_stat_get_tuples_inserted('item'::regclass);
> pg_stat_get_tuples_inserted
> 0
COMMIT;
SELECT pg_stat_get_tuples_inserted(0), pg_stat_get_function_calls(0);
> pg_stat_get_tuples_inserted | pg_stat_get_function_calls
> 0 | NULL
SELECT pg_stat_reset_shared('nothing');
> ERROR 22023: unrecognized reset target: "nothing"
> HINT: Target must be "archiver", "bgwriter", "checkpointer", "io", "recovery_prefetch", "slru", or "wal".
