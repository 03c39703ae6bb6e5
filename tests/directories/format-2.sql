-- What made the directory beside this file: all that format 2 has and format 1 lacks. The server was then stopped.
-- `format-2.answers.sql` has what PostgreSQL 18 says after the same statements and a restart.

-- Stored keys, with a value of every kind.
CREATE TYPE mood AS ENUM ('low', 'high');
CREATE TYPE pair AS (a int, b text);
CREATE TABLE kinds AS SELECT true AS b, -70000 AS i, '7'::xid8 AS x, 1.5::float8 AS f, -12.50 AS n, 'é' AS t, 'x'::char(3) AS c,
    '\x00ff'::bytea AS y, date '2020-02-29' AS d, time '12:00' AS tm, timetz '12:00+02' AS tz, timestamp '2020-02-29 12:00' AS ts,
    interval '1 mon 2 days' AS iv, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS u, '(1,2)'::tid AS p, inet '10.0.0.1/8' AS ip,
    '{"a": [1, "b", true, null]}'::jsonb AS j, ARRAY[1, NULL] AS a, (1, 'x')::pair AS r, int4range(1, 3) AS g, 'high'::mood AS m,
    NULL::int AS z;
CREATE UNIQUE INDEX ascending ON kinds (b, i, x, f, n, t, c, y, d, tm, tz, ts, iv, u, p, ip, j, a, r, g, m, z) NULLS NOT DISTINCT WHERE b;
CREATE UNIQUE INDEX descending ON kinds (i DESC, t DESC, z DESC) NULLS NOT DISTINCT WHERE b;

-- Keys that point at the roots of HOT chains, also in a prepared transaction and in an unlogged table.
CREATE TABLE people (mail text, visits int DEFAULT 0, f regproc DEFAULT 'pi');
CREATE UNIQUE INDEX people_mail ON people (lower(mail)) WHERE mail <> 'nobody';
INSERT INTO people VALUES ('a'), ('b'), ('nobody');
UPDATE people SET visits = 1;
CREATE UNLOGGED TABLE scratch (mail text);
CREATE UNIQUE INDEX scratch_mail ON scratch (lower(mail));
INSERT INTO scratch VALUES ('a');
VACUUM ANALYZE people;
BEGIN; ROLLBACK;
CHECKPOINT;
BEGIN;
UPDATE people SET visits = 2 WHERE mail = 'a';
UPDATE people SET mail = 'c' WHERE mail = 'b';
INSERT INTO scratch VALUES ('b');
PREPARE TRANSACTION 'pending';

-- Spellings.
CREATE TABLE l (id int, s text, at timestamp, j jsonb, b bool);
CREATE TABLE r (id bigint, s text, n int);
CREATE FUNCTION add(a int, b int DEFAULT 1) RETURNS int RETURN a + b;
CREATE VIEW calls AS SELECT trim(LEADING 'x' FROM s) AS a, btrim(s) AS b, add(b => 2, a => id) AS c, date(at) AS d, j['k'] AS e,
    nullif(id, 1.5) AS f, NOT (b IS TRUE) AS g FROM l;
CREATE VIEW joins AS SELECT id, u.s FROM l FULL JOIN r USING (id, s) AS u;
CREATE VIEW aliased AS SELECT x.s FROM (l AS m (k) FULL JOIN r USING (s)) AS x;
CREATE VIEW queries AS WITH RECURSIVE c (v) AS (SELECT 1 AS hidden) SELECT DISTINCT ON (v) v, g FROM c, generate_series(1, 2) g ORDER BY v, g;
