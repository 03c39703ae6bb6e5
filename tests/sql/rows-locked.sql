-- Which rows a locking clause reaches when it stands in a subquery or a view.
CREATE EXTENSION pgrowlocks;
CREATE TABLE j (id int PRIMARY KEY, kind int, prio int, done bool DEFAULT FALSE);
INSERT INTO j SELECT g, g % 2, 10 - g FROM generate_series(1, 8) g;
> (8)
CREATE TABLE k (id int PRIMARY KEY, j int REFERENCES j);
INSERT INTO k VALUES (1,1),(2,1),(3,2);
> (3)
CREATE VIEW l AS SELECT locked_row, modes FROM pgrowlocks('j') UNION ALL SELECT locked_row, modes FROM pgrowlocks('k');
CREATE VIEW jl AS SELECT * FROM j FOR UPDATE;
CREATE VIEW jo AS SELECT * FROM j ORDER BY prio;
CREATE VIEW jd AS SELECT DISTINCT kind FROM j;
BEGIN;
SELECT * FROM jl WHERE id = 2;
> id | kind | prio | done
> 2 | 0 | 8 | f
TABLE l;
> locked_row | modes
> (0,2) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT * FROM jo WHERE id = 2 FOR UPDATE;
> id | kind | prio | done
> 2 | 0 | 8 | f
TABLE l;
> locked_row | modes
> (0,2) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT * FROM jo LIMIT 2 FOR UPDATE;
> id | kind | prio | done
> 8 | 0 | 2 | f
> 7 | 1 | 3 | f
TABLE l;
> locked_row | modes
> (0,7) | {"For Update"}
> (0,8) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT * FROM (SELECT * FROM j FOR UPDATE) s ORDER BY prio LIMIT 1;
> id | kind | prio | done
> 8 | 0 | 2 | f
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
> (0,2) | {"For Update"}
> (0,3) | {"For Update"}
> (0,4) | {"For Update"}
> (0,5) | {"For Update"}
> (0,6) | {"For Update"}
> (0,7) | {"For Update"}
> (0,8) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT * FROM (SELECT * FROM j FOR UPDATE) s LIMIT 1;
> id | kind | prio | done
> 1 | 1 | 9 | f
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT * FROM j ORDER BY id LIMIT 1 OFFSET 2 FOR UPDATE;
> id | kind | prio | done
> 3 | 1 | 7 | f
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
> (0,2) | {"For Update"}
> (0,3) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT EXISTS (SELECT FROM j FOR UPDATE);
> exists
> t
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT id FROM j WHERE id IN (SELECT j FROM k FOR UPDATE);
> id
> 1
> 2
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
> (0,2) | {"For Update"}
> (0,3) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT id FROM k WHERE EXISTS (SELECT FROM j WHERE j.id = k.j FOR UPDATE);
> id
> 1
> 2
> 3
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
> (0,2) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT id FROM k WHERE j = (SELECT id FROM j WHERE id = k.j FOR SHARE);
> id
> 1
> 2
> 3
TABLE l;
> locked_row | modes
> (0,1) | {"For Share"}
> (0,2) | {"For Share"}
ROLLBACK;
BEGIN;
SELECT k.id FROM k JOIN (SELECT * FROM j FOR UPDATE) s ON s.id = k.j WHERE k.j = 2;
> id
> 3
TABLE l;
> locked_row | modes
> (0,2) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT k.id FROM k JOIN (SELECT * FROM j FOR UPDATE) s ON s.id = k.j WHERE s.id = 2;
> id
> 3
TABLE l;
> locked_row | modes
> (0,2) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT k.id FROM k LEFT JOIN (SELECT * FROM j FOR UPDATE) s ON s.id = k.j WHERE k.id = 3;
> id
> 3
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
> (0,2) | {"For Update"}
> (0,3) | {"For Update"}
> (0,4) | {"For Update"}
> (0,5) | {"For Update"}
> (0,6) | {"For Update"}
> (0,7) | {"For Update"}
> (0,8) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT k.id FROM k, LATERAL (SELECT * FROM j WHERE id = k.j FOR UPDATE) s WHERE k.id = 3;
> id
> 3
TABLE l;
> locked_row | modes
> (0,2) | {"For Update"}
ROLLBACK;
BEGIN;
UPDATE j SET done = TRUE WHERE id = (SELECT id FROM j WHERE NOT done ORDER BY prio LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id;
> id
> 8
TABLE l;
> locked_row | modes
> (0,9) | {"For Key Share"}
ROLLBACK;
BEGIN;
UPDATE j SET done = TRUE WHERE id IN (SELECT id FROM j WHERE NOT done ORDER BY prio LIMIT 2 FOR UPDATE SKIP LOCKED) RETURNING id;
> id
> 7
> 8
TABLE l;
> locked_row | modes
> (0,10) | {"For Key Share"}
> (0,11) | {"For Key Share"}
ROLLBACK;
BEGIN;
WITH c AS (SELECT id FROM j WHERE NOT done ORDER BY prio LIMIT 2 FOR UPDATE SKIP LOCKED) UPDATE j SET done = TRUE FROM c WHERE c.id = j.id RETURNING j.id;
> id
> 8
> 7
TABLE l;
> locked_row | modes
> (0,12) | {"For Key Share"}
> (0,13) | {"For Key Share"}
ROLLBACK;
BEGIN;
UPDATE j SET done = TRUE FROM (SELECT id FROM j FOR UPDATE) s WHERE s.id = j.id AND j.id = 3 RETURNING j.id;
> id
> 3
TABLE l;
> locked_row | modes
> (0,14) | {"For Key Share"}
ROLLBACK;
BEGIN;
UPDATE j SET done = TRUE FROM (SELECT id, prio FROM j WHERE id = 3 FOR UPDATE) old WHERE old.id = j.id RETURNING old.prio;
> prio
> 7
TABLE l;
> locked_row | modes
> (0,15) | {"For Key Share"}
ROLLBACK;
BEGIN;
DELETE FROM k USING (SELECT id FROM j FOR SHARE) s WHERE s.id = k.j AND k.j = 2;
> (1)
TABLE l;
> locked_row | modes
> (0,2) | {"For Share"}
ROLLBACK;
BEGIN;
SELECT count(*) FROM (SELECT 1 FROM j WHERE kind = 1 FOR UPDATE) s;
> count
> 4
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
> (0,3) | {"For Update"}
> (0,5) | {"For Update"}
> (0,7) | {"For Update"}
ROLLBACK;
BEGIN;
WITH c AS (SELECT id FROM j FOR UPDATE) SELECT 1;
> ?column?
> 1
TABLE l;
> locked_row | modes
ROLLBACK;
BEGIN;
WITH c AS (SELECT id FROM j FOR UPDATE) SELECT * FROM c LIMIT 2;
> id
> 1
> 2
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
> (0,2) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT * FROM j JOIN k ON k.j = j.id FOR UPDATE OF k;
> id | kind | prio | done | id | j
> 1 | 1 | 9 | f | 1 | 1
> 1 | 1 | 9 | f | 2 | 1
> 2 | 0 | 8 | f | 3 | 2
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
> (0,2) | {"For Update"}
> (0,3) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT * FROM j WHERE FALSE AND id IN (SELECT j FROM k FOR UPDATE);
> id | kind | prio | done
TABLE l;
> locked_row | modes
ROLLBACK;
BEGIN;
SELECT CASE WHEN id = 99 THEN (SELECT id FROM k LIMIT 1 FOR UPDATE) END FROM j WHERE id = 1;
> case
> NULL
TABLE l;
> locked_row | modes
ROLLBACK;
BEGIN;
SELECT max(id) FROM (SELECT id FROM j FOR UPDATE) s;
> max
> 8
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
> (0,2) | {"For Update"}
> (0,3) | {"For Update"}
> (0,4) | {"For Update"}
> (0,5) | {"For Update"}
> (0,6) | {"For Update"}
> (0,7) | {"For Update"}
> (0,8) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT (SELECT id FROM k ORDER BY id LIMIT 1 FOR UPDATE) FROM j LIMIT 0;
> id
TABLE l;
> locked_row | modes
ROLLBACK;
BEGIN;
DECLARE c CURSOR FOR SELECT * FROM j FOR UPDATE;
FETCH 2 c;
> id | kind | prio | done
> 1 | 1 | 9 | f
> 2 | 0 | 8 | f
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
> (0,2) | {"For Update"}
ROLLBACK;
BEGIN;
INSERT INTO k SELECT id + 10, id FROM j WHERE id > 6 FOR UPDATE;
> (2)
TABLE l;
> locked_row | modes
> (0,7) | {"For Update"}
> (0,8) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT * FROM (SELECT * FROM j FOR UPDATE) s WHERE id = 1 OR id = 2;
> id | kind | prio | done
> 1 | 1 | 9 | f
> 2 | 0 | 8 | f
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
> (0,2) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT * FROM (SELECT * FROM j FOR UPDATE) s WHERE id = (SELECT 2);
> id | kind | prio | done
> 2 | 0 | 8 | f
TABLE l;
> locked_row | modes
> (0,2) | {"For Update"}
ROLLBACK;
BEGIN;
SELECT * FROM (SELECT * FROM j FOR UPDATE) s WHERE id = ANY (ARRAY(SELECT j FROM k));
> id | kind | prio | done
> 1 | 1 | 9 | f
> 2 | 0 | 8 | f
TABLE l;
> locked_row | modes
> (0,1) | {"For Update"}
> (0,2) | {"For Update"}
ROLLBACK;
PREPARE p(int) AS SELECT * FROM (SELECT * FROM j FOR UPDATE) s WHERE id = $1;
BEGIN;
EXECUTE p(3);
> id | kind | prio | done
> 3 | 1 | 7 | f
TABLE l;
> locked_row | modes
> (0,3) | {"For Update"}
ROLLBACK;
