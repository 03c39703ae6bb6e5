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
