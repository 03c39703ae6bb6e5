CREATE TABLE t (id int, note text);
INSERT INTO t VALUES (1, 'a'), (NULL, NULL) RETURNING old, new;
> old | new
> NULL | (1,a)
> NULL | (,)
SELECT n, t, row_to_json(t), (t).note FROM (VALUES (1), (2), (NULL)) v (n) LEFT JOIN t ON id = n OR coalesce(id, n) IS NULL ORDER BY n;
> n | t | row_to_json | note
> 1 | (1,a) | {"id":1,"note":"a"} | a
> 2 | NULL | NULL | NULL
> NULL | (,) | {"id":null,"note":null} | NULL
SELECT count(t), json_agg(t.* ORDER BY n) FROM t RIGHT JOIN (VALUES (1), (2)) v (n) ON id = n;
> count | json_agg
> 1 | [{"id":1,"note":"a"}, null]
SELECT n, to_json(s), (s).note FROM (VALUES (1), (2)) v (n) LEFT JOIN LATERAL (SELECT note FROM t WHERE id = n) s ON true ORDER BY n;
> n | to_json | note
> 1 | {"note":"a"} | a
> 2 | NULL | NULL
SELECT t, count(*) FROM (VALUES (1), (2), (3)) v (n) LEFT JOIN t ON id = n GROUP BY t ORDER BY t;
> t | count
> (1,a) | 1
> NULL | 2
CREATE VIEW joined AS SELECT to_json(b) FROM t a LEFT JOIN t b ON (a.id, a.note) < (b.id, b.note);
SELECT pg_get_viewdef('joined');
> pg_get_viewdef
>  SELECT to_json(b.*) AS to_json
>    FROM (t a
>      LEFT JOIN t b ON ((ROW(a.id, a.note) < ROW(b.id, b.note))));
CREATE VIEW plain AS TABLE t;
INSERT INTO plain VALUES (3, 'c') RETURNING old, new;
> old | new
> NULL | (3,c)
UPDATE t SET note = 'd' WHERE id = 3 RETURNING old, new;
> old | new
> (3,c) | (3,d)
DELETE FROM t RETURNING old, new, new.id;
> old | new | id
> (1,a) | NULL | NULL
> (,) | NULL | NULL
> (3,d) | NULL | NULL
CREATE TYPE pair AS (a int, b text);
SELECT '(1,a)'::pair IN ('(1,a)'::pair, '(2,b)'), (1, 'a')::pair IN ((1, 'a'::text), (2, 'b'::text));
> ?column? | ?column?
> t | t
-- The name of a function that returns no row stands for its value.
SELECT e, pg_typeof(e), e ->> 'k' FROM jsonb_array_elements('[{"k": "v"}]') e;
> e | pg_typeof | ?column?
> {"k": "v"} | jsonb | v
SELECT g, pg_typeof(g), u FROM generate_series(1, 1) g (n), upper('a') u (letter);
> g | pg_typeof | u
> 1 | integer | A
SELECT g, e FROM generate_series(1, 1) WITH ORDINALITY g (n), jsonb_each('{"k": 1}') e;
> g | e
> (1,1) | (k,1)
-- A row of nulls is not a missing row.
CREATE TABLE blank (a int, b int);
INSERT INTO blank VALUES (NULL, NULL);
> (1)
CREATE VIEW blanks AS SELECT a, coalesce(b, 7) AS b FROM blank;
CREATE VIEW plain_blanks AS TABLE blank;
SELECT n, s, v FROM generate_series(1, 2) n LEFT JOIN (TABLE blank) s ON n = 1 LEFT JOIN plain_blanks v ON n = 2 ORDER BY n;
> n | s | v
> 1 | (,) | NULL
> 2 | NULL | (,)
SELECT n, s FROM generate_series(1, 2) n LEFT JOIN (SELECT DISTINCT ON (b) a FROM blank ORDER BY b) s ON n = 1 ORDER BY n;
> n | s
> 1 | ()
> 2 | NULL
SELECT n, s FROM generate_series(1, 2) n LEFT JOIN (TABLE blank UNION TABLE blank) s ON n = 1 ORDER BY n;
> n | s
> 1 | (,)
> 2 | NULL
WITH c AS (TABLE blank) SELECT n, c FROM generate_series(1, 2) n LEFT JOIN c ON n = 1 ORDER BY n;
> n | c
> 1 | (,)
> 2 | NULL
WITH c AS MATERIALIZED (TABLE blank) SELECT n, c FROM generate_series(1, 2) n LEFT JOIN c ON n = 1 ORDER BY n;
> n | c
> 1 | (,)
> 2 | NULL
SELECT n, f FROM generate_series(1, 2) n LEFT JOIN json_to_recordset('[{}]') f (a int, b int) ON n = 1 ORDER BY n;
> n | f
> 1 | (,)
> 2 | NULL
SELECT n, j FROM generate_series(1, 2) n LEFT JOIN (blank x (c, d) CROSS JOIN plain_blanks) j ON n = 1 ORDER BY n;
> n | j
> 1 | (,,,)
> 2 | NULL
SELECT x, y FROM (TABLE blank) x FULL JOIN (TABLE blank) y ON x.a = y.a ORDER BY x::text;
> x | y
> (,) | NULL
> NULL | (,)
INSERT INTO plain_blanks DEFAULT VALUES RETURNING old, new;
> old | new
> NULL | (,)
DELETE FROM blanks RETURNING old, new, old.b, new.b;
> old | new | b | b
> (,7) | NULL | 7 | NULL
> (,7) | NULL | 7 | NULL
-- An alias renames a table's columns, and not the fields of its row type.
INSERT INTO blank VALUES (1, 2);
> (1)
SELECT to_json(r), pg_typeof(r), (r).x, (r).* FROM blank r (x);
> to_json | pg_typeof | x | x | b
> {"a":1,"b":2} | blank | 1 | 1 | 2
SELECT n, s FROM generate_series(1, 2) n LEFT JOIN (SELECT) s ON n = 1 ORDER BY n;
> n | s
> 1 | ()
> 2 | NULL
