-- How often a function is called, and for which rows. That decides what is locked when it takes a lock.
CREATE SEQUENCE s;
CREATE TABLE t (id int PRIMARY KEY, v int);
INSERT INTO t SELECT g, g FROM generate_series(1,5) g;
> (5)
CREATE FUNCTION told_stable(x int) RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RAISE NOTICE 'stable %', x; RETURN x; END$$;
CREATE FUNCTION told(x int) RETURNS int LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE 'told %', x; RETURN x; END$$;
SELECT 1 FROM told_stable(1);
> NOTICE 00000: stable 1
> CONTEXT: PL/pgSQL function told_stable(integer) line 1 at RAISE
> ?column?
> 1
SELECT count(*) FROM t, told_stable(2);
> NOTICE 00000: stable 2
> CONTEXT: PL/pgSQL function told_stable(integer) line 1 at RAISE
> count
> 5
SELECT count(*) FROM t, told(3);
> NOTICE 00000: told 3
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> count
> 5
SELECT count(*) FROM t, LATERAL told(id) WHERE id < 3;
> NOTICE 00000: told 1
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> count
> 2
SELECT count(*) FROM t LEFT JOIN told(4) x ON TRUE;
> NOTICE 00000: told 4
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> count
> 5
SELECT EXISTS (SELECT told(5));
> exists
> t
SELECT EXISTS (SELECT FROM told(6));
> NOTICE 00000: told 6
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> exists
> t
SELECT count(*) FROM (SELECT told(id) FROM t WHERE id < 3) x;
> NOTICE 00000: told 1
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> count
> 2
SELECT count(*) FROM (SELECT told_stable(id) FROM t WHERE id < 3 OFFSET 0) x;
> count
> 2
SELECT count(*) FROM (SELECT DISTINCT id, told_stable(id) FROM t WHERE id < 3) x;
> NOTICE 00000: stable 1
> CONTEXT: PL/pgSQL function told_stable(integer) line 1 at RAISE
> NOTICE 00000: stable 2
> CONTEXT: PL/pgSQL function told_stable(integer) line 1 at RAISE
> count
> 2
WITH w AS (SELECT told(7)) SELECT 1;
> ?column?
> 1
WITH w AS (SELECT told(8)) SELECT 1 FROM w LIMIT 0;
> ?column?
WITH w AS MATERIALIZED (SELECT told(id) FROM t) SELECT * FROM w LIMIT 1;
> NOTICE 00000: told 1
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> told
> 1
SELECT told(id) FROM t ORDER BY v DESC LIMIT 2;
> NOTICE 00000: told 5
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 4
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> told
> 5
> 4
SELECT told(id) FROM t ORDER BY id DESC LIMIT 1 OFFSET 1;
> NOTICE 00000: told 5
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 4
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> told
> 4
SELECT id FROM t WHERE told(id) > 0 AND id = 2;
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> id
> 2
SELECT id FROM t WHERE told(id) > 0 AND v = 2;
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> id
> 2
SELECT CASE WHEN id = 1 THEN told(id) END FROM t WHERE id < 3;
> NOTICE 00000: told 1
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> case
> 1
> NULL
SELECT coalesce(told(1), told(2)), nullif(told(3), told(4)), told(5) BETWEEN 1 AND 9, told(6) IN (1, 6);
> NOTICE 00000: told 1
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 3
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 4
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 5
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 5
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 6
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> coalesce | nullif | ?column? | ?column?
> 1 | 3 | t | t
SELECT (SELECT told(9)) FROM t WHERE id < 3;
> NOTICE 00000: told 9
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> told
> 9
> 9
SELECT (SELECT told(9)) FROM t WHERE id < 0;
> told
SELECT id FROM t WHERE id = told(2);
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> id
> 2
SELECT told(1) UNION ALL SELECT told(2) LIMIT 1;
> NOTICE 00000: told 1
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> told
> 1
SELECT max(told(id)) FROM t WHERE id < 3;
> NOTICE 00000: told 1
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> max
> 2
SELECT told(id) FROM t WHERE id < 3 GROUP BY 1 ORDER BY 1;
> NOTICE 00000: told 1
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> told
> 1
> 2
UPDATE t SET v = told(11) WHERE id = 99;
UPDATE t SET (id, v) = (SELECT told(1), told(12)) WHERE id = 1;
> NOTICE 00000: told 1
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 12
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> (1)
INSERT INTO t VALUES (1, told(13)) ON CONFLICT (id) DO UPDATE SET v = told(14) WHERE told(15) < 0;
> NOTICE 00000: told 13
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 15
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
DELETE FROM t WHERE FALSE AND told(16) = 1;
SELECT told(NULL::int) IS NULL, abs(told(17)) + NULL;
> NOTICE 00000: told <NULL>
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> ?column? | ?column?
> t | NULL
SELECT (ROW(told(18), told(19))).f1;
> NOTICE 00000: told 18
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> f1
> 18
SELECT ARRAY[told(20)] IS NULL;
> NOTICE 00000: told 20
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> ?column?
> f
SELECT id FROM t WHERE id < 3 FOR UPDATE LIMIT told(1);
> NOTICE 00000: told 1
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> id
> 2
SELECT 1 WHERE told(21) = 21 OR told(22) = 22;
> NOTICE 00000: told 21
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> ?column?
> 1
SELECT count(*) FROM t a JOIN t b ON a.id = b.id AND told(a.id) > 0 WHERE a.id < 3;
> NOTICE 00000: told 1
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> count
> 2
SELECT pg_try_advisory_lock(id) FROM t ORDER BY v LIMIT 1;
> pg_try_advisory_lock
> t
SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid();
> count
> 1
SELECT pg_advisory_unlock_all();
> pg_advisory_unlock_all
>
SELECT id FROM t WHERE pg_try_advisory_lock(id) AND v > 2 LIMIT 1;
> id
> 3
SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid();
> objid
> 3
DO $$ BEGIN PERFORM FROM told_stable(30); PERFORM told_stable(31) FROM t WHERE id < 3; PERFORM 1 FROM t WHERE id = 1 FOR UPDATE; END $$;
> NOTICE 00000: stable 30
> CONTEXT: PL/pgSQL function told_stable(integer) line 1 at RAISE
> SQL statement "SELECT FROM told_stable(30)"
> PL/pgSQL function inline_code_block line 1 at PERFORM
> NOTICE 00000: stable 31
> CONTEXT: PL/pgSQL function told_stable(integer) line 1 at RAISE
> SQL statement "SELECT told_stable(31) FROM t WHERE id < 3"
> PL/pgSQL function inline_code_block line 1 at PERFORM
> NOTICE 00000: stable 31
> CONTEXT: PL/pgSQL function told_stable(integer) line 1 at RAISE
> SQL statement "SELECT told_stable(31) FROM t WHERE id < 3"
> PL/pgSQL function inline_code_block line 1 at PERFORM
CREATE VIEW w AS SELECT * FROM told_stable(32) x;
SELECT 1 FROM w;
> NOTICE 00000: stable 32
> CONTEXT: PL/pgSQL function told_stable(integer) line 1 at RAISE
> ?column?
> 1
SELECT pg_get_viewdef('w');
> pg_get_viewdef
>  SELECT x
>    FROM told_stable(32) x(x);
SELECT nextval('s'), currval('s') FROM t WHERE id < 3 ORDER BY id DESC;
> nextval | currval
> 1 | 1
> 2 | 2
SELECT * FROM (SELECT nextval('s') a) x WHERE a > 0 AND a < 100;
> a
> 3
SELECT * FROM (SELECT id, told(id) FROM t) x WHERE id = 2;
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> id | told
> 2 | 2
SELECT * FROM (SELECT id, v FROM t FOR UPDATE) x WHERE id = 2;
> id | v
> 2 | 2
SELECT count(*) FROM (SELECT 1/0) x;
> count
> 1
SELECT count(*) FROM (SELECT 1/(id-1) FROM t) x;
> count
> 5
SELECT count(*) FROM (SELECT id, 1/(id-1) FROM t GROUP BY id) x;
> count
> 5
SELECT count(*) FROM (SELECT 1/(id-1) FROM t LIMIT 3) x;
> count
> 3
SELECT count(*) FROM (SELECT 1/(id-1) FROM t UNION ALL SELECT 2) x;
> count
> 6

