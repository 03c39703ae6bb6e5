-- Cursors: their directions, their lifetimes, and WHERE CURRENT OF.
CREATE TABLE t (a int PRIMARY KEY, b text);
INSERT INTO t SELECT g, 'x' || g FROM generate_series(1, 5) g;
> (5)
CREATE TABLE u (a int);
INSERT INTO u VALUES (1), (2);
> (2)
CREATE VIEW v AS SELECT * FROM t WHERE a > 1;
DECLARE c CURSOR FOR SELECT 1;
> ERROR 25P01: DECLARE CURSOR can only be used in transaction blocks
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT a FROM t ORDER BY b;
FETCH 0 c;
> a
FETCH PRIOR c;
> a
FETCH 2 c;
> a
> 1
> 2
FETCH 0 c;
> a
> 2
FETCH RELATIVE 2 c;
> a
> 4
FETCH RELATIVE -2 c;
> a
> 2
FETCH ABSOLUTE 2 c;
> a
> 2
FETCH ABSOLUTE 1 c;
> a
> 1
FETCH LAST c;
> a
> 5
FETCH c;
> a
FETCH 0 c;
> a
FETCH BACKWARD 2 c;
> a
> 5
> 4
FETCH ABSOLUTE -4 c;
> a
> 2
FETCH ABSOLUTE -9 c;
> a
FETCH c;
> a
> 1
FETCH ABSOLUTE 9 c;
> a
FETCH ABSOLUTE 5 c;
> a
> 5
FETCH -2 c;
> a
> 4
> 3
FETCH BACKWARD ALL c;
> a
> 2
> 1
MOVE 3 c;
> (3)
FETCH ALL c;
> a
> 4
> 5
MOVE ABSOLUTE 0 c;
FETCH BACKWARD -1 c;
> a
> 1
CLOSE c;
FETCH c;
> ERROR 34000: cursor "c" does not exist
ROLLBACK;

-- A cursor scrolls unasked if its plan can.
BEGIN;
DECLARE c1 CURSOR FOR SELECT * FROM t;
DECLARE c2 CURSOR FOR SELECT count(*) FROM t;
DECLARE c3 CURSOR FOR SELECT 1;
DECLARE c4 CURSOR FOR VALUES (1), (2);
DECLARE c5 CURSOR FOR SELECT * FROM generate_series(1, 3);
DECLARE c6 BINARY CURSOR FOR SELECT generate_series(1, 3);
DECLARE c7 CURSOR WITH HOLD FOR SELECT * FROM t ORDER BY b LIMIT 2;
DECLARE c8 CURSOR FOR SELECT * FROM t UNION ALL SELECT * FROM t;
DECLARE c9 CURSOR FOR SELECT * FROM t FOR UPDATE;
SELECT name, is_holdable, is_binary, is_scrollable FROM pg_cursors ORDER BY 1;
> name | is_holdable | is_binary | is_scrollable
> c1 | f | f | t
> c2 | f | f | f
> c3 | f | f | f
> c4 | f | f | t
> c5 | f | f | t
> c6 | f | t | f
> c7 | t | f | t
> c8 | f | f | t
> c9 | f | f | f
SAVEPOINT s;
FETCH c2;
> count
> 5
FETCH PRIOR c2;
> ERROR 55000: cursor can only scan forward
> HINT: Declare it with SCROLL option to enable backward scan.
ROLLBACK TO s;
FETCH c2;
> ERROR 55000: portal "c2" cannot be run
ROLLBACK TO s;
DROP TABLE t CASCADE;
> NOTICE 00000: drop cascades to view v
> ERROR 55006: cannot DROP TABLE "t" because it is being used by active queries in this session
ROLLBACK TO s;
TRUNCATE t;
> ERROR 55006: cannot TRUNCATE "t" because it is being used by active queries in this session
ROLLBACK TO s;
DECLARE c1 CURSOR FOR SELECT 1;
> ERROR 42P03: cursor "c1" already exists
ROLLBACK TO s;
DECLARE x SCROLL CURSOR FOR SELECT * FROM t FOR UPDATE;
> ERROR 0A000: DECLARE SCROLL CURSOR ... FOR UPDATE is not supported
> DETAIL: Scrollable cursors must be READ ONLY.
ROLLBACK TO s;
DECLARE x CURSOR WITH HOLD FOR SELECT * FROM t FOR SHARE;
> ERROR 0A000: DECLARE CURSOR WITH HOLD ... FOR SHARE is not supported
> DETAIL: Holdable cursors must be READ ONLY.
ROLLBACK TO s;
DECLARE x INSENSITIVE CURSOR FOR SELECT * FROM t FOR SHARE;
> ERROR 42P11: DECLARE INSENSITIVE CURSOR ... FOR SHARE is not valid
> DETAIL: Insensitive cursors must be READ ONLY.
ROLLBACK TO s;
DECLARE x CURSOR FOR WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d;
> ERROR 0A000: DECLARE CURSOR must not contain data-modifying statements in WITH
ROLLBACK TO s;

