CREATE SEQUENCE s MAXVALUE 3;
SELECT lastval();
> ERROR 55000: lastval is not yet defined in this session
SELECT currval('s');
> ERROR 55000: currval of sequence "s" is not yet defined in this session
SELECT nextval('s'), nextval('s'), currval('s'), lastval();
> nextval | nextval | currval | lastval
> 1 | 2 | 2 | 2
SELECT nextval('s'), nextval('s');
> ERROR 2200H: nextval: reached maximum value of sequence "s" (3)
SELECT setval('s', 9);
> ERROR 22003: setval: value 9 is out of bounds for sequence "s" (1..3)
SELECT setval('s', 2, false), currval('s'), nextval('s');
> setval | currval | nextval
> 2 | 3 | 2
-- Limits, in both directions and at the ends of bigint.
CREATE SEQUENCE down INCREMENT -2 MINVALUE -4 CYCLE CACHE 5;
SELECT nextval('down') FROM generate_series(1, 5);
> nextval
> -1
> -3
> -1
> -3
> -1
CREATE SEQUENCE wide MINVALUE -9223372036854775808 INCREMENT 9223372036854775807 CACHE 9;
SELECT nextval('wide') FROM generate_series(1, 3);
> nextval
> -9223372036854775808
> -1
> 9223372036854775806
SELECT nextval('wide');
> ERROR 2200H: nextval: reached maximum value of sequence "wide" (9223372036854775807)
-- A session takes CACHE values at once, and loses them to ALTER SEQUENCE and DISCARD.
CREATE SEQUENCE cached CACHE 10;
SELECT nextval('cached'), nextval('cached');
> nextval | nextval
> 1 | 2
SELECT * FROM cached;
> last_value | log_cnt | is_called
> 10 | 32 | t
ALTER SEQUENCE cached INCREMENT 2;
SELECT * FROM cached;
> last_value | log_cnt | is_called
> 10 | 0 | t
SELECT nextval('cached');
> nextval
> 12
DISCARD SEQUENCES;
SELECT nextval('cached');
> nextval
> 32
-- Only a call that PostgreSQL logs takes an xid.
CREATE SEQUENCE plain;
SELECT nextval('plain'), txid_current_if_assigned() IS NOT NULL;
> nextval | ?column?
> 1 | t
SELECT nextval('plain'), txid_current_if_assigned() IS NOT NULL;
> nextval | ?column?
> 2 | f
SELECT setval('plain', 10), txid_current_if_assigned() IS NOT NULL;
> setval | ?column?
> 10 | t
CREATE UNLOGGED SEQUENCE unlogged;
SELECT nextval('unlogged'), txid_current_if_assigned() IS NOT NULL;
> nextval | ?column?
> 1 | f
-- Neither the value nor the lock goes with a savepoint.
BEGIN;
SAVEPOINT a;
SELECT nextval('plain');
> nextval
> 11
ROLLBACK TO a;
SELECT relation::regclass, mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation >= 16384;
> relation | mode
> plain | RowExclusiveLock
ROLLBACK;
SELECT nextval('plain');
> nextval
> 12
CREATE TEMP SEQUENCE own;
BEGIN READ ONLY;
SELECT nextval('own');
> nextval
> 1
SELECT nextval('plain');
> ERROR 25006: cannot execute nextval() in a read-only transaction
ROLLBACK;
CREATE TABLE t (a serial, b int GENERATED ALWAYS AS IDENTITY, c int);
SELECT pg_get_serial_sequence('t', 'a'), pg_get_serial_sequence('t', 'b'), pg_get_serial_sequence('t', 'c');
> pg_get_serial_sequence | pg_get_serial_sequence | pg_get_serial_sequence
> public.t_a_seq | public.t_b_seq | NULL
SELECT pg_get_serial_sequence('t', 'd');
> ERROR 42703: column "d" of relation "t" does not exist
SELECT nextval('t');
> ERROR 42809: cannot open relation "t"
> DETAIL: This operation is not supported for tables.
-- A serial column needs a privilege on its sequence, and an identity column does not.
CREATE ROLE sequence_user;
GRANT INSERT ON t TO sequence_user;
SET ROLE sequence_user;
INSERT INTO t (c) VALUES (1);
> ERROR 42501: permission denied for sequence t_a_seq
INSERT INTO t (a) VALUES (1);
> (1)
SELECT lastval();
> ERROR 42501: permission denied for sequence t_b_seq
RESET ROLE;
DROP TABLE t;
SELECT lastval();
> ERROR 55000: lastval is not yet defined in this session
DROP ROLE sequence_user;
