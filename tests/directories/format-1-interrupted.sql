-- What made the directory beside this file: commands that a kill stopped between their transactions.
CREATE TABLE t (a int, b int, c int);
INSERT INTO t VALUES (1, 1, 1);
CREATE UNIQUE INDEX half_dropped ON t ((-a));
CREATE UNIQUE INDEX dead ON t (b);
BEGIN;
UPDATE t SET c = 2;
CREATE INDEX over_broken_chains ON t (c);
COMMIT;
CREATE VIEW framed AS SELECT sum(a) OVER (ROWS 1 PRECEDING) FROM t;
CREATE TABLE whole (a int) PARTITION BY LIST (a);
CREATE TABLE leaving PARTITION OF whole FOR VALUES IN (1);
BEGIN; LOCK t, whole IN ACCESS SHARE MODE; PREPARE TRANSACTION 'first';
SET lock_timeout = '100ms';
DROP INDEX CONCURRENTLY half_dropped;
ALTER TABLE whole DETACH PARTITION leaving CONCURRENTLY;
-- Another session now ran DROP INDEX CONCURRENTLY dead, and waited for 'first' and then for 'second'.
BEGIN; LOCK t IN ACCESS SHARE MODE; PREPARE TRANSACTION 'second';
COMMIT PREPARED 'first';