-- A savepoint takes its own cursors with it, and does not move the others back.
DECLARE x CURSOR FOR SELECT 1;
FETCH c1;
> a | b
> 1 | x1
ROLLBACK TO s;
FETCH c1;
> a | b
> 2 | x2
FETCH x;
> ERROR 34000: cursor "x" does not exist
ROLLBACK TO s;
DECLARE x CURSOR FOR SELECT 1;
RELEASE s;
SAVEPOINT s;
ROLLBACK TO s;
FETCH x;
> ?column?
> 1
FETCH c7;
> a | b
> 1 | x1
INSERT INTO t VALUES (0, 'a');
> (1)
FETCH ALL c1;
> a | b
> 3 | x3
> 4 | x4
> 5 | x5
COMMIT;
SELECT name FROM pg_cursors;
> name
> c7
DELETE FROM t WHERE a = 0;
> (1)
FETCH c7;
> a | b
> 2 | x2
BEGIN;
DECLARE h CURSOR WITH HOLD FOR SELECT 1;
ROLLBACK;
FETCH FIRST c7;
> a | b
> 1 | x1
FETCH h;
> ERROR 34000: cursor "h" does not exist
UPDATE t SET b = b WHERE CURRENT OF c7;
> ERROR 24000: cursor "c7" is held from a previous transaction
DECLARE h CURSOR WITH HOLD FOR SELECT 1 / (a - 3) FROM t;
> ERROR 22012: division by zero
DISCARD ALL;
SELECT name FROM pg_cursors;
> name

BEGIN;
DECLARE plain CURSOR FOR SELECT b FROM t WHERE b <> 'x1';
DECLARE sorted CURSOR FOR SELECT b FROM t ORDER BY b DESC;
DECLARE joined CURSOR FOR SELECT t.b FROM t JOIN u USING (a) ORDER BY a DESC FOR UPDATE OF t;
DECLARE viewed CURSOR FOR SELECT * FROM v;
SAVEPOINT s;
DELETE FROM t WHERE CURRENT OF plain;
> ERROR 24000: cursor "plain" is not positioned on a row
ROLLBACK TO s;
FETCH plain;
> b
> x2
UPDATE t SET b = b || '!' WHERE CURRENT OF plain RETURNING *;
> a | b
> 2 | x2!
UPDATE t SET b = b || '?' WHERE CURRENT OF plain RETURNING *;
> a | b
> 2 | x2!?
EXPLAIN (COSTS OFF) DELETE FROM t WHERE CURRENT OF plain;
> QUERY PLAN
> Delete on t
>   ->  Tid Scan on t
>         TID Cond: CURRENT OF plain
DELETE FROM t WHERE CURRENT OF plain RETURNING *;
> a | b
> 2 | x2!?
DELETE FROM t WHERE CURRENT OF plain RETURNING *;
> a | b
DELETE FROM u WHERE CURRENT OF plain;
> ERROR 24000: cursor "plain" is not a simply updatable scan of table "u"
ROLLBACK TO s;
FETCH sorted;
> b
> x5
DELETE FROM t WHERE CURRENT OF sorted;
> ERROR 24000: cursor "sorted" is not a simply updatable scan of table "t"
ROLLBACK TO s;
FETCH joined;
> b
> x2
DELETE FROM t WHERE CURRENT OF joined RETURNING *;
> a | b
> 2 | x2
DELETE FROM u WHERE CURRENT OF joined;
> ERROR 24000: cursor "joined" does not have a FOR UPDATE/SHARE reference to table "u"
ROLLBACK TO s;
FETCH 2 viewed;
> a | b
> 2 | x2
> 3 | x3
DELETE FROM t WHERE CURRENT OF viewed RETURNING *;
> a | b
> 3 | x3
DELETE FROM v WHERE CURRENT OF viewed;
> ERROR 0A000: WHERE CURRENT OF on a view is not implemented
ROLLBACK;

LISTEN a;
BEGIN;
LISTEN "B";
SAVEPOINT s;
UNLISTEN *;
ROLLBACK TO s;
SELECT pg_listening_channels();
> pg_listening_channels
> a
COMMIT;
SELECT pg_listening_channels();
> pg_listening_channels
> a
> B
UNLISTEN a;
SELECT pg_listening_channels();
> pg_listening_channels
> B
SELECT pg_notify('', 'a');
> ERROR 22023: channel name cannot be empty
SELECT pg_notify(repeat('a', 64), 'a');
> ERROR 22023: channel name too long
SELECT pg_notify('a', repeat('a', 8000));
> ERROR 22023: payload string too long
