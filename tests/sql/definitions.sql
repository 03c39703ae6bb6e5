-- Stored expressions, indexes and constraints come back as SQL, plain and pretty.
CREATE TABLE e (a int, b int, s text, v varchar(10), n numeric(8,2), f bool, d timestamptz, r int[], g bigint, c char(3), j jsonb, "Odd" date);
ALTER TABLE e ADD CHECK (a + b * 2 > (a + b) * 2 AND a - (b - 1) < a - b - 1 OR NOT f),
 ADD CHECK ((a > 0 OR b > 0) AND NOT (f AND a = -1) AND (f AND b % 2 = 0) AND -a < - (b + 1)),
 ADD CHECK (v = 'it''s' AND v IN ('a', 'b') AND s NOT IN ('a', 'b') AND s LIKE 'a%' AND c = 'x'),
 ADD CHECK (n > 0 AND n < 1.5 AND n <> -2.5 AND n <> '7' AND n < 1e10 AND g > 5 AND g < 5000000000 AND a::bigint > 1::bigint),
 ADD CHECK (a IS NULL OR (a + 1) IS NOT NULL OR f IS TRUE OR (a > 1) IS NOT FALSE OR f IS UNKNOWN OR (f OR f) IS NULL),
 ADD CHECK (a IS DISTINCT FROM b + 1 AND a IS NOT DISTINCT FROM b AND nullif(a, b + 1) > coalesce(a, g, 0) AND greatest(a, 1) > least(b, 2)),
 ADD CHECK (CASE WHEN a > 1 THEN 'x' WHEN b > 1 THEN s END = CASE a WHEN 1 THEN 'y' ELSE CASE WHEN f THEN v END END),
 ADD CHECK (r[1] > 0 AND r[1:2] <> ARRAY[a, 2] AND (r || 1)[a + 1] = ANY (r) AND r[:2] <> '{}' AND r <> ARRAY[]::int[]),
 ADD CHECK (a BETWEEN 1 AND 5 AND length(s || v || 'x') > 0 AND (a + b)::text <> lower(v) AND s::varchar(3) <> 'abc'::varchar(2)),
 ADD CHECK (d < now() - interval '1 day' AND d < CURRENT_TIMESTAMP(2) AND "Odd" < CURRENT_DATE AND extract(year FROM d) > 2000 AND (d AT TIME ZONE 'UTC') > '2000-01-01'),
 ADD CHECK ((a, b) = (1, 2) AND ROW(a, b) IS NOT NULL AND j ->> 'k' = 'x' AND (a > b) = f AND concat(a, 'x', NULL) <> '' AND a <> NULL),
 ADD CHECK (trim(s) <> left(s, 2) AND position('a' IN s) > 0 AND substring(s, 1) <> ltrim(s) AND abs(a + 1) > n + a AND a + b > n AND coalesce(a > 1 AND f, NOT f) AND NOT NOT f AND NOT a > 1);
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'e'::regclass ORDER BY oid;
> pg_get_constraintdef
> CHECK (((((a + (b * 2)) > ((a + b) * 2)) AND ((a - (b - 1)) < ((a - b) - 1))) OR (NOT f)))
> CHECK ((((a > 0) OR (b > 0)) AND (NOT (f AND (a = '-1'::integer))) AND (f AND ((b % 2) = 0)) AND ((- a) < (- (b + 1)))))
> CHECK ((((v)::text = 'it''s'::text) AND ((v)::text = ANY ((ARRAY['a'::character varying, 'b'::character varying])::text[])) AND (s <> ALL (ARRAY['a'::text, 'b'::text])) AND (s ~~ 'a%'::text) AND (c = 'x'::bpchar)))
> CHECK (((n > (0)::numeric) AND (n < 1.5) AND (n <> '-2.5'::numeric) AND (n <> '7'::numeric) AND (n < '10000000000'::numeric) AND (g > 5) AND (g < '5000000000'::bigint) AND ((a)::bigint > (1)::bigint)))
> CHECK (((a IS NULL) OR ((a + 1) IS NOT NULL) OR (f IS TRUE) OR ((a > 1) IS NOT FALSE) OR (f IS UNKNOWN) OR ((f OR f) IS NULL)))
> CHECK (((a IS DISTINCT FROM (b + 1)) AND (NOT (a IS DISTINCT FROM b)) AND (NULLIF(a, (b + 1)) > COALESCE((a)::bigint, g, (0)::bigint)) AND (GREATEST(a, 1) > LEAST(b, 2))))
> CHECK ((
> CASE
>     WHEN (a > 1) THEN 'x'::text
>     WHEN (b > 1) THEN s
>     ELSE NULL::text
> END = (
> CASE a
>     WHEN 1 THEN 'y'::character varying
>     ELSE
>     CASE
>         WHEN f THEN v
>         ELSE NULL::character varying
>     END
> END)::text))
> CHECK (((r[1] > 0) AND (r[1:2] <> ARRAY[a, 2]) AND (((r || 1))[(a + 1)] = ANY (r)) AND (r[:2] <> '{}'::integer[]) AND (r <> ARRAY[]::integer[])))
> CHECK ((((a >= 1) AND (a <= 5)) AND (length(((s || (v)::text) || 'x'::text)) > 0) AND (((a + b))::text <> lower((v)::text)) AND (((s)::character varying(3))::text <> ('abc'::character varying(2))::text)))
> CHECK (((d < (now() - '1 day'::interval)) AND (d < CURRENT_TIMESTAMP(2)) AND ("Odd" < CURRENT_DATE) AND (EXTRACT(year FROM d) > (2000)::numeric) AND ((d AT TIME ZONE 'UTC'::text) > '2000-01-01 00:00:00'::timestamp without time zone)))
> CHECK ((((a = 1) AND (b = 2)) AND (ROW(a, b) IS NOT NULL) AND ((j ->> 'k'::text) = 'x'::text) AND ((a > b) = f) AND (concat(a, 'x', NULL::unknown) <> ''::text) AND (a <> NULL::integer)))
> CHECK (((TRIM(BOTH FROM s) <> "left"(s, 2)) AND (POSITION(('a'::text) IN (s)) > 0) AND ("substring"(s, 1) <> ltrim(s)) AND ((abs((a + 1)))::numeric > (n + (a)::numeric)) AND (((a + b))::numeric > n) AND COALESCE(((a > 1) AND f), (NOT f)) AND (NOT (NOT f)) AND (NOT (a > 1))))
SELECT pg_get_constraintdef(oid, true) FROM pg_constraint WHERE conrelid = 'e'::regclass ORDER BY oid;
> pg_get_constraintdef
> CHECK ((a + b * 2) > ((a + b) * 2) AND (a - (b - 1)) < (a - b - 1) OR NOT f)
> CHECK ((a > 0 OR b > 0) AND NOT (f AND a = '-1'::integer) AND f AND (b % 2) = 0 AND (- a) < (- (b + 1)))
> CHECK (v::text = 'it''s'::text AND (v::text = ANY (ARRAY['a'::character varying, 'b'::character varying]::text[])) AND (s <> ALL (ARRAY['a'::text, 'b'::text])) AND s ~~ 'a%'::text AND c = 'x'::bpchar)
> CHECK (n > 0::numeric AND n < 1.5 AND n <> '-2.5'::numeric AND n <> '7'::numeric AND n < '10000000000'::numeric AND g > 5 AND g < '5000000000'::bigint AND a::bigint > 1::bigint)
> CHECK (a IS NULL OR (a + 1) IS NOT NULL OR f IS TRUE OR (a > 1) IS NOT FALSE OR f IS UNKNOWN OR (f OR f) IS NULL)
> CHECK (a IS DISTINCT FROM (b + 1) AND NOT a IS DISTINCT FROM b AND NULLIF(a, b + 1) > COALESCE(a::bigint, g, 0::bigint) AND GREATEST(a, 1) > LEAST(b, 2))
> CHECK (
> CASE
>     WHEN a > 1 THEN 'x'::text
>     WHEN b > 1 THEN s
>     ELSE NULL::text
> END =
> CASE a
>     WHEN 1 THEN 'y'::character varying
>     ELSE
>     CASE
>         WHEN f THEN v
>         ELSE NULL::character varying
>     END
> END::text)
> CHECK (r[1] > 0 AND r[1:2] <> ARRAY[a, 2] AND ((r || 1)[a + 1] = ANY (r)) AND r[:2] <> '{}'::integer[] AND r <> ARRAY[]::integer[])
> CHECK (a >= 1 AND a <= 5 AND length((s || v::text) || 'x'::text) > 0 AND ((a + b)::text) <> lower(v::text) AND s::character varying(3)::text <> 'abc'::character varying(2)::text)
> CHECK (d < (now() - '1 day'::interval) AND d < CURRENT_TIMESTAMP(2) AND "Odd" < CURRENT_DATE AND EXTRACT(year FROM d) > 2000::numeric AND (d AT TIME ZONE 'UTC'::text) > '2000-01-01 00:00:00'::timestamp without time zone)
> CHECK (a = 1 AND b = 2 AND ROW(a, b) IS NOT NULL AND (j ->> 'k'::text) = 'x'::text AND (a > b) = f AND concat(a, 'x', NULL::unknown) <> ''::text AND a <> NULL::integer)
> CHECK (TRIM(BOTH FROM s) <> "left"(s, 2) AND POSITION(('a'::text) IN (s)) > 0 AND "substring"(s, 1) <> ltrim(s) AND abs(a + 1)::numeric > (n + a::numeric) AND (a + b)::numeric > n AND COALESCE(a > 1 AND f, NOT f) AND NOT (NOT f) AND NOT a > 1)
CREATE TABLE df (a varchar(5) DEFAULT 'x', b numeric(5,2) DEFAULT 0, c bigint DEFAULT 0, d int DEFAULT -1, e timestamp DEFAULT now(), f text DEFAULT 1 + 1, g bool DEFAULT true, h float8 DEFAULT 1.5, i smallint DEFAULT '3', j interval(2) DEFAULT '1s', k char(2) DEFAULT 'a', l text DEFAULT CURRENT_USER, m bigint GENERATED ALWAYS AS (d * 2) STORED, n varchar(3) DEFAULT NULL, o serial);
SELECT pg_get_expr(adbin, adrelid), pg_get_expr(adbin, adrelid, true) FROM pg_attrdef WHERE adrelid = 'df'::regclass ORDER BY adnum;
> pg_get_expr | pg_get_expr
> 'x'::character varying | 'x'::character varying
> 0 | 0
> 0 | 0
> '-1'::integer | '-1'::integer
> now() | now()
> (1 + 1) | (1 + 1)
> true | true
> 1.5 | 1.5
> '3'::smallint | '3'::smallint
> '00:00:01'::interval(2) | '00:00:01'::interval(2)
> 'a'::bpchar | 'a'::bpchar
> CURRENT_USER | CURRENT_USER
> (d * 2) | (d * 2)
> NULL::character varying | NULL::character varying
> nextval('df_o_seq'::regclass) | nextval('df_o_seq'::regclass)
CREATE UNIQUE INDEX ei ON e (lower(v) DESC, (a + b) NULLS FIRST, s text_pattern_ops DESC NULLS LAST, (a::text), coalesce(a, b)) INCLUDE (g) NULLS NOT DISTINCT WITH (fillfactor = 70, deduplicate_items = off) WHERE a > 0 AND f;
SELECT pg_get_indexdef('ei'::regclass, n, p) FROM generate_series(0, 7) n, (VALUES (false), (true)) v(p) ORDER BY n, p;
> pg_get_indexdef
> CREATE UNIQUE INDEX ei ON public.e USING btree (lower((v)::text) DESC, ((a + b)) NULLS FIRST, s text_pattern_ops DESC NULLS LAST, ((a)::text), COALESCE(a, b)) INCLUDE (g) NULLS NOT DISTINCT WITH (fillfactor='70', deduplicate_items=off) WHERE ((a > 0) AND f)
> CREATE UNIQUE INDEX ei ON e USING btree (lower(v::text) DESC, (a + b) NULLS FIRST, s text_pattern_ops DESC NULLS LAST, (a::text), COALESCE(a, b)) INCLUDE (g) NULLS NOT DISTINCT WITH (fillfactor='70', deduplicate_items=off) WHERE a > 0 AND f
> lower((v)::text)
> lower(v::text)
> ((a + b))
> (a + b)
> s
> s
> ((a)::text)
> (a::text)
> COALESCE(a, b)
> COALESCE(a, b)
> g
> g
>
>
SELECT pg_get_expr(indexprs, indrelid), pg_get_expr(indpred, indrelid, true) FROM pg_index WHERE indexrelid = 'ei'::regclass;
> pg_get_expr | pg_get_expr
> lower((v)::text), (a + b), (a)::text, COALESCE(a, b) | a > 0 AND f
CREATE TABLE k (a int, b int, c int, PRIMARY KEY (a, b) INCLUDE (c) WITH (fillfactor = 50), UNIQUE NULLS NOT DISTINCT (c) DEFERRABLE INITIALLY DEFERRED, FOREIGN KEY (b, c) REFERENCES k MATCH FULL ON UPDATE CASCADE ON DELETE SET NULL (c) DEFERRABLE, CHECK (a > 0) NOT ENFORCED);
ALTER TABLE k ADD FOREIGN KEY (a, c) REFERENCES k ON DELETE RESTRICT NOT VALID;
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'k'::regclass ORDER BY conname;
> conname | pg_get_constraintdef
> k_a_c_fkey | FOREIGN KEY (a, c) REFERENCES k(a, b) ON DELETE RESTRICT NOT VALID
> k_a_check | CHECK ((a > 0)) NOT ENFORCED
> k_a_not_null | NOT NULL a
> k_b_c_fkey | FOREIGN KEY (b, c) REFERENCES k(a, b) MATCH FULL ON UPDATE CASCADE ON DELETE SET NULL (c) DEFERRABLE
> k_b_not_null | NOT NULL b
> k_c_key | UNIQUE NULLS NOT DISTINCT (c) DEFERRABLE INITIALLY DEFERRED
> k_pkey | PRIMARY KEY (a, b) INCLUDE (c)

-- A duplicate is reported by the expressions of its key.
CREATE TABLE u (name varchar(9), a int);
CREATE UNIQUE INDEX ON u (lower(name), (a + 1));
INSERT INTO u VALUES ('A', 1), ('a', 1);
> ERROR 23505: duplicate key value violates unique constraint "u_lower_expr_idx"
> DETAIL: Key (lower(name::text), (a + 1))=(a, 2) already exists.
> NAMES: public, u, u_lower_expr_idx

-- Definitions follow a rename, and an oid that means nothing has none.
ALTER TABLE u RENAME name TO "Full name";
SELECT indexdef FROM pg_indexes WHERE tablename = 'u';
> indexdef
> CREATE UNIQUE INDEX u_lower_expr_idx ON public.u USING btree (lower(("Full name")::text), ((a + 1)))
SELECT pg_get_indexdef(0), pg_get_constraintdef(0), pg_get_viewdef(0), pg_get_viewdef('u');
> pg_get_indexdef | pg_get_constraintdef | pg_get_viewdef | pg_get_viewdef
> NULL | NULL | NULL | NULL
