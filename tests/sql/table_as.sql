CREATE TABLE t (id int PRIMARY KEY, v varchar(5));
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL);
> (3)

CREATE TABLE copy (n) AS SELECT id, v, 'x' AS literal FROM t WHERE id < 3;
> (2)
SELECT * FROM copy;
> n | v | literal
> 1 | a | x
> 2 | b | x
INSERT INTO copy VALUES (NULL, 'too long');
> ERROR 22001: value too long for type character varying(5)
CREATE TABLE copy AS SELECT 1 / 0;
> ERROR 42P07: relation "copy" already exists
CREATE TABLE IF NOT EXISTS copy AS SELECT 1 / 0;
> NOTICE 42P07: relation "copy" already exists, skipping
CREATE TABLE empty AS SELECT * FROM t WITH NO DATA;
SELECT * FROM empty;
> id | v
SELECT id INTO TEMP ids FROM t ORDER BY id DESC;
> (3)
SELECT * FROM ids;
> id
> 3
> 2
> 1
PREPARE above (int) AS SELECT * FROM t WHERE id > $1;
CREATE TABLE executed AS EXECUTE above (1);
> (2)
SELECT * FROM executed;
> id | v
> 2 | b
> 3 | NULL
PREPARE change AS DELETE FROM t RETURNING *;
CREATE TABLE bad AS EXECUTE change;
> ERROR 42809: prepared statement is not a SELECT
CREATE TABLE moved AS WITH gone AS (DELETE FROM copy RETURNING n) SELECT * FROM gone;
> (2)
SELECT count(*) FROM copy;
> count
> 0
CREATE TABLE bad (a, b) AS SELECT 1;
> ERROR 42601: too many column names were specified
CREATE TABLE bad AS SELECT 1 AS a, 2 AS a;
> ERROR 42701: column "a" specified more than once
CREATE TABLE bad AS SELECT 1 / (id - 3) FROM t;
> ERROR 22012: division by zero
SELECT * FROM bad;
> ERROR 42P01: relation "bad" does not exist
> POSITION: 15

-- A materialized view keeps its rows until it is refreshed.
CREATE MATERIALIZED VIEW m AS SELECT * FROM t WITH NO DATA;
SELECT * FROM m;
> ERROR 55000: materialized view "m" has not been populated
> HINT: Use the REFRESH MATERIALIZED VIEW command.
REFRESH MATERIALIZED VIEW CONCURRENTLY m;
> ERROR 0A000: CONCURRENTLY cannot be used when the materialized view is not populated
REFRESH MATERIALIZED VIEW m;
INSERT INTO t VALUES (4, 'd');
> (1)
SELECT * FROM m;
> id | v
> 1 | a
> 2 | b
> 3 | NULL
DELETE FROM m;
> ERROR 42809: cannot change materialized view "m"
BEGIN;
REFRESH MATERIALIZED VIEW m;
SELECT count(*) FROM m;
> count
> 4
ROLLBACK;
SELECT count(*) FROM m;
> count
> 3

-- CONCURRENTLY needs a unique index, and changes only the rows that differ or have a null key.
REFRESH MATERIALIZED VIEW CONCURRENTLY m;
> ERROR 55000: cannot refresh materialized view "public.m" concurrently
> HINT: Create a unique index with no WHERE clause on one or more columns of the materialized view.
CREATE UNIQUE INDEX m_id ON m (id);
REFRESH MATERIALIZED VIEW CONCURRENTLY m WITH NO DATA;
> ERROR 42601: CONCURRENTLY and WITH NO DATA options cannot be used together
UPDATE t SET v = 'B' WHERE id = 2;
> (1)
REFRESH MATERIALIZED VIEW CONCURRENTLY m;
SELECT ctid, * FROM m WHERE id IN (1, 3) ORDER BY id;
> ctid | id | v
> (0,1) | 1 | a
> (0,3) | 3 | NULL
SELECT * FROM m ORDER BY id;
> id | v
> 1 | a
> 2 | B
> 3 | NULL
> 4 | d
CREATE MATERIALIZED VIEW letters AS SELECT v, 0 AS zero FROM t;
> (4)
CREATE UNIQUE INDEX letters_v ON letters (v);
INSERT INTO t VALUES (5, NULL);
> (1)
REFRESH MATERIALIZED VIEW CONCURRENTLY letters;
SELECT * FROM letters ORDER BY v;
> v | zero
> B | 0
> a | 0
> d | 0
> NULL | 0
> NULL | 0
INSERT INTO t VALUES (6, 'a');
> (1)
REFRESH MATERIALIZED VIEW CONCURRENTLY letters;
> ERROR 21000: new data for materialized view "letters" contains duplicate rows without any null columns
> DETAIL: Row: (a,0)
REFRESH MATERIALIZED VIEW letters;
> ERROR 23505: could not create unique index "letters_v"
> DETAIL: Key (v)=(a) is duplicated.
> NAMES: public, letters, letters_v
REFRESH MATERIALIZED VIEW letters WITH NO DATA;
SELECT * FROM letters;
> ERROR 55000: materialized view "letters" has not been populated
> HINT: Use the REFRESH MATERIALIZED VIEW command.

REFRESH MATERIALIZED VIEW t;
> ERROR 0A000: "t" is not a materialized view
CREATE VIEW plain AS SELECT 1;
REFRESH MATERIALIZED VIEW plain;
> ERROR 42809: "plain" is not a table or materialized view
CREATE MATERIALIZED VIEW bad AS SELECT * FROM ids;
> ERROR 0A000: materialized views must not use temporary tables or views
CREATE UNLOGGED MATERIALIZED VIEW bad AS SELECT 1;
> ERROR 0A000: materialized views cannot be unlogged
CREATE MATERIALIZED VIEW bad AS WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone;
> ERROR 0A000: materialized views must not use data-modifying statements in WITH
DROP TABLE t;
> ERROR 2BP01: cannot drop table t because other objects depend on it
> DETAIL: materialized view m depends on table t
> materialized view letters depends on table t
> HINT: Use DROP ... CASCADE to drop the dependent objects too.

-- Its query runs as its owner.
CREATE MATERIALIZED VIEW who AS SELECT current_user::text AS name, current_setting('search_path') AS path, count(*) FROM t;
> (1)
SELECT * FROM who;
> name | path | count
> postgres | pg_catalog, pg_temp | 6
CREATE ROLE refresh_guest;
SET ROLE refresh_guest;
REFRESH MATERIALIZED VIEW who;
> ERROR 42501: permission denied for materialized view who
RESET ROLE;
GRANT MAINTAIN, SELECT ON who TO refresh_guest;
SET ROLE refresh_guest;
REFRESH MATERIALIZED VIEW who;
SELECT *, current_user FROM who;
> name | path | count | current_user
> postgres | pg_catalog, pg_temp | 6 | refresh_guest
RESET ROLE;
DROP MATERIALIZED VIEW who;
DROP ROLE refresh_guest;
CREATE VIEW filled AS SELECT 1 INTO elsewhere;
> ERROR 0A000: views must not contain SELECT INTO
COPY (SELECT 1 INTO elsewhere) TO STDOUT;
> ERROR 0A000: COPY (SELECT INTO) is not supported
