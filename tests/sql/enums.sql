CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');
CREATE TYPE mood AS ENUM ();
> ERROR 42710: type "mood" already exists
CREATE TYPE long AS ENUM ('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa');
> ERROR 42602: invalid enum label "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
> DETAIL: Labels must be 63 bytes or less.
CREATE TABLE mood (a int);
> ERROR 42710: type "mood" already exists
> HINT: A relation has an associated type of the same name, so you must use a name that doesn't conflict with any existing type.
CREATE TABLE person (name text, m mood DEFAULT 'ok', ms mood[]);
CREATE TYPE person AS ENUM ();
> ERROR 42710: type "person" already exists
CREATE INDEX ON person (m);
INSERT INTO person VALUES ('a', 'happy', '{ok,sad}'), ('b', 'sad', NULL), ('c', DEFAULT, ARRAY['happy']::mood[]);
> (3)
INSERT INTO person VALUES ('d', 'angry');
> ERROR 22P02: invalid input value for enum mood: "angry"
> POSITION: 33
INSERT INTO person VALUES ('d', 'ok'::text);
> ERROR 42804: column "m" is of type mood but expression is of type text
> HINT: You will need to rewrite or cast the expression.
> POSITION: 33
SELECT *, pg_typeof(m), pg_typeof(ms), m::text || '!', to_json(m) FROM person ORDER BY m;
> name | m | ms | pg_typeof | pg_typeof | ?column? | to_json
> b | sad | NULL | mood | mood[] | sad! | "sad"
> c | ok | {happy} | mood | mood[] | ok! | "ok"
> a | happy | {ok,sad} | mood | mood[] | happy! | "happy"
SELECT name FROM person WHERE m = 'ok'::text;
> ERROR 42883: operator does not exist: mood = text
> HINT: No operator matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 33
SELECT name FROM person WHERE m IN ('ok', 'sad') AND m <> ALL ('{sad}') OR 'sad' = ANY (ms) ORDER BY 1;
> name
> a
> c
SELECT min(m), max(m), array_agg(m ORDER BY m DESC) FROM person;
> min | max | array_agg
> sad | happy | {happy,ok,sad}

-- New labels take their place in an index that was built before.
ALTER TYPE mood ADD VALUE 'meh' BEFORE 'ok';
ALTER TYPE mood ADD VALUE 'glum' AFTER 'sad';
ALTER TYPE mood ADD VALUE 'worst' BEFORE 'sad';
ALTER TYPE mood ADD VALUE 'best';
ALTER TYPE mood ADD VALUE 'best';
> ERROR 42710: enum label "best" already exists
ALTER TYPE mood ADD VALUE IF NOT EXISTS 'best';
> NOTICE 42710: enum label "best" already exists, skipping
ALTER TYPE mood ADD VALUE 'x' AFTER 'y';
> ERROR 22023: "y" is not an existing enum label
ALTER TYPE mood DROP VALUE 'best';
> ERROR 0A000: dropping an enum value is not implemented
> POSITION: 17
INSERT INTO person VALUES ('d', 'meh'), ('e', 'glum'), ('f', 'worst');
> (3)
SET enable_seqscan = off;
SELECT name, m FROM person WHERE m > 'worst' AND m <= 'ok' ORDER BY m;
> name | m
> b | sad
> e | glum
> d | meh
> c | ok
RESET enable_seqscan;
SELECT enum_first(NULL::mood), enum_last(NULL::mood), enum_range(NULL::mood), enum_range('meh'::mood, NULL);
> enum_first | enum_last | enum_range | enum_range
> worst | best | {worst,sad,glum,meh,ok,happy,best} | {meh,ok,happy,best}
SELECT enumlabel, enumsortorder FROM pg_enum WHERE enumtypid = 'mood'::regtype ORDER BY 2;
> enumlabel | enumsortorder
> worst | 0
> sad | 1
> glum | 1.25
> meh | 1.5
> ok | 2
> happy | 3
> best | 4
ALTER TYPE mood RENAME VALUE 'meh' TO 'fair';
ALTER TYPE mood RENAME VALUE 'meh' TO 'x';
> ERROR 22023: "meh" is not an existing enum label
ALTER TYPE mood RENAME VALUE 'ok' TO 'fair';
> ERROR 42710: enum label "fair" already exists
SELECT m FROM person WHERE name = 'd';
> m
> fair

-- A new label can be used at once only if its type is new too.
BEGIN;
ALTER TYPE mood ADD VALUE 'new';
SELECT 'new'::mood;
> ERROR 55P04: unsafe use of new value "new" of enum type mood
> HINT: New enum values must be committed before they can be used.
> POSITION: 8
ROLLBACK;
BEGIN;
CREATE TYPE size AS ENUM ('s');
ALTER TYPE size ADD VALUE 'm';
SELECT 'm'::size;
> size
> m
SELECT 'm'::size = 'ok'::mood;
> ERROR 42883: operator does not exist: size = mood
> HINT: No operator matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 18
ROLLBACK;

