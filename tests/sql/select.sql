-- Two small tables, with nulls and with rows that have no partner.
CREATE TABLE dept (id int PRIMARY KEY, name text NOT NULL, budget numeric(8,2));
CREATE TABLE emp (id serial PRIMARY KEY, dept_id int, name varchar(20), pay int, hired date);
INSERT INTO dept VALUES (1, 'tools', 100.5), (2, 'toys', NULL), (3, 'empty', 7);
> (3)
INSERT INTO emp (dept_id, name, pay, hired) VALUES (1, 'ann', 30, '2020-01-01'), (1, 'bob', 20, '2021-06-30'), (2, 'cy', 20, NULL), (NULL, 'di', NULL, '2019-02-03'), (9, 'ed', 50, '2022-12-31');
> (5)

-- Joins.
SELECT e.name, d.name FROM emp e JOIN dept d ON d.id = e.dept_id ORDER BY 1;
> name | name
> ann | tools
> bob | tools
> cy | toys
SELECT e.name, d.name FROM emp e LEFT JOIN dept d ON d.id = e.dept_id AND d.budget > 0 ORDER BY 1;
> name | name
> ann | tools
> bob | tools
> cy | NULL
> di | NULL
> ed | NULL
SELECT e.name, d.name FROM emp e RIGHT JOIN dept d ON d.id = e.dept_id WHERE e.id IS NULL;
> name | name
> NULL | empty
SELECT e.name, d.name FROM emp e FULL JOIN dept d ON d.id = e.dept_id AND e.pay > 25 ORDER BY 1, 2;
> name | name
> ann | tools
> bob | NULL
> cy | NULL
> di | NULL
> ed | NULL
> NULL | empty
> NULL | toys
SELECT * FROM dept FULL JOIN (SELECT dept_id AS id, pay FROM emp) s USING (id) ORDER BY id, pay;
> id | name | budget | pay
> 1 | tools | 100.50 | 20
> 1 | tools | 100.50 | 30
> 2 | toys | NULL | 20
> 3 | empty | 7.00 | NULL
> 9 | NULL | NULL | 50
> NULL | NULL | NULL | NULL
SELECT * FROM dept NATURAL JOIN (VALUES (1, 'x'), (3, 'y')) v (id, tag) ORDER BY 1;
> id | name | budget | tag
> 1 | tools | 100.50 | x
> 3 | empty | 7.00 | y
SELECT j.* FROM (dept a JOIN dept b USING (id)) j (k) WHERE k = 2;
> k | name | budget | name | budget
> 2 | toys | NULL | toys | NULL
SELECT a.id, b.id FROM dept a, dept b WHERE a.id < b.id ORDER BY 1, 2;
> id | id
> 1 | 2
> 1 | 3
> 2 | 3
SELECT d.name, s.one, s.name FROM dept d LEFT JOIN (SELECT 1 AS one, * FROM emp WHERE pay > 25) s ON s.dept_id = d.id ORDER BY 1;
> name | one | name
> empty | NULL | NULL
> tools | 1 | ann
> toys | NULL | NULL
SELECT d.name, t.name FROM dept d LEFT JOIN LATERAL (SELECT name FROM emp WHERE dept_id = d.id ORDER BY pay DESC LIMIT 1) t ON true ORDER BY 1;
> name | name
> empty | NULL
> tools | ann
> toys | cy
SELECT d.id, n FROM dept d, generate_series(1, d.id) n WHERE d.id < 3 ORDER BY 1, 2;
> id | n
> 1 | 1
> 2 | 1
> 2 | 2
SELECT count(*) FROM emp a JOIN emp b ON a.pay = b.pay JOIN dept d ON d.id = b.dept_id LEFT JOIN dept x ON x.id = a.id WHERE x.name IS DISTINCT FROM 'toys';
> count
> 3
SELECT d.id FROM dept d LEFT JOIN emp e ON false ORDER BY 1;
> id
> 1
> 2
> 3

