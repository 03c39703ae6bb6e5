-- The query of a view comes back as SQL, in PostgreSQL's layout.
CREATE TABLE p (id int PRIMARY KEY, name text, n int);
CREATE TABLE c (id int, p int, x numeric);
CREATE VIEW v1 (k) AS SELECT id, name AS label, n + 1, 'x' AS lit FROM p WHERE n > 0 AND name <> '' ORDER BY n DESC, 2 LIMIT 5 OFFSET 1;
SELECT pg_get_viewdef('v1');
> pg_get_viewdef
>  SELECT id AS k,
>     name AS label,
>     (n + 1) AS "?column?",
>     'x'::text AS lit
>    FROM p
>   WHERE ((n > 0) AND (name <> ''::text))
>   ORDER BY n DESC, name
>  OFFSET 1
>  LIMIT 5;
CREATE VIEW v2 AS SELECT p.name, count(*), sum(DISTINCT c.x) FILTER (WHERE c.x > 0) AS s, string_agg(name, ',' ORDER BY c.id DESC) FROM p LEFT JOIN c ON c.p = p.id JOIN c c2 ON c2.id = c.id AND true GROUP BY p.name HAVING count(*) > 1;
SELECT pg_get_viewdef('v2');
> pg_get_viewdef
>  SELECT p.name,
>     count(*) AS count,
>     sum(DISTINCT c.x) FILTER (WHERE (c.x > (0)::numeric)) AS s,
>     string_agg(p.name, ','::text ORDER BY c.id DESC) AS string_agg
>    FROM ((p
>      LEFT JOIN c ON ((c.p = p.id)))
>      JOIN c c2 ON (((c2.id = c.id) AND true)))
>   GROUP BY p.name
>  HAVING (count(*) > 1);
CREATE VIEW v3 AS SELECT id FROM p UNION ALL SELECT id FROM c UNION (SELECT 1 INTERSECT SELECT p FROM c) ORDER BY 1;
SELECT pg_get_viewdef('v3');
> pg_get_viewdef
> (
>          SELECT p.id
>            FROM p
>         UNION ALL
>          SELECT c.id
>            FROM c
> ) UNION (
>          SELECT 1 AS id
>         INTERSECT
>          SELECT c.p AS id
>            FROM c
> )
>   ORDER BY 1;
CREATE VIEW v4 AS WITH w AS MATERIALIZED (SELECT id FROM p), z AS (SELECT 1 AS q) SELECT DISTINCT w.id, s.x FROM w, z, (SELECT x FROM c WHERE id > 0) s WHERE EXISTS (SELECT 1 FROM c WHERE c.id = w.id) AND w.id IN (SELECT id FROM p) AND s.x > ALL (SELECT x FROM c);
SELECT pg_get_viewdef('v4');
> pg_get_viewdef
>  WITH w AS MATERIALIZED (
>          SELECT p.id
>            FROM p
>         ), z AS (
>          SELECT 1 AS q
>         )
>  SELECT DISTINCT w.id,
>     s.x
>    FROM w,
>     z,
>     ( SELECT c.x
>            FROM c
>           WHERE (c.id > 0)) s
>   WHERE ((EXISTS ( SELECT 1
>            FROM c
>           WHERE (c.id = w.id))) AND (w.id IN ( SELECT p.id
>            FROM p)) AND (s.x > ALL ( SELECT c.x
>            FROM c)));
CREATE VIEW v5 AS SELECT DISTINCT ON (n) n, (SELECT max(id) FROM p) AS m, CASE WHEN n > 0 THEN 1 ELSE 2 END AS sign FROM p ORDER BY n, id;
SELECT pg_get_viewdef('v5');
> pg_get_viewdef
>  SELECT DISTINCT ON (n) n,
>     ( SELECT max(p_1.id) AS max
>            FROM p p_1) AS m,
>         CASE
>             WHEN (n > 0) THEN 1
>             ELSE 2
>         END AS sign
>    FROM p
>   ORDER BY n, id;
CREATE VIEW v6 AS SELECT g, v.a, o.* FROM generate_series(1, 3) g, (VALUES (1, 'a'), (2, 'b')) v (a, b), LATERAL unnest(ARRAY[g]) WITH ORDINALITY o (e, i);
SELECT pg_get_viewdef('v6');
> pg_get_viewdef
>  SELECT g.g,
>     v.a,
>     o.e,
>     o.i
>    FROM generate_series(1, 3) g(g),
>     ( VALUES (1,'a'::text), (2,'b'::text)) v(a, b),
>     LATERAL unnest(ARRAY[g.g]) WITH ORDINALITY o(e, i);
CREATE VIEW v7 AS WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 3) SELECT i, generate_series(1, i) FROM r;
SELECT pg_get_viewdef('v7');
> pg_get_viewdef
>  WITH RECURSIVE r(i) AS (
>          SELECT 1 AS "?column?"
>         UNION ALL
>          SELECT (r_1.i + 1)
>            FROM r r_1
>           WHERE (r_1.i < 3)
>         )
>  SELECT i,
>     generate_series(1, i) AS generate_series
>    FROM r;
CREATE VIEW v8 AS SELECT p.id FROM p, c FOR UPDATE OF p SKIP LOCKED;
SELECT pg_get_viewdef('v8');
> pg_get_viewdef
>  SELECT p.id
>    FROM p,
>     c
>  FOR UPDATE OF p SKIP LOCKED;
CREATE VIEW v9 AS VALUES (1, 2);
SELECT pg_get_viewdef('v9');
> pg_get_viewdef
>  VALUES (1,2);

