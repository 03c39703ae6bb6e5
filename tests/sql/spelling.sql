CREATE TYPE pair AS (x int, y int);
CREATE TABLE item (i int, s text, v varchar(10), b bool, d date, ts timestamp, tz timestamptz, j jsonb);
CREATE FUNCTION scaled(n int, factor int DEFAULT 2) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n * factor';
CREATE FUNCTION upto(n int, step int DEFAULT 1) RETURNS SETOF int LANGUAGE sql AS 'SELECT generate_series(1, n, step)';

-- A call keeps its syntax, in an index, a check and a default.
CREATE INDEX plain ON item (timezone('UTC', tz), btrim(s), "position"(s, 'a'), "extract"('year', d), substring(s, 2), date(ts));
CREATE INDEX worded ON item ((tz AT TIME ZONE 'UTC'), trim(s), position('a' IN v), extract(year FROM d), substring(s FROM 2), (ts::date));
CREATE INDEX others ON item ((j['a'][1]), (s COLLATE "POSIX"), ((s || 'a') COLLATE "POSIX"), scaled(i), nullif(d, ts), text(i));
SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = 'item'::regclass ORDER BY indexrelid;
> pg_get_indexdef
> CREATE INDEX plain ON public.item USING btree (timezone('UTC'::text, tz), btrim(s), "position"(s, 'a'::text), "extract"('year'::text, d), "substring"(s, 2), date(ts))
> CREATE INDEX worded ON public.item USING btree ((tz AT TIME ZONE 'UTC'::text), TRIM(BOTH FROM s), POSITION(('a'::text) IN (v)), EXTRACT(year FROM d), SUBSTRING(s FROM 2), ((ts)::date))
> CREATE INDEX others ON public.item USING btree ((j['a'::text][1]), s COLLATE "POSIX", ((s || 'a'::text)) COLLATE "POSIX", scaled(i), NULLIF(d, ts), ((i)::text))
ALTER TABLE item ADD CONSTRAINT tidy CHECK (trim(LEADING 'x' FROM v) = trim(TRAILING FROM s) AND d < ts AND NOT (b IS TRUE));
SELECT pg_get_constraintdef(oid), pg_get_constraintdef(oid, true) FROM pg_constraint WHERE conname = 'tidy';
> pg_get_constraintdef | pg_get_constraintdef
> CHECK (((TRIM(LEADING 'x'::text FROM v) = TRIM(TRAILING FROM s)) AND (d < ts) AND (NOT (b IS TRUE)))) | CHECK (TRIM(LEADING 'x'::text FROM v) = TRIM(TRAILING FROM s) AND d < ts AND NOT b IS TRUE)
ALTER TABLE item ALTER tz SET DEFAULT now() + make_interval(secs => 1, days => 2), ALTER s SET DEFAULT current_setting('role');
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'item'::regclass ORDER BY adnum;
> pg_get_expr
> current_setting('role'::text)
> (now() + make_interval(secs => (1)::double precision, days => 2))

-- Two spellings are one expression.
CREATE TABLE tag (name text);
CREATE UNIQUE INDEX ON tag (trim(LEADING FROM name));
INSERT INTO tag VALUES ('a'), (' a') ON CONFLICT (ltrim(name)) DO NOTHING;
> (1)
SELECT trim(name), substring(name FROM 1) FROM tag GROUP BY btrim(name), substring(name, 1);
> btrim | substring
> a | a

-- Prints a query as a view, and checks that the text is read back as the same.
CREATE FUNCTION printed(body text) RETURNS text LANGUAGE plpgsql AS $$ DECLARE first text; BEGIN EXECUTE 'CREATE VIEW shown AS ' || body; first := pg_get_viewdef('shown'::regclass, true); EXECUTE 'CREATE OR REPLACE VIEW shown AS ' || first; ASSERT first = pg_get_viewdef('shown'::regclass, true); DROP VIEW shown; RETURN regexp_replace(first, '\s+', ' ', 'g'); END $$;
SELECT printed($$SELECT tz AT LOCAL, (d, d) OVERLAPS (ts, ts), extract(timezone_hour FROM tz), overlay(s PLACING 'a' FROM 1 FOR 2) FROM item$$);
> printed
>  SELECT (tz AT LOCAL) AS timezone, ((d, d) OVERLAPS (ts, ts)) AS "overlaps", EXTRACT(timezone_hour FROM tz) AS "extract", OVERLAY(s PLACING 'a'::text FROM 1 FOR 2) AS "overlay" FROM item;
SELECT printed($$SELECT substring(s FOR 2) AS a, substring(s SIMILAR 'a' ESCAPE '#') AS b, substring(s FROM 'a') AS c FROM item$$);
> printed
>  SELECT SUBSTRING(s FROM 1 FOR 2) AS a, SUBSTRING(s SIMILAR 'a'::text ESCAPE '#'::text) AS b, "substring"(s, 'a'::text) AS c FROM item;
SELECT printed($$SELECT scaled(factor => 3, n => i), upto(3), jsonb_set(j, '{a}', '1'), jsonb_extract_path(j, 'a', s) FROM item$$);
> printed
>  SELECT scaled(factor => 3, n => i) AS scaled, upto(3) AS upto, jsonb_set(j, '{a}'::text[], '1'::jsonb) AS jsonb_set, jsonb_extract_path(j, VARIADIC ARRAY['a'::text, s]) AS jsonb_extract_path FROM item;
SELECT printed($$SELECT item, ROW(i, i)::pair, ARRAY['a']::varchar(3)[] FROM item$$);
> printed
>  SELECT item.*::item AS item, ROW(i, i)::pair AS "row", ARRAY['a'::character varying(3)] AS "array" FROM item;

