COMMIT PREPARED 'pending';
SELECT collname, collprovider, collisdeterministic, colllocale FROM pg_collation WHERE oid > 16383 ORDER BY 1;
> collname | collprovider | collisdeterministic | colllocale
> full_case | b | t | PG_UNICODE_FAST
> no_case | i | f | und-u-ks-level2
> pending | c | t | NULL
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT name, upper(u) FROM t ORDER BY name;
> name | upper
> ann | É
> Bob | SS
> Cy | X
> dee | Y
INSERT INTO t VALUES ('BOB');
> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
> DETAIL: Key (name)=(BOB) already exists.
> NAMES: public, t, t_pkey
INSERT INTO t VALUES ('Eve', 'Ära');
> (1)
SELECT w FROM t WHERE lower(w) > 'z';
> w
> zon
> År
> Äng
> Ära
> Öl
SELECT w FROM t WHERE lower(w) = 'öl';
> w
> Öl
INSERT INTO parts VALUES ('B') RETURNING tableoid::regclass;
> tableoid
> early
