-- When the sets in a select list are made, and how far a function in SQL is run.
CREATE TABLE t (kind int, id int);
INSERT INTO t VALUES (2, 1), (1, 2), (1, 3), (2, 4);
> (4)
SELECT DISTINCT ON (kind) kind, id, unnest('{a,b}'::text[]) FROM t ORDER BY kind, id DESC;
> kind | id | unnest
> 1 | 3 | a
> 1 | 3 | b
> 2 | 4 | a
> 2 | 4 | b
SELECT DISTINCT ON (kind) kind, unnest('{a,b}'::text[]) FROM t WHERE id < 3;
> kind | unnest
> 1 | a
> 2 | a
SELECT DISTINCT ON (n) id, generate_series(1, 2) AS n FROM t ORDER BY n, id DESC;
> id | n
> 4 | 1
> 4 | 2
SELECT id, generate_series(1, 4 / (id - 1)) FROM t ORDER BY id DESC LIMIT 2;
> id | generate_series
> 4 | 1
> 3 | 1
SELECT kind, count(*), generate_series(1, kind) FROM t GROUP BY kind ORDER BY kind DESC;
> kind | count | generate_series
> 2 | 2 | 1
> 2 | 2 | 2
> 1 | 2 | 1
CREATE VIEW firsts AS SELECT DISTINCT ON (kind) kind, kind + 1 AS next FROM t;
SELECT * FROM firsts;
> kind | next
> 1 | 2
> 2 | 3
CREATE FUNCTION parts() RETURNS SETOF int LANGUAGE sql AS 'SELECT 12 / (3 - id) FROM t';
CREATE FUNCTION stable_parts() RETURNS TABLE (id int, part int) STABLE LANGUAGE sql AS 'SELECT id, 12 / (3 - id) FROM t';
SELECT parts() LIMIT 2;
> parts
> 6
> 12
SELECT parts() LIMIT 3;
> ERROR 22012: division by zero
> CONTEXT: SQL function "parts" statement 1
SELECT * FROM parts() LIMIT 1;
> ERROR 22012: division by zero
> CONTEXT: SQL function "parts" statement 1
SELECT stable_parts() LIMIT 2;
> stable_parts
> (1,6)
> (2,12)
SELECT * FROM stable_parts() LIMIT 2;
> id | part
> 1 | 6
> 2 | 12
-- Its settings hold only while it makes a row, and a change is not cut short.
CREATE FUNCTION names() RETURNS SETOF text LANGUAGE sql SET application_name = 'inside'
    AS $$ SELECT current_setting('application_name') FROM generate_series(1, 2) $$;
SET application_name = 'outside';
SELECT names(), current_setting('application_name');
> names | current_setting
> inside | outside
> inside | outside
CREATE FUNCTION add_three() RETURNS SETOF int LANGUAGE sql AS 'INSERT INTO t SELECT 9, generate_series(1, 3) RETURNING id';
SELECT add_three() LIMIT 1;
> add_three
> 1
SELECT count(*) FROM t WHERE kind = 9;
> count
> 3
CREATE FUNCTION taken() RETURNS SETOF int LANGUAGE sql AS 'SELECT id FROM t FOR UPDATE';
SELECT taken() LIMIT 2;
> taken
> 1
> 2
SELECT count(*) FROM t WHERE xmax::text <> '0';
> count
> 2