-- Subqueries, and what nulls do to them.
SELECT name FROM dept WHERE id IN (SELECT dept_id FROM emp) ORDER BY 1;
> name
> tools
> toys
SELECT name FROM dept WHERE id NOT IN (SELECT dept_id FROM emp);
> name
SELECT name FROM dept WHERE id NOT IN (SELECT dept_id FROM emp WHERE dept_id IS NOT NULL);
> name
> empty
SELECT name FROM dept d WHERE NOT EXISTS (SELECT FROM emp WHERE dept_id = d.id);
> name
> empty
SELECT name FROM dept d WHERE EXISTS (SELECT 1 FROM emp WHERE dept_id = d.id AND pay > 25) OR id = 3 ORDER BY 1;
> name
> empty
> tools
SELECT name, (SELECT max(pay) FROM emp WHERE dept_id = d.id), ARRAY(SELECT name FROM emp WHERE dept_id = d.id ORDER BY 1 DESC) FROM dept d ORDER BY id;
> name | max | array
> tools | 30 | {bob,ann}
> toys | 20 | {cy}
> empty | NULL | {}
SELECT name FROM emp WHERE pay >= ALL (SELECT pay FROM emp WHERE pay IS NOT NULL);
> name
> ed
SELECT 1 = ANY (SELECT NULL::int), 1 = ALL (SELECT 1 WHERE false), NULL IN (SELECT 1 WHERE false);
> ?column? | ?column? | ?column?
> NULL | t | f
SELECT name FROM emp WHERE (dept_id, pay) IN (SELECT dept_id, min(pay) FROM emp GROUP BY 1) ORDER BY 1;
> name
> bob
> cy
> ed
SELECT name FROM emp e WHERE pay IN (SELECT pay FROM emp o WHERE o.id <> e.id) ORDER BY 1;
> name
> bob
> cy
SELECT (1, 'tools') = (SELECT id, name FROM dept WHERE id = 1);
> ?column?
> t
SELECT (SELECT id FROM dept);
> ERROR 21000: more than one row returned by a subquery used as an expression
SELECT (SELECT id, name FROM dept);
> ERROR 42601: subquery must return only one column
> POSITION: 8

-- Grouping.
SELECT dept_id, count(*), count(pay), sum(pay), avg(pay), string_agg(name, ',' ORDER BY name DESC) FROM emp GROUP BY dept_id ORDER BY 1;
> dept_id | count | count | sum | avg | string_agg
> 1 | 2 | 2 | 50 | 25.0000000000000000 | bob,ann
> 2 | 1 | 1 | 20 | 20.0000000000000000 | cy
> 9 | 1 | 1 | 50 | 50.0000000000000000 | ed
> NULL | 1 | 0 | NULL | NULL | di
SELECT count(DISTINCT pay), array_agg(DISTINCT pay), count(*) FILTER (WHERE pay > 20) FROM emp;
> count | array_agg | count
> 3 | {20,30,50,NULL} | 2
SELECT count(*), max(id) FROM emp WHERE false;
> count | max
> 0 | NULL
SELECT pay / 10 AS tens, count(*) FROM emp GROUP BY tens HAVING count(*) > 1;
> tens | count
> 2 | 2
SELECT CASE pay WHEN 20 THEN 'low' ELSE 'other' END, count(*) FROM emp GROUP BY CASE pay WHEN 20 THEN 'low' ELSE 'other' END ORDER BY 1;
> case | count
> low | 2
> other | 3
SELECT d.name, count(e.id) FROM dept d LEFT JOIN emp e ON e.dept_id = d.id GROUP BY d.id ORDER BY count(e.id) DESC;
> name | count
> tools | 2
> toys | 1
> empty | 0
SELECT (SELECT max(e.pay)) FROM emp e;
> max
> 50
SELECT 1 FROM emp HAVING true;
> ?column?
> 1
SELECT name, count(*) FROM emp;
> ERROR 42803: column "emp.name" must appear in the GROUP BY clause or be used in an aggregate function
> POSITION: 8
SELECT (SELECT e.name) FROM emp e GROUP BY pay;
> ERROR 42803: subquery uses ungrouped column "e.name" from outer query
> POSITION: 16
SELECT * FROM emp WHERE count(*) > 1;
> ERROR 42803: aggregate functions are not allowed in WHERE
> POSITION: 25
SELECT max(count(*)) FROM emp;
> ERROR 42803: aggregate function calls cannot be nested
> POSITION: 12

-- Order, duplicates and limits.
SELECT DISTINCT pay FROM emp ORDER BY pay DESC NULLS LAST;
> pay
> 50
> 30
> 20
> NULL
SELECT DISTINCT ON (pay) pay, name FROM emp ORDER BY pay, name DESC;
> pay | name
> 20 | cy
> 30 | ann
> 50 | ed
> NULL | di
SELECT name FROM emp ORDER BY pay NULLS FIRST, id DESC LIMIT 2 OFFSET 1;
> name
> cy
> bob
SELECT pay FROM emp ORDER BY pay FETCH FIRST 1 ROW WITH TIES;
> pay
> 20
> 20
SELECT id FROM emp WHERE id > 1 AND id <= 4 ORDER BY id DESC;
> id
> 4
> 3
> 2
SELECT id FROM emp WHERE id IN (5, 1, 3, NULL) ORDER BY id DESC LIMIT ALL;
> id
> 5
> 3
> 1
SELECT id FROM emp LIMIT -1;
> ERROR 2201W: LIMIT must not be negative
SELECT id FROM emp LIMIT id;
> ERROR 42P10: argument of LIMIT must not contain variables
> POSITION: 26
SELECT id FROM emp ORDER BY 2;
> ERROR 42P10: ORDER BY position 2 is not in select list
> POSITION: 29
SELECT DISTINCT pay FROM emp ORDER BY name;
> ERROR 42P10: for SELECT DISTINCT, ORDER BY expressions must appear in select list
> POSITION: 39