-- Functions in FROM.
SELECT printed($$SELECT * FROM upto(n => 2), trim('a') t, coalesce(1, 2) c, cast(1 + 2 AS bigint) k$$);
> printed
>  SELECT upto.upto, t.t, c.c, k.k FROM upto(n => 2) upto(upto), TRIM(BOTH FROM 'a'::text) t(t), COALESCE(1, 2) c(c), CAST((1 + 2)::bigint AS bigint) k(k);
SELECT printed($$SELECT * FROM jsonb_populate_record(NULL::pair, '{}') p, lower('a') WITH ORDINALITY$$);
> printed
>  SELECT p.x, p.y, lower.lower, lower.ordinality FROM jsonb_populate_record(NULL::pair, '{}'::jsonb) p(x, y), lower('a'::text) WITH ORDINALITY lower(lower, ordinality);

-- Joins.
CREATE TABLE one (id int, k int, a text);
CREATE TABLE two (id int, k bigint, b text);
SELECT printed('SELECT * FROM one NATURAL JOIN two');
> printed
>  SELECT one.id, two.k, one.a, two.b FROM one JOIN two USING (id, k);
SELECT printed('SELECT * FROM one LEFT JOIN two USING (id, k)');
> printed
>  SELECT one.id, k, one.a, two.b FROM one LEFT JOIN two USING (id, k);
SELECT printed('SELECT id, x.k FROM one FULL JOIN two USING (id) FULL JOIN one x USING (id) WHERE id > 0 ORDER BY id');
> printed
>  SELECT id, x.k FROM one FULL JOIN two USING (id) FULL JOIN one x USING (id) WHERE id > 0 ORDER BY id;
SELECT printed('SELECT u.id FROM one JOIN two USING (id) AS u');
> printed
>  SELECT one.id FROM one JOIN two USING (id) AS u;
SELECT printed('SELECT both_.* FROM (one FULL JOIN two USING (id, k)) both_');
> printed
>  SELECT both_.id, both_.k, both_.a, both_.b FROM (one FULL JOIN two USING (id, k)) both_;
SELECT printed('SELECT x.p, x.b FROM (one JOIN two ON one.id = two.id) x (p, q)');
> printed
>  SELECT x.p, x.b FROM (one JOIN two ON one.id = two.id) x(p, q, a, id, k, b);
SELECT printed('SELECT a FROM one CROSS JOIN two, tag AS tag');
> printed
>  SELECT one.a FROM one CROSS JOIN two, tag tag;
SELECT printed('SELECT p FROM one x (p)');
> printed
>  SELECT p FROM one x(p, k, a);

-- A join still reads the same columns after some are renamed and others added.
CREATE VIEW merged AS SELECT id, a, x.b FROM one FULL JOIN two USING (id), (SELECT 1 AS n) n, two x (other);
CREATE VIEW chained AS SELECT a FROM one JOIN two USING (id) JOIN item i (z, b, c, f) USING (b);
ALTER TABLE two RENAME id TO code;
ALTER TABLE two ADD id int;
ALTER TABLE one ADD b text;
SELECT pg_get_viewdef('merged'::regclass, true);
> pg_get_viewdef
>  SELECT id,
>     one.a,
>     x.b
>    FROM one
>      FULL JOIN two two(id, k, b, id_1) USING (id),
>     ( SELECT 1 AS n) n,
>     two x(other, k, b, id_1);
SELECT pg_get_viewdef('chained'::regclass, true);
> pg_get_viewdef
>  SELECT one.a
>    FROM one one(id, k, a, b_1)
>      JOIN two two(id, k, b, id_1) USING (id)
>      JOIN item i(z, b, c, f, d, ts, tz, j) USING (b);

-- Other clauses.
SELECT printed('SELECT DISTINCT ON (id) id FROM one');
> printed
>  SELECT DISTINCT ON (id) id FROM one;
SELECT printed('SELECT DISTINCT ON (id, k) a FROM one ORDER BY id');
> printed
>  SELECT DISTINCT ON (id, k) a FROM one ORDER BY id;
SELECT printed($$SELECT id, 'a' FROM one UNION SELECT k, 'b' FROM two$$);
> printed
>  SELECT one.id, 'a'::text AS "?column?" FROM one UNION SELECT two.k AS id, 'b'::text FROM two;
SELECT printed('WITH c (n) AS (SELECT 1 AS m, 2 AS o) SELECT * FROM c');
> printed
>  WITH c(n) AS ( SELECT 1 AS m, 2 AS o ) SELECT n, o FROM c;
SELECT printed('WITH RECURSIVE c AS (SELECT 1 AS n UNION SELECT n FROM c) SELECT * FROM c');
> printed
>  WITH RECURSIVE c AS ( SELECT 1 AS n UNION SELECT c_1.n FROM c c_1 ) SELECT n FROM c;
SELECT printed('WITH RECURSIVE c AS (SELECT 1 AS n) SELECT * FROM c');
> printed
>  WITH RECURSIVE c AS ( SELECT 1 AS n ) SELECT n FROM c;

-- A function's parameters are qualified only where there are columns.
CREATE PROCEDURE note(n int) BEGIN ATOMIC SELECT n + 1; INSERT INTO one (id) VALUES (n); SELECT a FROM one WHERE id = n; END;
SELECT pg_get_functiondef('note'::regproc);
> pg_get_functiondef
> CREATE OR REPLACE PROCEDURE public.note(IN n integer)
>  LANGUAGE sql
> BEGIN ATOMIC
>  SELECT (n + 1);
>  INSERT INTO one (id)
>    VALUES (note.n);
>  SELECT one.a
>     FROM one
>    WHERE (one.id = note.n);
> END
>
