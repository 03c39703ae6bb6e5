CREATE TABLE t (id int PRIMARY KEY, v text);
CREATE SEQUENCE s;
CREATE VIEW pending AS SELECT gid, owner, database FROM pg_prepared_xacts WHERE database = current_database() ORDER BY gid;
CREATE VIEW orphans AS SELECT locktype, relation::regclass::text, mode, granted, fastpath FROM pg_locks
  WHERE pid IS NULL AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND locktype <> 'object'
  ORDER BY 1, 2, 3;

-- Its rows, locks and tables wait for the second phase. Its settings do not.
BEGIN;
INSERT INTO t VALUES (1, 'one');
> (1)
SAVEPOINT a;
INSERT INTO t VALUES (2, 'two');
> (1)
SAVEPOINT b;
INSERT INTO t VALUES (3, 'three');
> (1)
ROLLBACK TO b;
CREATE TABLE made (n int);
SELECT pg_advisory_xact_lock(7), pg_advisory_lock(8);
> pg_advisory_xact_lock | pg_advisory_lock
>  |
SET lock_timeout = 1;
DECLARE c CURSOR FOR SELECT 1;
PREPARE TRANSACTION 'script one';
SHOW lock_timeout;
> lock_timeout
> 1ms
FETCH c;
> ERROR 34000: cursor "c" does not exist
TABLE pending;
> gid | owner | database
> script one | postgres | test_two_phase
SELECT locktype, relation, mode, fastpath FROM orphans WHERE relation = 't' OR relation IS NULL;
> locktype | relation | mode | fastpath
> advisory | NULL | ExclusiveLock | f
> relation | t | RowExclusiveLock | f
SELECT pg_xact_status(transaction::text::xid8), prepared <= now() FROM pg_prepared_xacts WHERE gid = 'script one';
> pg_xact_status | ?column?
> in progress | t
TABLE t;
> id | v
TABLE made;
> ERROR 42P01: relation "made" does not exist
> POSITION: 7
INSERT INTO t VALUES (1, 'again');
> ERROR 55P03: canceling statement due to lock timeout
> CONTEXT: while inserting index tuple (0,4) in relation "t_pkey"
SELECT pg_try_advisory_lock(7), pg_advisory_unlock(8);
> pg_try_advisory_lock | pg_advisory_unlock
> f | t
COMMIT PREPARED 'script one';
TABLE t;
> id | v
> 1 | one
> 2 | two
TABLE made;
> n
TABLE orphans;
> locktype | relation | mode | granted | fastpath

BEGIN;
DELETE FROM t;
> (2)
DROP TABLE made;
PREPARE TRANSACTION 'script two';
BEGIN;
PREPARE TRANSACTION 'script two';
> ERROR 42710: transaction identifier "script two" is already in use
TABLE made;
> ERROR 55P03: canceling statement due to lock timeout
> POSITION: 7
BEGIN;
ROLLBACK PREPARED 'script two';
> ERROR 25001: ROLLBACK PREPARED cannot run inside a transaction block
ROLLBACK;
SELECT 1; ROLLBACK PREPARED 'script two';
> ERROR 25001: ROLLBACK PREPARED cannot run inside a transaction block
SET ROLE pg_monitor;
ROLLBACK PREPARED 'script two';
> ERROR 42501: permission denied to finish prepared transaction
> HINT: Must be superuser or the user that prepared the transaction.
RESET ROLE;
ROLLBACK PREPARED 'script two';
ROLLBACK PREPARED 'script two';
> ERROR 42704: prepared transaction with identifier "script two" does not exist
SELECT count(*), (SELECT count(*) FROM made) FROM t;
> count | count
> 2 | 0

-- What others commit meanwhile to the same objects stays.
BEGIN;
GRANT SELECT ON t, s TO pg_monitor;
PREPARE TRANSACTION 'script grant';
COMMENT ON TABLE t IS 'noted';
SELECT nextval('s');
> nextval
> 1
COMMIT PREPARED 'script grant';
SELECT obj_description('t'::regclass), has_table_privilege('pg_monitor', 't', 'SELECT'), nextval('s');
> obj_description | has_table_privilege | nextval
> noted | t | 2