-- Set operations and CTEs.
SELECT id FROM dept UNION SELECT dept_id FROM emp ORDER BY 1;
> id
> 1
> 2
> 3
> 9
> NULL
SELECT dept_id FROM emp EXCEPT ALL SELECT id FROM dept ORDER BY dept_id;
> dept_id
> 1
> 9
> NULL
SELECT pay FROM emp INTERSECT SELECT 20::int8 UNION ALL SELECT NULL ORDER BY 1;
> pay
> 20
> NULL
SELECT 3 UNION SELECT 1 UNION SELECT 2;
> ?column?
> 1
> 2
> 3
(SELECT id FROM emp ORDER BY id DESC LIMIT 1) UNION ALL (SELECT '7') ORDER BY 1;
> id
> 5
> 7
SELECT 1 UNION SELECT 1, 2;
> ERROR 42601: each UNION query must have the same number of columns
> POSITION: 23
SELECT 1 UNION SELECT 'a'::text;
> ERROR 42804: UNION types integer and text cannot be matched
> POSITION: 23
WITH rich AS (SELECT * FROM emp WHERE pay > 20), n (k) AS (SELECT count(*) FROM rich) SELECT name, k FROM rich, n ORDER BY 1;
> name | k
> ann | 2
> ed | 2
WITH RECURSIVE up (n, path) AS (SELECT 1, ARRAY[1] UNION ALL SELECT n + 1, path || (n + 1) FROM up WHERE n < 3) SELECT * FROM up a JOIN up b USING (n) ORDER BY n;
> n | path | path
> 1 | {1} | {1}
> 2 | {1,2} | {1,2}
> 3 | {1,2,3} | {1,2,3}
WITH RECURSIVE forever AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM forever) SELECT * FROM forever LIMIT 2;
> n
> 1
> 2
SELECT id, (WITH own AS MATERIALIZED (SELECT pay FROM emp WHERE dept_id = d.id) SELECT sum(pay) FROM own) FROM dept d ORDER BY 1;
> id | sum
> 1 | 50
> 2 | 20
> 3 | NULL
VALUES (2, 'b'), (1.5, NULL) ORDER BY 1;
> column1 | column2
> 1.5 | NULL
> 2 | b
TABLE dept ORDER BY id LIMIT 1;
> id | name | budget
> 1 | tools | 100.50

-- Functions that return rows.
SELECT generate_series(1, 3) % 2, generate_series(1, 2);
> ?column? | generate_series
> 1 | 1
> 0 | 2
> 1 | NULL
SELECT * FROM unnest(ARRAY['a', 'b'], ARRAY[1]) WITH ORDINALITY u (l, n, o);
> l | n | o
> a | 1 | 1
> b | NULL | 2
SELECT * FROM lower('A') f;
> f
> a
SELECT unnest(ARRAY[2, 1]) AS x ORDER BY x;
> x
> 1
> 2
SELECT 1 WHERE generate_series(1, 2) = 1;
> ERROR 0A000: set-returning functions are not allowed in WHERE
> POSITION: 16

-- Expressions.
SELECT 1 BETWEEN SYMMETRIC 2 AND 0, NULL IS UNKNOWN, (1, NULL) IS NULL, (1, 2) < (1, 3), (1, NULL) < (2, 0), nullif(1, 1), coalesce(NULL, 2, 1 / 0), greatest(1, NULL, 2.5);
> ?column? | ?column? | ?column? | ?column? | ?column? | nullif | coalesce | greatest
> t | t | f | t | t | NULL | 2 | 2.5
SELECT true AND NULL, false AND NULL, true OR NULL, NOT NULL::bool, CASE WHEN false THEN 1 / 0 END;
> ?column? | ?column? | ?column? | ?column? | case
> NULL | f | t | NULL | NULL
SELECT (ARRAY[[1, 2], [3, 4]])[2][1], (ARRAY[1, 2, 3])[2:], ARRAY[]::text[], '{1,2}'::int[] || 3, 'abcdef'::varchar(3), 1.255::numeric(4,2), text(12);
> array | array | array | ?column? | varchar | numeric | text
> 3 | {2,3} | {} | {1,2,3} | abc | 1.26 | 12
SELECT d, (d).name, ROW(d.*), row_to_json(d) FROM dept d WHERE id = 1;
> d | name | row | row_to_json
> (1,tools,100.50) | tools | (1,tools,100.50) | {"id":1,"name":"tools","budget":100.50}
SELECT 'a' IN ('a', 'b'), 1 NOT IN (2, NULL), 1 IN (1.0, 2), 'x' LIKE ANY (ARRAY['y', 'x%']), current_date = now()::date;
> ?column? | ?column? | ?column? | ?column? | ?column?
> t | NULL | t | t | t
SELECT ctid, tableoid::regclass, xmax FROM dept WHERE ctid = '(0,2)';
> ctid | tableoid | xmax
> (0,2) | dept | 0

