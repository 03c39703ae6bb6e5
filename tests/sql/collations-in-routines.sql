-- A function's variables have the collation of its arguments.
CREATE TABLE words (en text COLLATE "en-x-icu");
INSERT INTO words VALUES ('a');
> (1)
CREATE FUNCTION inlined(a text, b text) RETURNS boolean LANGUAGE sql AS 'SELECT a < b';
CREATE FUNCTION called(a text, b text) RETURNS boolean LANGUAGE sql AS 'SELECT 1; SELECT $1 < $2';
CREATE FUNCTION bytewise(a text, b text) RETURNS boolean LANGUAGE sql AS 'SELECT a < b COLLATE "C"';
CREATE FUNCTION with_local(n int, a text) RETURNS boolean IMMUTABLE LANGUAGE plpgsql
AS $$ DECLARE copy text := a; BEGIN RETURN copy < 'B'; END $$;
CREATE FUNCTION each_lesser(a text) RETURNS SETOF boolean LANGUAGE plpgsql AS $$ BEGIN RETURN NEXT a < 'B'; END $$;
SELECT inlined(en, 'B'), called('B', en), bytewise(en, 'B'), with_local(1, en), each_lesser(en) FROM words;
> inlined | called | bytewise | with_local | each_lesser
> t | f | f | t | t
SELECT inlined('a', 'B'), called('B', 'a'), with_local(1, 'a'), each_lesser('a');
> inlined | called | with_local | each_lesser
> f | t | f | f
SELECT inlined('a', 'B' COLLATE "en-x-icu"), with_local(1, 'a' COLLATE "en-x-icu");
> inlined | with_local
> t | t
-- Or they have one of their own.
DO $$ DECLARE a text COLLATE "en-x-icu" := 'a'; b words.en%TYPE := 'a'; c text := 'a'; BEGIN
RAISE NOTICE '% % % %', a < 'B', b < 'B', c < 'B', a < 'B' COLLATE "C"; END $$;
> NOTICE 00000: t t f f
> CONTEXT: PL/pgSQL function inline_code_block line 2 at RAISE
-- A hash table is in the order of the hashes of the text, and not of its sort keys.
INSERT INTO words SELECT chr(n) FROM generate_series(65, 75) n;
> (11)
SET enable_sort = off;
SELECT array_agg(en) FROM (SELECT en FROM words GROUP BY en) grouped;
> array_agg
> {B,a,C,J,H,I,D,E,F,K,G,A}