-- What cannot be prepared is rolled back.
PREPARE TRANSACTION 'script none';
> WARNING 25P01: there is no transaction in progress
BEGIN;
SELECT 1 / 0;
> ERROR 22012: division by zero
PREPARE TRANSACTION 'script failed';
INSERT INTO t VALUES (4, 'implicit'); PREPARE TRANSACTION 'script implicit';
> WARNING 25P01: there is no transaction in progress
> (1)
TABLE pending;
> gid | owner | database
> script implicit | postgres | test_two_phase
ROLLBACK PREPARED 'script implicit';
CREATE TEMPORARY TABLE scratch (n int);
BEGIN;
TABLE scratch;
> n
PREPARE TRANSACTION 'script temporary';
> ERROR 0A000: cannot PREPARE a transaction that has operated on temporary objects
BEGIN;
DROP TABLE scratch;
PREPARE TRANSACTION 'script temporary';
> ERROR 0A000: cannot PREPARE a transaction that has operated on temporary objects
BEGIN;
NOTIFY somebody;
PREPARE TRANSACTION 'script notify';
> ERROR 0A000: cannot PREPARE a transaction that has executed LISTEN, UNLISTEN, or NOTIFY
BEGIN;
DECLARE c CURSOR WITH HOLD FOR SELECT 1;
PREPARE TRANSACTION 'script hold';
> ERROR 0A000: cannot PREPARE a transaction that has created a cursor WITH HOLD
BEGIN;
SELECT pg_export_snapshot() IS NOT NULL;
> ?column?
> t
PREPARE TRANSACTION 'script export';
> ERROR 0A000: cannot PREPARE a transaction that has exported snapshots
BEGIN;
SELECT pg_advisory_lock(1), pg_advisory_xact_lock_shared(1);
> pg_advisory_lock | pg_advisory_xact_lock_shared
>  |
PREPARE TRANSACTION 'script locks';
> ERROR 0A000: cannot PREPARE while holding both session-level and transaction-level locks on the same object
BEGIN;
PREPARE TRANSACTION 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx';
> ERROR 22023: transaction identifier "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx" is too long
ALTER TABLE t ADD UNIQUE (v) DEFERRABLE INITIALLY DEFERRED;
BEGIN;
INSERT INTO t VALUES (5, 'one');
> (1)
PREPARE TRANSACTION 'script deferred';
> ERROR 23505: duplicate key value violates unique constraint "t_v_key"
> DETAIL: Key (v)=(one) already exists.
> NAMES: public, t, t_v_key
TABLE pending;
> gid | owner | database

-- Where a snapshot cannot be imported or exported.
SET TRANSACTION SNAPSHOT '00000003-0000001B-1';
> WARNING 25P01: SET TRANSACTION can only be used in transaction blocks
> ERROR 0A000: a snapshot-importing transaction must have isolation level SERIALIZABLE or REPEATABLE READ
BEGIN;
SET TRANSACTION SNAPSHOT '00000003-0000001B-1';
> ERROR 0A000: a snapshot-importing transaction must have isolation level SERIALIZABLE or REPEATABLE READ
ROLLBACK;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SET TRANSACTION SNAPSHOT 'nonsense';
> ERROR 22023: invalid snapshot identifier: "nonsense"
ROLLBACK;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SET TRANSACTION SNAPSHOT '00000FFF-0000001B-1';
> ERROR 42704: snapshot "00000FFF-0000001B-1" does not exist
ROLLBACK;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT 1;
> ?column?
> 1
SET TRANSACTION SNAPSHOT '00000FFF-0000001B-1';
> ERROR 25001: SET TRANSACTION SNAPSHOT must be called before any query
ROLLBACK;
BEGIN;
SAVEPOINT a;
SELECT pg_export_snapshot();
> ERROR 25001: cannot export a snapshot from a subtransaction
ROLLBACK;