CREATE VIEW v10 AS SELECT id AS n, row_to_json(p) FROM p WHERE (id, n) IN (SELECT id, p FROM c) AND (id, n) = (SELECT 1, 2) ORDER BY p.n FETCH FIRST 2 ROWS WITH TIES;
SELECT pg_get_viewdef('v10');
> pg_get_viewdef
>  SELECT id AS n,
>     row_to_json(p.*) AS row_to_json
>    FROM p
>   WHERE (((id, n) IN ( SELECT c.id,
>             c.p
>            FROM c)) AND ((id, n) = ( SELECT 1,
>             2)))
>   ORDER BY p.n
>  FETCH FIRST (2) ROWS WITH TIES;
CREATE VIEW v11 AS SELECT lower(name), n + 1 AS next, ARRAY(SELECT x FROM c) FROM p GROUP BY 1, 2 ORDER BY count(*), 2 DESC NULLS LAST;
SELECT pg_get_viewdef('v11');
> pg_get_viewdef
>  SELECT lower(name) AS lower,
>     (n + 1) AS next,
>     ARRAY( SELECT c.x
>            FROM c) AS "array"
>    FROM p
>   GROUP BY (lower(name)), (n + 1)
>   ORDER BY (count(*)), (n + 1) DESC NULLS LAST;

-- The pretty form has fewer parentheses.
SELECT pg_get_viewdef(oid, true) FROM pg_class WHERE relname IN ('v1', 'v2', 'v4', 'v11') ORDER BY relname;
> pg_get_viewdef
>  SELECT id AS k,
>     name AS label,
>     n + 1 AS "?column?",
>     'x'::text AS lit
>    FROM p
>   WHERE n > 0 AND name <> ''::text
>   ORDER BY n DESC, name
>  OFFSET 1
>  LIMIT 5;
>  SELECT lower(name) AS lower,
>     n + 1 AS next,
>     ARRAY( SELECT c.x
>            FROM c) AS "array"
>    FROM p
>   GROUP BY (lower(name)), (n + 1)
>   ORDER BY (count(*)), (n + 1) DESC NULLS LAST;
>  SELECT p.name,
>     count(*) AS count,
>     sum(DISTINCT c.x) FILTER (WHERE c.x > 0::numeric) AS s,
>     string_agg(p.name, ','::text ORDER BY c.id DESC) AS string_agg
>    FROM p
>      LEFT JOIN c ON c.p = p.id
>      JOIN c c2 ON c2.id = c.id AND true
>   GROUP BY p.name
>  HAVING count(*) > 1;
>  WITH w AS MATERIALIZED (
>          SELECT p.id
>            FROM p
>         ), z AS (
>          SELECT 1 AS q
>         )
>  SELECT DISTINCT w.id,
>     s.x
>    FROM w,
>     z,
>     ( SELECT c.x
>            FROM c
>           WHERE c.id > 0) s
>   WHERE (EXISTS ( SELECT 1
>            FROM c
>           WHERE c.id = w.id)) AND (w.id IN ( SELECT p.id
>            FROM p)) AND (s.x > ALL ( SELECT c.x
>            FROM c));

-- Names are as they are now, and as the search path needs them.
CREATE MATERIALIZED VIEW m AS SELECT name FROM p WITH NO DATA;
ALTER TABLE p RENAME name TO title;
SET search_path = '';
SELECT * FROM pg_matviews;
> schemaname | matviewname | matviewowner | tablespace | hasindexes | ispopulated | definition
> public | m | postgres | NULL | f | f |  SELECT title AS name
>    FROM public.p;
SELECT * FROM pg_views WHERE viewname = 'v8';
> schemaname | viewname | viewowner | definition
> public | v8 | postgres |  SELECT p.id
>    FROM public.p,
>     public.c
>  FOR UPDATE OF p SKIP LOCKED;
