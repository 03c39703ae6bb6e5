-- An operand that several comparisons read is computed for each. The sequence counts the calls.
CREATE SEQUENCE calls;
CREATE FUNCTION two() RETURNS int LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('calls'); RETURN 2; END $$;
CREATE TABLE t (id int);
INSERT INTO t VALUES (1), (2), (3);
> (3)
SELECT (SELECT two()) BETWEEN 1 AND 3;
> ?column?
> t
SELECT currval('calls');
> currval
> 2
SELECT 2 BETWEEN SYMMETRIC (SELECT two() + 1) AND (SELECT two() - 1);
> ?column?
> t
SELECT currval('calls');
> currval
> 5
SELECT (SELECT two()) IN (id, id + 5) FROM t;
> ?column?
> f
> t
> f
SELECT currval('calls');
> currval
> 7
SELECT (SELECT two() + id FROM t u WHERE u.id = t.id) NOT BETWEEN 4 AND 4 FROM t;
> ?column?
> t
> f
> t
SELECT currval('calls');
> currval
> 12
SELECT two() + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 BETWEEN 1 AND 300;
> ?column?
> t
SELECT currval('calls');
> currval
> 14
SELECT (SELECT two() + max(t.id)) BETWEEN 1 AND 9 FROM t;
> ?column?
> t
SELECT currval('calls');
> currval
> 16
SELECT (WITH w AS (SELECT two() n) SELECT max(n) FROM w, generate_series(1, 2)) BETWEEN 1 AND 9;
> ?column?
> t
SELECT currval('calls');
> currval
> 18