-- Names follow the search path.
CREATE SCHEMA other;
ALTER TYPE mood SET SCHEMA other;
ALTER TYPE other.mood RENAME TO "Mood";
SELECT 'ok'::mood;
> ERROR 42704: type "mood" does not exist
> POSITION: 14
SELECT format_type(atttypid, atttypmod), pg_type_is_visible(atttypid) FROM pg_attribute
  WHERE attrelid = 'person'::regclass AND attnum > 1 ORDER BY attnum;
> format_type | pg_type_is_visible
> other."Mood" | f
> other."Mood"[] | f
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'person'::regclass;
> pg_get_expr
> 'ok'::other."Mood"
SET search_path = public, other;
SELECT '"Mood"[]'::regtype, '{ok}'::"_Mood";
> regtype | _Mood
> "Mood"[] | {ok}
SELECT typname, typtype, typcategory, typlen, typelem::regtype, typarray::regtype FROM pg_type
  WHERE typnamespace = 'other'::regnamespace ORDER BY 1;
> typname | typtype | typcategory | typlen | typelem | typarray
> Mood | e | E | 4 | - | "Mood"[]
> _Mood | b | A | -1 | "Mood" | -
COMMENT ON TYPE "Mood" IS 'how one feels';
SELECT obj_description('"Mood"'::regtype, 'pg_type');
> obj_description
> how one feels
ALTER TYPE "_Mood" RENAME TO x;
> ERROR 42809: cannot alter array type "Mood"[]
> HINT: You can alter type "Mood", which will alter the array type as well.
ALTER DOMAIN "Mood" RENAME TO x;
> ERROR 42809: "Mood" is not a domain
ALTER TYPE person RENAME TO x;
> ERROR 42809: person is a table's row type
> HINT: Use ALTER TABLE instead.
ALTER TYPE person ADD VALUE 'x';
> ERROR 42809: person is not an enum

-- How migration tools take a label away.
CREATE TYPE fewer AS ENUM ('worst', 'sad', 'glum', 'fair', 'ok', 'happy');
ALTER TABLE person ALTER m TYPE fewer;
> ERROR 42804: column "m" cannot be cast automatically to type fewer
> HINT: You might need to specify "USING m::fewer".
ALTER TABLE person ALTER m TYPE fewer USING m::text::fewer;
> ERROR 42804: default for column "m" cannot be cast automatically to type fewer
ALTER TABLE person ALTER m DROP DEFAULT, ALTER m TYPE fewer USING m::text::fewer;
SELECT name, m FROM person ORDER BY m;
> name | m
> f | worst
> b | sad
> e | glum
> d | fair
> c | ok
> a | happy

CREATE VIEW labels AS SELECT enum_range(NULL::"Mood")::text;
SELECT pg_get_viewdef('labels');
> pg_get_viewdef
>  SELECT (enum_range(NULL::"Mood"))::text AS enum_range;
DROP TYPE "Mood";
> ERROR 2BP01: cannot drop type "Mood" because other objects depend on it
> DETAIL: column ms of table person depends on type "Mood"[]
> view labels depends on type "Mood"
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP DOMAIN "Mood";
> ERROR 42809: "Mood" is not a domain
DROP TYPE "_Mood";
> ERROR 2BP01: cannot drop type "Mood"[] because type "Mood" requires it
> HINT: You can drop type "Mood" instead.
DROP TYPE person;
> ERROR 2BP01: cannot drop type person because table person requires it
> HINT: You can drop table person instead.
DROP TYPE int4;
> ERROR 2BP01: cannot drop type integer because it is required by the database system
DROP TYPE IF EXISTS nothing, nowhere.nothing;
> NOTICE 00000: type "nothing" does not exist, skipping
> NOTICE 00000: schema "nowhere" does not exist, skipping
DROP TYPE nothing;
> ERROR 42704: type "nothing" does not exist
DROP SCHEMA other CASCADE;
> NOTICE 00000: drop cascades to 3 other objects
> DETAIL: drop cascades to type "Mood"
> drop cascades to column ms of table person
> drop cascades to view labels
SELECT * FROM person WHERE name = 'a';
> name | m
> a | happy

-- However many labels are added at one place, enumsortorder keeps them apart.
CREATE TYPE crowded AS ENUM ('first', 'last');
DO $$ BEGIN FOR n IN 1..40 LOOP EXECUTE format('ALTER TYPE crowded ADD VALUE %L BEFORE %L', n, 'last'); END LOOP; END $$;
SELECT count(DISTINCT enumsortorder), array_agg(enumlabel::text ORDER BY enumsortorder) = enum_range(NULL::crowded)::text[] FROM pg_enum WHERE enumtypid = 'crowded'::regtype;
> count | ?column?
> 42 | t