-- Which conditions come first, and which go into a subquery.
CREATE TABLE j (id bigint PRIMARY KEY, kind int, prio int);
INSERT INTO j SELECT g, g % 2, 10 - g FROM generate_series(1, 6) g;
> (6)
CREATE EXTENSION pgrowlocks;
CREATE VIEW held AS SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid() ORDER BY 1;
BEGIN;
SELECT id FROM j WHERE kind = 0 AND pg_try_advisory_xact_lock(id) LIMIT 1;
> id
> 2
TABLE held;
> objid
> 1
> 2
> 3
ROLLBACK;
BEGIN;
SELECT id FROM j WHERE kind < 1 AND pg_try_advisory_xact_lock(id) LIMIT 1;
> id
> 2
TABLE held;
> objid
> 2
> 3
ROLLBACK;
BEGIN;
SELECT id FROM j WHERE pg_try_advisory_xact_lock(prio) AND kind = 0 LIMIT 1;
> id
> 2
TABLE held;
> objid
> 3
> 8
ROLLBACK;
BEGIN;
SELECT id FROM (SELECT * FROM j ORDER BY prio) s WHERE pg_try_advisory_xact_lock(id) LIMIT 1;
> id
> 6
TABLE held;
> objid
> 1
> 2
> 3
> 4
> 5
> 6
ROLLBACK;
BEGIN;
SELECT id FROM (SELECT * FROM j ORDER BY prio OFFSET 0) s WHERE pg_try_advisory_xact_lock(id) LIMIT 1;
> id
> 6
TABLE held;
> objid
> 3
> 6
ROLLBACK;
BEGIN;
SELECT id FROM (SELECT id, pg_advisory_xact_lock(id) FROM j) s WHERE id > 4;
> id
> 5
> 6
TABLE held;
> objid
> 3
> 5
> 6
ROLLBACK;
BEGIN;
SELECT * FROM (SELECT * FROM j FOR UPDATE) s WHERE id = 5;
> id | kind | prio
> 5 | 1 | 5
SELECT count(*) FROM pgrowlocks('j');
> count
> 1
ROLLBACK;
BEGIN;
SELECT * FROM (SELECT * FROM j ORDER BY id LIMIT 5 FOR UPDATE) s WHERE id = 5;
> id | kind | prio
> 5 | 1 | 5
SELECT count(*) FROM pgrowlocks('j');
> count
> 5
ROLLBACK;
BEGIN;
WITH s AS (SELECT * FROM j FOR UPDATE) SELECT * FROM s WHERE id = 5;
> id | kind | prio
> 5 | 1 | 5
SELECT count(*) FROM pgrowlocks('j');
> count
> 6
ROLLBACK;
SELECT id FROM j WHERE told(id::int) > 0 AND id + prio + kind < 11;
> NOTICE 00000: told 2
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 4
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 6
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> id
> 2
> 4
> 6
SELECT * FROM (SELECT kind, sum(told(id::int)) FROM j GROUP BY kind) s WHERE kind = 1;
> NOTICE 00000: told 1
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 3
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> NOTICE 00000: told 5
> CONTEXT: PL/pgSQL function told(integer) line 1 at RAISE
> kind | sum
> 1 | 9
SELECT * FROM (SELECT kind, count(*) c FROM j GROUP BY kind) s WHERE c = 3 ORDER BY 1;
> kind | c
> 0 | 3
> 1 | 3
SELECT * FROM (SELECT DISTINCT ON (kind) kind, id FROM j ORDER BY kind, id) s WHERE id > 1;
> kind | id
> 0 | 2
SELECT * FROM (SELECT id, kind, rank() OVER (PARTITION BY kind ORDER BY id) FROM j) s WHERE kind = 1 AND id > 1;
> id | kind | rank
> 3 | 1 | 2
> 5 | 1 | 3
SELECT * FROM (SELECT count(*) c, 1 k FROM j) s WHERE k = 2;
> c | k
SELECT * FROM j LEFT JOIN (SELECT kind, count(*) FROM j GROUP BY kind) s USING (kind) WHERE s.kind IS NULL OR id = 1;
> kind | id | prio | count
> 1 | 1 | 9 | 3
SELECT * FROM j a LEFT JOIN (SELECT DISTINCT id FROM j) s ON s.id = a.id AND s.id > 4 ORDER BY 1;
> id | kind | prio | id
> 1 | 1 | 9 | NULL
> 2 | 0 | 8 | NULL
> 3 | 1 | 7 | NULL
> 4 | 0 | 6 | NULL
> 5 | 1 | 5 | 5
> 6 | 0 | 4 | 6
SELECT * FROM (SELECT id, generate_series(1, 2) g FROM j) s WHERE g = 2 AND id = 1;
> id | g
> 1 | 2
SELECT count(*) FROM (SELECT id FROM j UNION SELECT prio FROM j) s;
> count
> 9
SELECT count(*) FROM (SELECT kind FROM j INTERSECT ALL SELECT kind FROM j) s WHERE kind = 1;
> count
> 3
SELECT count(*) FROM (SELECT DISTINCT kind, id / 4 FROM j) s;
> count
> 4
WITH RECURSIVE r(a, b) AS (SELECT 1, 1 UNION ALL SELECT a + 1, b * 2 FROM r WHERE b < 9) SELECT count(*) FROM (SELECT a FROM r ORDER BY b) s WHERE a > 1;
> count
> 4
SELECT (SELECT count(*) FROM (SELECT * FROM j ORDER BY id) s WHERE s.prio > o.prio) FROM j o WHERE id < 4;
> count
> 0
> 1
> 2
SELECT EXISTS (SELECT 1/0 FROM j), EXISTS (SELECT max(id) FROM j WHERE FALSE), EXISTS (SELECT DISTINCT kind FROM j OFFSET 2);
> exists | exists | exists
> t | t | f
SELECT count(*) = count(DISTINCT k) FROM (SELECT floor(random() * 3) k FROM generate_series(1, 300) GROUP BY 1) s;
> ?column?
> t
EXPLAIN (COSTS OFF) SELECT * FROM (SELECT * FROM j FOR UPDATE) s WHERE id = 5;
> QUERY PLAN
> Subquery Scan on s
>   ->  LockRows
>         ->  Index Scan using j_pkey on j
>               Index Cond: (id = 5)
EXPLAIN (COSTS OFF) SELECT * FROM j WHERE kind = 1 AND prio > 3;
> QUERY PLAN
> Seq Scan on j
>   Filter: ((prio > 3) AND (kind = 1))
