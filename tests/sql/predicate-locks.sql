CREATE TABLE t (id int PRIMARY KEY, v int);
CREATE TABLE empty (id int PRIMARY KEY);
CREATE TABLE child (t int REFERENCES t);
CREATE TEMPORARY TABLE scratch (id int);
INSERT INTO t SELECT n, n FROM generate_series(1, 12000) n;
> (12000)
CREATE VIEW held AS SELECT locktype, relation::regclass::text, page, tuple, granted, fastpath FROM pg_locks
  WHERE mode = 'SIReadLock' AND virtualtransaction = (SELECT virtualxid FROM pg_locks WHERE locktype = 'virtualxid' AND pid = pg_backend_pid())
  ORDER BY 2, 3, 4;
SET default_transaction_isolation = serializable;
SET enable_seqscan = off;

-- A row and its index page. A missing key locks the page alone, and an index with no page is locked whole.
BEGIN;
SHOW transaction_isolation;
> transaction_isolation
> serializable
SELECT v FROM t WHERE id = 1;
> v
> 1
SELECT v FROM t WHERE id = 99999;
> v
SELECT * FROM empty WHERE id = 1;
> id
SELECT * FROM scratch;
> id
TABLE held;
> locktype | relation | page | tuple | granted | fastpath
> relation | empty_pkey | NULL | NULL | t | f
> tuple | t | 0 | 1 | t | f
> page | t_pkey | 1 | NULL | t | f
> page | t_pkey | 34 | NULL | t | f
-- The third row of a page locks the page.
SELECT v FROM t WHERE id = 2;
> v
> 2
SELECT v FROM t WHERE ctid = '(1,1)';
> v
> 227
TABLE held;
> locktype | relation | page | tuple | granted | fastpath
> relation | empty_pkey | NULL | NULL | t | f
> tuple | t | 0 | 1 | t | f
> tuple | t | 0 | 2 | t | f
> tuple | t | 1 | 1 | t | f
> page | t_pkey | 1 | NULL | t | f
> page | t_pkey | 34 | NULL | t | f
SELECT v FROM t WHERE id = 3;
> v
> 3
TABLE held;
> locktype | relation | page | tuple | granted | fastpath
> relation | empty_pkey | NULL | NULL | t | f
> page | t | 0 | NULL | t | f
> tuple | t | 1 | 1 | t | f
> page | t_pkey | 1 | NULL | t | f
> page | t_pkey | 34 | NULL | t | f
ROLLBACK;

-- A scan locks the pages that it reaches, in either direction.
BEGIN;
SELECT v FROM t WHERE id >= 366 ORDER BY id LIMIT 1;
> v
> 366
SELECT v FROM t WHERE id <= 1099 ORDER BY id DESC LIMIT 2;
> v
> 1099
> 1098
TABLE held;
> locktype | relation | page | tuple | granted | fastpath
> tuple | t | 1 | 140 | t | f
> tuple | t | 4 | 194 | t | f
> tuple | t | 4 | 195 | t | f
> page | t_pkey | 1 | NULL | t | f
> page | t_pkey | 4 | NULL | t | f
> page | t_pkey | 5 | NULL | t | f
ROLLBACK;

-- Too many locks in one relation become one.
BEGIN;
SELECT sum(v) FROM t WHERE id BETWEEN 1 AND 6000;
> sum
> 18003000
SELECT locktype, relation, count(*) FROM held GROUP BY 1, 2 ORDER BY 1, 2;
> locktype | relation | count
> page | t | 27
> page | t_pkey | 17
SELECT sum(v) FROM t WHERE id BETWEEN 1 AND 12000;
> sum
> 72006000
TABLE held;
> locktype | relation | page | tuple | granted | fastpath
> relation | t | NULL | NULL | t | f
> relation | t_pkey | NULL | NULL | t | f
ROLLBACK;

-- A row that it changes needs no lock, unless a savepoint could undo that. Nor does a row of its own.
BEGIN;
UPDATE t SET v = 0 WHERE id = 1;
> (1)
SELECT v FROM t WHERE id = 1;
> v
> 0
SAVEPOINT s;
DELETE FROM t WHERE id = 2;
> (1)
TABLE held;
> locktype | relation | page | tuple | granted | fastpath
> relation | child | NULL | NULL | t | f
> tuple | t | 0 | 2 | t | f
> page | t_pkey | 1 | NULL | t | f
ROLLBACK;

-- A foreign key's check is a read. The search for a conflicting key is not.
BEGIN;
INSERT INTO t VALUES (5, 5) ON CONFLICT DO NOTHING;
TABLE held;
> locktype | relation | page | tuple | granted | fastpath
INSERT INTO child VALUES (400);
> (1)
SELECT count(*) FROM child;
> count
> 1
TABLE held;
> locktype | relation | page | tuple | granted | fastpath
> relation | child | NULL | NULL | t | f
> tuple | t | 1 | 174 | t | f
> page | t_pkey | 2 | NULL | t | f
ROLLBACK;

BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT v FROM t WHERE id = 1;
> v
> 1
TABLE held;
> locktype | relation | page | tuple | granted | fastpath
SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;
> ERROR 25001: SET TRANSACTION ISOLATION LEVEL must be called before any query
ROLLBACK;

-- The least or greatest value is read from the end of an index.
BEGIN;
SELECT max(id) + 1 FROM t HAVING max(id) > 0;
> ?column?
> 12001
SELECT min(id), min(id) FROM t WHERE id > 400;
> min | min
> 401 | 401
SELECT max(id) FROM empty;
> max
> NULL
SELECT locktype, relation, page FROM held WHERE relation NOT LIKE '%pkey';
> locktype | relation | page
> tuple | t | 1
> tuple | t | 53
ROLLBACK;