-- Names that do not resolve.
SELECT nam FROM emp;
> ERROR 42703: column "nam" does not exist
> HINT: Perhaps you meant to reference the column "emp.name".
> POSITION: 8
SELECT e.nope FROM emp e;
> ERROR 42703: column e.nope does not exist
> HINT: Perhaps you meant to reference the column "e.name".
> POSITION: 8
SELECT emp.id FROM emp e;
> ERROR 42P01: invalid reference to FROM-clause entry for table "emp"
> HINT: Perhaps you meant to reference the table alias "e".
> POSITION: 8
SELECT x.id FROM emp;
> ERROR 42P01: missing FROM-clause entry for table "x"
> POSITION: 8
SELECT id FROM emp, dept;
> ERROR 42702: column reference "id" is ambiguous
> POSITION: 8
SELECT 1 FROM emp, emp;
> ERROR 42712: table name "emp" specified more than once
SELECT * FROM nowhere;
> ERROR 42P01: relation "nowhere" does not exist
> POSITION: 15
SELECT * FROM emp e, (SELECT e.id) s;
> ERROR 42P01: invalid reference to FROM-clause entry for table "e"
> DETAIL: There is an entry for table "e", but it cannot be referenced from this part of the query.
> HINT: To reference that table, you must mark this subquery with LATERAL.
> POSITION: 30
SELECT lower(1);
> ERROR 42883: function lower(integer) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 8
SELECT 1 + 'a';
> ERROR 22P02: invalid input syntax for type integer: "a"
> POSITION: 12
SELECT name + 1 FROM emp;
> ERROR 42883: operator does not exist: character varying + integer
> HINT: No operator matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 13
SELECT 1 FROM emp WHERE pay;
> ERROR 42804: argument of WHERE must be type boolean, not type integer
> POSITION: 25
SELECT 1::nothing;
> ERROR 42704: type "nothing" does not exist
> POSITION: 11
SELECT hired::int FROM emp;
> ERROR 42846: cannot cast type date to integer
> POSITION: 13
SELECT $1;
> ERROR 42P02: there is no parameter $1
> POSITION: 8

-- Locking clauses that make no sense.
SELECT count(*) FROM emp FOR UPDATE;
> ERROR 0A000: FOR UPDATE is not allowed with aggregate functions
SELECT DISTINCT pay FROM emp FOR SHARE;
> ERROR 0A000: FOR SHARE is not allowed with DISTINCT clause
SELECT 1 FROM emp e LEFT JOIN dept d ON d.id = e.dept_id FOR UPDATE;
> ERROR 0A000: FOR UPDATE cannot be applied to the nullable side of an outer join
SELECT 1 FROM emp e FOR KEY SHARE OF emp;
> ERROR 42P01: relation "emp" in FOR KEY SHARE clause not found in FROM clause
> POSITION: 38
SELECT id FROM emp UNION SELECT 1 FOR UPDATE;
> ERROR 0A000: FOR UPDATE is not allowed with UNION/INTERSECT/EXCEPT
WITH w AS (SELECT 1) SELECT * FROM w FOR NO KEY UPDATE OF w;
> ERROR 0A000: FOR NO KEY UPDATE cannot be applied to a WITH query
> POSITION: 59
SELECT e.id FROM emp e LEFT JOIN dept d ON d.id = e.dept_id WHERE d.name = 'toys' FOR UPDATE;
> id
> 3

-- A function in FROM is called even if nothing reads its value. One in a subquery is not.
BEGIN;
SELECT count(*) FROM (SELECT txid_current()) AS unread;
> count
> 1
SELECT txid_current_if_assigned() IS NULL AS has_none;
> has_none
> t
SELECT count(*) FROM txid_current();
> count
> 1
SELECT txid_current_if_assigned() IS NULL AS has_none;
> has_none
> f
COMMIT;
SELECT 1 AS one FROM current_setting('no_such_setting');
> ERROR 42704: unrecognized configuration parameter "no_such_setting"
SELECT n FROM (VALUES (1), (-1)) AS numbers (n), sqrt(n);
> ERROR 2201F: cannot take square root of a negative number
SELECT 1 ORDER BY 1 FETCH FIRST NULL ROWS WITH TIES;
> ERROR 2201W: row count cannot be null in FETCH FIRST ... WITH TIES clause
SELECT ROW() <> ROW();
> ERROR 0A000: cannot compare rows of zero length
> POSITION: 14
SELECT name(ROW(1, 2));
> ERROR 42883: function name(record) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 8
