-- A domain over an array of a domain checks both.
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN few AS positive[] CHECK (cardinality(VALUE) < 3);
CREATE TABLE t (one few, many few[]);
INSERT INTO t VALUES ('{1,2}', '{"{3}","{4,5}"}');
INSERT INTO t (one) VALUES (ARRAY[1, 0]);
INSERT INTO t (one) VALUES (ARRAY[1, 2, 3]);
UPDATE t SET one[1] = -1;
UPDATE t SET one[1] = 7 RETURNING one, pg_typeof(one[1]), many[2], (many[2])[1], pg_typeof(many[2]), one || 1;
DROP DOMAIN positive;

-- Rows whose fields have no equality can still be compared by their bytes.
CREATE TYPE doc AS (n numeric, body json);
SELECT a *= b, a *<> b FROM (VALUES (ROW(1, '{}')::doc, ROW(1, '{}')::doc), (ROW(1, '{}')::doc, ROW(1.0, '{}')::doc),
  (ROW(1, NULL)::doc, ROW(1, '{}')::doc), (ROW(1, NULL)::doc, ROW(1, NULL)::doc)) v (a, b);
CREATE TYPE pair AS (n int, s text);
SELECT ROW(-1, 'a')::pair *> ROW(1, 'a')::pair, ROW(1, 'a')::pair *< ROW(1, 'ab')::pair, ROW(1, NULL)::pair *<= ROW(1, 'a')::pair;
SELECT ROW(1, 'a')::pair *= ROW(1, '{}')::doc;
SELECT it FROM unnest(ARRAY[ROW(1, '{}')::doc]) it ORDER BY it;

-- The fields of a record show through subqueries and CTEs.
SELECT (r).*, ROW((r).*) FROM (SELECT ROW(1, 2.0) AS r) s;
WITH a (r) AS (SELECT jsonb_each('{"k": 1}')), b AS (SELECT * FROM a) SELECT (r).key, (r).value FROM b;
CREATE FUNCTION halves(n int, OUT low int, OUT high int) LANGUAGE sql AS 'SELECT n / 2, n - n / 2';
SELECT (h).high, (h).* FROM (SELECT halves(5) AS h) s;
