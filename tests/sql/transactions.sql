CREATE TABLE log (n int PRIMARY KEY);

-- Savepoints undo rows, tables and settings alike.
BEGIN;
INSERT INTO log VALUES (1);
> (1)
SAVEPOINT a;
INSERT INTO log VALUES (2);
> (1)
CREATE TABLE extra ();
SET lock_timeout = '2s';
SAVEPOINT b;
INSERT INTO log VALUES (1);
> ERROR 23505: duplicate key value violates unique constraint "log_pkey"
> DETAIL: Key (n)=(1) already exists.
> NAMES: public, log, log_pkey
SELECT 1;
> ERROR 25P02: current transaction is aborted, commands ignored until end of transaction block
RELEASE b;
> ERROR 25P02: current transaction is aborted, commands ignored until end of transaction block
ROLLBACK TO nowhere;
> ERROR 3B001: savepoint "nowhere" does not exist
ROLLBACK TO b;
SELECT count(*), count(DISTINCT xmin::text) FROM log;
> count | count
> 2 | 2
ROLLBACK TO a;
SHOW lock_timeout;
> lock_timeout
> 0
SELECT * FROM extra;
> ERROR 42P01: relation "extra" does not exist
> POSITION: 15
ROLLBACK TO a;
RELEASE a;
COMMIT;
SELECT * FROM log;
> n
> 1

-- A failed transaction cannot commit.
BEGIN;
INSERT INTO log VALUES (2);
> (1)
SELECT 1 / 0;
> ERROR 22012: division by zero
COMMIT;
SELECT * FROM log;
> n
> 1

-- The statements of one message are one transaction, up to any COMMIT among them.
INSERT INTO log VALUES (3); INSERT INTO log VALUES (3);
> ERROR 23505: duplicate key value violates unique constraint "log_pkey"
> DETAIL: Key (n)=(3) already exists.
> NAMES: public, log, log_pkey
INSERT INTO log VALUES (4); COMMIT; INSERT INTO log VALUES (4);
> WARNING 25P01: there is no transaction in progress
> ERROR 23505: duplicate key value violates unique constraint "log_pkey"
> DETAIL: Key (n)=(4) already exists.
> NAMES: public, log, log_pkey
LOCK log; SELECT * FROM log;
> n
> 1
> 4
SELECT 1; SAVEPOINT a;
> ERROR 25P01: SAVEPOINT can only be used in transaction blocks
SELECT 1; CREATE DATABASE never;
> ERROR 25001: CREATE DATABASE cannot run inside a transaction block

-- Outside a block.
COMMIT;
> WARNING 25P01: there is no transaction in progress
ROLLBACK AND CHAIN;
> ERROR 25P01: ROLLBACK AND CHAIN can only be used in transaction blocks
SAVEPOINT a;
> ERROR 25P01: SAVEPOINT can only be used in transaction blocks
LOCK log;
> ERROR 25P01: LOCK TABLE can only be used in transaction blocks
SET LOCAL lock_timeout = 1;
> WARNING 25P01: SET LOCAL can only be used in transaction blocks
SET TRANSACTION READ ONLY;
> WARNING 25P01: SET TRANSACTION can only be used in transaction blocks

-- Modes.
BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;
BEGIN;
> WARNING 25001: there is already a transaction in progress
SELECT * FROM log FOR SHARE;
> ERROR 25006: cannot execute SELECT FOR SHARE in a read-only transaction
COMMIT AND CHAIN;
SHOW transaction_isolation;
> transaction_isolation
> read committed
INSERT INTO log VALUES (5);
> (1)
ROLLBACK AND CHAIN;
CREATE TABLE extra ();
ROLLBACK;
BEGIN;
SELECT 1;
> ?column?
> 1
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
> ERROR 25001: SET TRANSACTION ISOLATION LEVEL must be called before any query
ROLLBACK;
SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY;
DELETE FROM log;
> ERROR 25006: cannot execute DELETE in a read-only transaction
RESET default_transaction_read_only;

-- SET LOCAL ends with the transaction, and SET with a rollback.
BEGIN;
SET statement_timeout = '1min';
SET LOCAL statement_timeout = 5000;
SHOW statement_timeout;
> statement_timeout
> 5s
COMMIT;
SHOW statement_timeout;
> statement_timeout
> 1min
SET statement_timeout = '10ms';
SELECT count(*) FROM generate_series(1, 1000000) a, generate_series(1, 1000000) b;
> ERROR 57014: canceling statement due to statement timeout
RESET ALL;

-- Prepared statements follow the schema, as long as their result keeps its shape.
PREPARE find (int) AS SELECT * FROM log WHERE n = $1 OR n::text = $2;
EXECUTE find(1, '4');
> n
> 1
> 4
EXECUTE find(1);
> ERROR 42601: wrong number of parameters for prepared statement "find"
> DETAIL: Expected 2 parameters but got 1.
EXECUTE find(true, '4');
> ERROR 42804: parameter $1 of type boolean cannot be coerced to the expected type integer
> HINT: You will need to rewrite or cast the expression.
> POSITION: 14
PREPARE find AS SELECT 1;
> ERROR 42P05: prepared statement "find" already exists
PREPARE vague AS SELECT $2::int;
> ERROR 42P18: could not determine data type of parameter $1
PREPARE add AS INSERT INTO log VALUES ($1) RETURNING n;
DROP TABLE log;
EXECUTE add(1);
> ERROR 42P01: relation "log" does not exist
> POSITION: 28
CREATE TABLE log (n int, extra int DEFAULT 8);
EXECUTE add(1);
> n
> 1
EXECUTE find(1, '4');
> ERROR 0A000: cached plan must not change result type
DEALLOCATE find;
EXECUTE find(1, '4');
> ERROR 26000: prepared statement "find" does not exist

-- Temporary tables.
CREATE TEMP TABLE log (t text);
CREATE TEMP TABLE scratch (n int PRIMARY KEY) ON COMMIT DELETE ROWS;
BEGIN;
CREATE TEMP TABLE brief (n int) ON COMMIT DROP;
INSERT INTO scratch VALUES (1);
> (1)
SELECT * FROM log, scratch;
> t | n
COMMIT;
SELECT * FROM scratch;
> n
SELECT * FROM brief;
> ERROR 42P01: relation "brief" does not exist
> POSITION: 15
DISCARD ALL;
SELECT * FROM log;
> n | extra
> 1 | 8
