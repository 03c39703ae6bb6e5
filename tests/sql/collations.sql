-- Orders.
CREATE TABLE words (id int PRIMARY KEY, plain text, en text COLLATE "en-x-icu", sv varchar(20) COLLATE "sv-x-icu");
INSERT INTO words SELECT n, w, w, w FROM unnest('{zebra,Äpfel,apple,Apple,Öl,ore,_x,10,9,Zoo,a b,ab}'::text[]) WITH ORDINALITY u(w, n);
> (12)
SELECT array_agg(plain ORDER BY plain), array_agg(en ORDER BY en), array_agg(sv ORDER BY sv DESC) FROM words;
> array_agg | array_agg | array_agg
> {10,9,Apple,Zoo,_x,"a b",ab,apple,ore,zebra,Äpfel,Öl} | {_x,10,9,"a b",ab,Äpfel,apple,Apple,Öl,ore,zebra,Zoo} | {Öl,Äpfel,Zoo,zebra,ore,Apple,apple,ab,"a b",9,10,_x}
SELECT en FROM words ORDER BY en LIMIT 5;
> en
> _x
> 10
> 9
> a b
> ab
SELECT sv FROM words ORDER BY sv COLLATE "POSIX" LIMIT 5;
> sv
> 10
> 9
> Apple
> Zoo
> _x
SELECT DISTINCT sv FROM words WHERE sv > 'z' ORDER BY 1;
> sv
> zebra
> Zoo
> Äpfel
> Öl
SELECT min(en), max(en), min(sv), max(sv), max(plain), max(plain COLLATE "de-x-icu") FROM words;
> min | max | min | max | max | max
> _x | Zoo | _x | Öl | Öl | Zoo
SELECT greatest(en, 'b'), least(sv, 'b'), en BETWEEN 'a' AND 'b', ROW(sv, 1) < ROW('b', 2), ARRAY[en] < ARRAY['b'] FROM words WHERE id = 2;
> greatest | least | ?column? | ?column? | ?column?
> b | b | t | f | t
SELECT en, rank() OVER (ORDER BY en) FROM words WHERE id < 5;
> en | rank
> Äpfel | 1
> apple | 2
> Apple | 3
> zebra | 4
SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY sv), rank('b') WITHIN GROUP (ORDER BY en), string_agg(DISTINCT en, ' ') FROM words;
> percentile_disc | rank | string_agg
> apple | 9 | _x 10 9 a b ab Äpfel apple Apple Öl ore zebra Zoo
SELECT left(en, 1), count(*) FROM words WHERE id < 5 GROUP BY ROLLUP (1) ORDER BY 1;
> left | count
> a | 1
> A | 1
> Ä | 1
> z | 1
> NULL | 4
SELECT en FROM words WHERE id < 3 UNION SELECT 'b' ORDER BY 1;
> en
> Äpfel
> b
> zebra
SELECT array_sort(array_agg(sv)) FROM words;
> array_sort
> {_x,10,9,"a b",ab,apple,Apple,ore,zebra,Zoo,Äpfel,Öl}
WITH w AS MATERIALIZED (SELECT sv || '' AS s FROM words) SELECT s FROM w ORDER BY s DESC LIMIT 2;
> s
> Öl
> Äpfel
-- Which collation applies.
SELECT collation for (en), collation for (plain), collation for (en || plain), collation for (en || sv), collation for ('x') FROM words LIMIT 1;
> pg_collation_for | pg_collation_for | pg_collation_for | pg_collation_for | pg_collation_for
> "en-x-icu" | "default" | "en-x-icu" | NULL | NULL
SELECT en < sv FROM words;
> ERROR 42P22: could not determine which collation to use for string comparison
> HINT: Use the COLLATE clause to set the collation explicitly.
SELECT en < sv COLLATE "C" FROM words WHERE id = 1;
> ?column?
> f
CREATE FUNCTION error_of(query text) RETURNS text LANGUAGE plpgsql
AS $$ BEGIN EXECUTE query; RETURN NULL; EXCEPTION WHEN collation_mismatch THEN RETURN SQLERRM; END $$;
SELECT error_of('SELECT en COLLATE "C" < sv COLLATE "POSIX" FROM words');
> error_of
> collation mismatch between explicit collations "C" and "POSIX"
SELECT error_of('SELECT en FROM words UNION SELECT sv FROM words');
> error_of
> collation mismatch between implicit collations "en-x-icu" and "sv-x-icu"
SELECT lower(en || sv) FROM words;
> ERROR 42P22: could not determine which collation to use for lower() function
> HINT: Use the COLLATE clause to set the collation explicitly.
SELECT id COLLATE "C" FROM words;
> ERROR 42804: collations are not supported by type integer
> POSITION: 11
SELECT 'a' COLLATE nothing;
> ERROR 42704: collation "nothing" for encoding "UTF8" does not exist
> POSITION: 12
CREATE TABLE undecided AS SELECT en || sv AS joined FROM words;
> ERROR 42P22: no collation was derived for column "joined" with collatable type text
> HINT: Use the COLLATE clause to set the collation explicitly.
CREATE TABLE copied AS SELECT en, plain COLLATE "sv-x-icu" AS p, upper(sv) AS u FROM words;
> (12)
CREATE VIEW shown AS SELECT en, plain COLLATE "sv-x-icu" AS p FROM words ORDER BY sv COLLATE "C";
SELECT table_name, column_name, collation_name FROM information_schema.columns WHERE table_name IN ('copied', 'shown') ORDER BY 1, 2;
> table_name | column_name | collation_name
> copied | en | en-x-icu
> copied | p | sv-x-icu
> copied | u | sv-x-icu
> shown | en | en-x-icu
> shown | p | sv-x-icu
SELECT pg_get_viewdef('shown');
> pg_get_viewdef
>  SELECT en,
>     (plain COLLATE "sv-x-icu") AS p
>    FROM words
>   ORDER BY (sv COLLATE "C");
SELECT max(p) FROM shown;
> max
> Öl
-- Letters.
SELECT upper('straße é' COLLATE "de-x-icu"), upper('é'), lower('İI' COLLATE "tr-x-icu"), initcap('élan o''neil' COLLATE "en-x-icu");
> upper | upper | lower | initcap
> STRASSE É | é | iı | Élan O'neil
SELECT upper('ßé' COLLATE pg_c_utf8), upper('ßé' COLLATE pg_unicode_fast), casefold('Maße' COLLATE pg_unicode_fast), lower('ΑΣ' COLLATE unicode);
> upper | upper | casefold | lower
> ßÉ | SSÉ | masse | ας
SELECT en ILIKE 'äp%', plain ILIKE 'äp%', en ~* '^äp', en ~ '^[[:upper:]]', plain ~ '^\w', regexp_replace(en, '\w', 'x', 'g') FROM words WHERE id = 2;
> ?column? | ?column? | ?column? | ?column? | ?column? | regexp_replace
> t | f | t | t | f | xxxxx
-- Indexes.
CREATE INDEX by_en ON words (en);
CREATE INDEX by_plain ON words (plain COLLATE "sv-x-icu" DESC);
CREATE INDEX by_lower ON words (lower(sv));
CREATE INDEX by_pattern ON words (sv varchar_pattern_ops);
CREATE INDEX ON words ((en || sv));
> ERROR 42P22: could not determine which collation to use for index expression
> HINT: Use the COLLATE clause to set the collation explicitly.
SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = 'words'::regclass ORDER BY 1;
> pg_get_indexdef
> CREATE INDEX by_en ON public.words USING btree (en)
> CREATE INDEX by_lower ON public.words USING btree (lower((sv)::text))
> CREATE INDEX by_pattern ON public.words USING btree (sv varchar_pattern_ops)
> CREATE INDEX by_plain ON public.words USING btree (plain COLLATE "sv-x-icu" DESC)
> CREATE UNIQUE INDEX words_pkey ON public.words USING btree (id)
SET enable_seqscan = off;
SET enable_bitmapscan = off;
EXPLAIN (COSTS OFF) SELECT id FROM words WHERE en > 'b' ORDER BY en;
> QUERY PLAN
> Index Scan using by_en on words
>   Index Cond: (en > 'b'::text)
SELECT en FROM words WHERE en > 'b';
> en
> Öl
> ore
> zebra
> Zoo
EXPLAIN (COSTS OFF) SELECT id FROM words WHERE en = 'ab';
> QUERY PLAN
> Index Scan using by_en on words
>   Index Cond: (en = 'ab'::text)
EXPLAIN (COSTS OFF) SELECT id FROM words WHERE en IN ('ab', 'ore');
> QUERY PLAN
> Index Scan using by_en on words
>   Index Cond: (en = ANY ('{ab,ore}'::text[]))
EXPLAIN (COSTS OFF) SELECT id FROM words ORDER BY plain COLLATE "sv-x-icu";
> QUERY PLAN
> Index Scan Backward using by_plain on words
EXPLAIN (COSTS OFF) SELECT id FROM words ORDER BY en COLLATE "sv-x-icu";
> QUERY PLAN
> Sort
>   Sort Key: ((en)::text) COLLATE "sv-x-icu"
>   ->  Seq Scan on words
>         Disabled: true
EXPLAIN (COSTS OFF) SELECT id FROM words WHERE en LIKE 'ap%';
> QUERY PLAN
> Seq Scan on words
>   Disabled: true
>   Filter: (en ~~ 'ap%'::text)
SELECT id FROM words WHERE sv LIKE 'ap%';
> id
> 3
SELECT id FROM words WHERE sv = 'apple';
> id
> 3
EXPLAIN (COSTS OFF) SELECT id FROM words WHERE lower(sv) = 'öl';
> QUERY PLAN
> Index Scan using by_lower on words
>   Index Cond: (lower((sv)::text) = 'öl'::text)
SELECT id FROM words WHERE lower(sv) = 'öl';
> id
> 5
EXPLAIN (COSTS OFF) SELECT max(en) FROM words;
> QUERY PLAN
> Result
>   InitPlan 1
>     ->  Limit
>           ->  Index Only Scan Backward using by_en on words
>                 Index Cond: (en IS NOT NULL)
SELECT max(en) FROM words;
> max
> Zoo
DROP VIEW shown;
ALTER TABLE words ALTER en TYPE text COLLATE "sv-x-icu";
SELECT en FROM words WHERE en > 'b';
> en
> ore
> zebra
> Zoo
> Äpfel
> Öl
RESET ALL;
-- Nondeterministic collations.
CREATE COLLATION no_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE COLLATION no_accent (provider = icu, locale = 'und@colStrength=primary', deterministic = false);
> NOTICE 00000: using standard form "und-u-ks-level1" for ICU locale "und@colStrength=primary"
CREATE COLLATION numbers (provider = icu, locale = 'en-u-kn-true');
> NOTICE 00000: using standard form "en-u-kn" for ICU locale "en-u-kn-true"
SELECT 'a10' < 'a9' COLLATE numbers, 'É' = 'é' COLLATE no_case, 'e' = 'é' COLLATE no_case, 'e' = 'É' COLLATE no_accent;
> ?column? | ?column? | ?column? | ?column?
> f | t | f | t
CREATE TABLE users (name text COLLATE no_case PRIMARY KEY, visits int);
CREATE TABLE posts (author text COLLATE no_case REFERENCES users ON UPDATE CASCADE ON DELETE CASCADE);
CREATE TABLE others (author text REFERENCES users);
> ERROR 42P21: foreign key constraint "others_author_fkey" cannot be implemented
> DETAIL: Key columns "author" of the referencing table and "name" of the referenced table have incompatible collations: "default" and "no_case".  If either collation is nondeterministic, then both collations have to be the same.
INSERT INTO users VALUES ('Ann', 1), ('bob', 1);
> (2)
INSERT INTO users VALUES ('ANN', 1);
> ERROR 23505: duplicate key value violates unique constraint "users_pkey"
> DETAIL: Key (name)=(ANN) already exists.
> NAMES: public, users, users_pkey
INSERT INTO users VALUES ('BOB', 1) ON CONFLICT (name) DO UPDATE SET visits = users.visits + 1 RETURNING *;
> name | visits
> bob | 2
INSERT INTO posts VALUES ('ann'), ('ANN'), ('Bob');
> (3)
SELECT name, count(*) FROM users JOIN posts ON author = name GROUP BY name ORDER BY name;
> name | count
> Ann | 2
> bob | 1
SELECT count(DISTINCT author), count(*) FILTER (WHERE author IN ('aNN', 'x')), count(nullif(author, 'BOB')) FROM posts;
> count | count | count
> 2 | 2 | 2
SELECT name FROM users INTERSECT SELECT 'ANN';
> name
> ANN
SELECT name FROM users WHERE name NOT IN (SELECT upper(author) FROM posts WHERE author = 'bob');
> name
> Ann
SELECT CASE name WHEN 'ANN' THEN 1 END, name LIKE 'a_N', strpos(name, 'N'), replace(name, 'N', '-'), array_position(ARRAY['x', 'ANN'], name) FROM users ORDER BY name;
> case | ?column? | strpos | replace | array_position
> 1 | t | 2 | A-- | 2
> NULL | f | 0 | bob | NULL
SELECT name ILIKE 'a%' FROM users;
> ERROR 0A000: nondeterministic collations are not supported for ILIKE
SELECT name ~ 'a' FROM users;
> ERROR 0A000: nondeterministic collations are not supported for regular expressions
CREATE INDEX ON users (name text_pattern_ops);
> ERROR 0A000: nondeterministic collations are not supported for operator class "text_pattern_ops"
UPDATE users SET name = 'BOB' WHERE name = 'bob';
> (1)
DELETE FROM users WHERE name = 'ann';
> (1)
TABLE posts;
> author
> BOB
-- Domains, composite types, constraints and partitions.
CREATE DOMAIN early AS text COLLATE "en-x-icu" CHECK (VALUE < 'b');
SELECT 'Ä'::early, collation for ('a'::early);
> ERROR 23514: value for domain early violates check constraint "early_check"
> NAMES: public, early_check
SELECT 'Z'::early;
> early
> Z
CREATE TYPE pair AS (a text COLLATE "en-x-icu", b text);
SELECT ('a', 'x')::pair < ('B', 'x')::pair, ('x', 'a')::pair < ('x', 'B')::pair;
> ?column? | ?column?
> t | f
CREATE TABLE pairs AS SELECT ('a', 'a')::pair AS p;
> (1)
SELECT (p).a < 'B', (p).b < 'B' FROM pairs;
> ?column? | ?column?
> t | f
CREATE TABLE checked (w text COLLATE "en-x-icu" CHECK (w < 'b'), u text GENERATED ALWAYS AS (upper(w)) STORED);
INSERT INTO checked VALUES ('ä') RETURNING *;
> w | u
> ä | Ä
INSERT INTO checked VALUES ('Z');
> ERROR 23514: new row for relation "checked" violates check constraint "checked_w_check"
> DETAIL: Failing row contains (Z, Z).
> NAMES: public, checked, checked_w_check
CREATE TABLE heir (w text COLLATE "C") INHERITS (checked);
> NOTICE 00000: merging column "w" with inherited definition
> ERROR 42P21: column "w" has a collation conflict
> DETAIL: "en-x-icu" versus "C"
CREATE TABLE parts (w text COLLATE "en-x-icu") PARTITION BY RANGE (w);
CREATE TABLE first_half PARTITION OF parts FOR VALUES FROM ('a') TO ('N');
CREATE TABLE second_half PARTITION OF parts FOR VALUES FROM ('N') TO (MAXVALUE);
INSERT INTO parts VALUES ('Ä'), ('b'), ('Z'), ('o') RETURNING tableoid::regclass;
> tableoid
> first_half
> first_half
> second_half
> second_half
EXPLAIN (COSTS OFF) SELECT * FROM parts WHERE w < 'c';
> QUERY PLAN
> Seq Scan on first_half parts
>   Filter: (w < 'c'::text)
SELECT * FROM parts WHERE w < 'c' COLLATE "C";
> w
> b
> Z
-- The objects.
CREATE COLLATION no_case FROM "C";
> ERROR 42710: collation "no_case" already exists
CREATE COLLATION IF NOT EXISTS numbers (provider = icu, locale = 'en');
> NOTICE 42710: collation "numbers" already exists, skipping
CREATE COLLATION wrong (provider = icu);
> ERROR 42P17: parameter "locale" must be specified
CREATE COLLATION wrong (locale = 'C', deterministic = false);
> ERROR 0A000: nondeterministic collations not supported with this provider
CREATE COLLATION wrong (locale = 'nowhere');
> ERROR 22023: could not create locale "nowhere": No such file or directory
> DETAIL: The operating system could not find any locale data for the locale name "nowhere".
CREATE COLLATION wrong FROM "default";
> ERROR 42P17: collation "default" cannot be copied
CREATE COLLATION bytes FROM "C";
CREATE SCHEMA elsewhere;
ALTER COLLATION bytes RENAME TO raw;
ALTER COLLATION raw SET SCHEMA elsewhere;
COMMENT ON COLLATION elsewhere.raw IS 'In the order of bytes';
SELECT oid::regcollation, collprovider, collisdeterministic, collencoding, collcollate, colllocale, obj_description(oid, 'pg_collation')
FROM pg_collation WHERE oid > 16383 ORDER BY collname;
> oid | collprovider | collisdeterministic | collencoding | collcollate | colllocale | obj_description
> no_accent | i | f | -1 | NULL | und-u-ks-level1 | NULL
> no_case | i | f | -1 | NULL | und-u-ks-level2 | NULL
> numbers | i | t | -1 | NULL | en-u-kn | NULL
> elsewhere.raw | c | t | -1 | C | NULL | In the order of bytes
SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend WHERE refobjid = 'no_case'::regcollation AND objsubid > 0 ORDER BY 1;
> pg_describe_object
> column author of table posts
> column name of table users
BEGIN;
DROP COLLATION numbers;
ROLLBACK;
CREATE VIEW counted AS SELECT 'a10' < 'a9' COLLATE numbers AS less;
DROP COLLATION numbers;
> ERROR 2BP01: cannot drop collation numbers because other objects depend on it
> DETAIL: view counted depends on collation numbers
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP COLLATION numbers CASCADE;
> NOTICE 00000: drop cascades to view counted
DROP COLLATION IF EXISTS numbers;
> NOTICE 00000: collation "numbers" does not exist, skipping
DROP SCHEMA elsewhere CASCADE;
> NOTICE 00000: drop cascades to collation elsewhere.raw
