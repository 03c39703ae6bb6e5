-- A domain over an array of a domain checks both.
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN few AS positive[] CHECK (cardinality(VALUE) < 3);
CREATE TABLE t (one few, many few[]);
INSERT INTO t VALUES ('{1,2}', '{"{3}","{4,5}"}');
> (1)
INSERT INTO t (one) VALUES (ARRAY[1, 0]);
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check
INSERT INTO t (one) VALUES (ARRAY[1, 2, 3]);
> ERROR 23514: value for domain few violates check constraint "few_check"
> NAMES: public, few_check
UPDATE t SET one[1] = -1;
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check
UPDATE t SET one[1] = 7 RETURNING one, pg_typeof(one[1]), many[2], (many[2])[1], pg_typeof(many[2]), one || 1;
> one | pg_typeof | many | many | pg_typeof | ?column?
> {7,2} | positive | {4,5} | 4 | few | {7,2,1}

-- Rows whose fields have no equality can still be compared by their bytes.
CREATE TYPE doc AS (n numeric, body json);
SELECT a *= b, a *<> b FROM (VALUES (ROW(1, '{}')::doc, ROW(1, '{}')::doc), (ROW(1, '{}')::doc, ROW(1.0, '{}')::doc),
  (ROW(1, NULL)::doc, ROW(1, '{}')::doc), (ROW(1, NULL)::doc, ROW(1, NULL)::doc)) v (a, b);
> ?column? | ?column?
> t | f
> f | t
> f | t
> t | f
CREATE TYPE pair AS (n int, s text);
SELECT ROW(-1, 'a')::pair *> ROW(1, 'a')::pair, ROW(1, 'a')::pair *< ROW(1, 'ab')::pair, ROW(1, NULL)::pair *<= ROW(1, 'a')::pair;
> ?column? | ?column? | ?column?
> t | t | f
SELECT ROW(1, 'a')::pair *= ROW(1, '{}')::doc;
> ERROR 42804: cannot compare dissimilar column types integer and numeric at record column 1

-- The fields of a record show through subqueries and CTEs.
SELECT (r).*, ROW((r).*) FROM (SELECT ROW(1, 2.0) AS r) s;
> f1 | f2 | row
> 1 | 2.0 | (1,2.0)
WITH a (r) AS (SELECT jsonb_each('{"k": 1}')), b AS (SELECT * FROM a) SELECT (r).key, (r).value FROM b;
> key | value
> k | 1
CREATE FUNCTION halves(n int, OUT low int, OUT high int) LANGUAGE sql AS 'SELECT n / 2, n - n / 2';
SELECT (h).high, (h).* FROM (SELECT halves(5) AS h) s;
> high | low | high
> 3 | 2 | 3
