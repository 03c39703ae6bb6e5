-- Played on a server that has opened `format-2/`.
SELECT relname, reltuples, relpages FROM pg_class WHERE relname IN ('people', 'l') ORDER BY 1;
> relname | reltuples | relpages
> l | -1 | 0
> people | 3 | 1
SELECT vacuum_count, analyze_count FROM pg_stat_user_tables WHERE relname = 'people';
> vacuum_count | analyze_count
> 1 | 1
INSERT INTO kinds TABLE kinds ON CONFLICT (b, i, x, f, n, t, c, y, d, tm, tz, ts, iv, u, p, ip, j, a, r, g, m, z) WHERE b DO UPDATE SET z = NULL RETURNING old.i;
> i
> -70000
INSERT INTO kinds TABLE kinds ON CONFLICT (i, t, z) WHERE b DO UPDATE SET z = NULL RETURNING old.i;
> i
> -70000
COMMIT PREPARED 'pending';
SELECT *, f::oid FROM people ORDER BY mail;
> mail | visits | f | f
> a | 2 | pi | 1610
> c | 1 | pi | 1610
> nobody | 1 | pi | 1610
INSERT INTO people VALUES ('A'), ('B'), ('C'), ('nobody') ON CONFLICT DO NOTHING RETURNING mail;
> mail
> B
> nobody
INSERT INTO scratch VALUES ('A'), ('B'), ('C') ON CONFLICT DO NOTHING RETURNING mail;
> mail
> C
SELECT pg_get_viewdef('calls'::regclass);
> pg_get_viewdef
>  SELECT TRIM(LEADING 'x'::text FROM s) AS a,
>     btrim(s) AS b,
>     add(b => 2, a => id) AS c,
>     date(at) AS d,
>     j['k'::text] AS e,
>     NULLIF((id)::numeric, 1.5) AS f,
>     (NOT (b IS TRUE)) AS g
>    FROM l;
SELECT pg_get_viewdef('joins'::regclass);
> pg_get_viewdef
>  SELECT id,
>     s
>    FROM (l
>      FULL JOIN r USING (id, s) AS u);
SELECT pg_get_viewdef('queries'::regclass);
> pg_get_viewdef
>  WITH RECURSIVE c(v) AS (
>          SELECT 1 AS hidden
>         )
>  SELECT DISTINCT ON (c.v) c.v,
>     g.g
>    FROM c,
>     generate_series(1, 2) g(g)
>   ORDER BY c.v, g.g;
SELECT pg_get_viewdef('aliased'::regclass);
> pg_get_viewdef
>  SELECT x.s
>    FROM (l m(k, s, at, j, b)
>      FULL JOIN r USING (s)) x;
