-- Stored values follow their type, however deep they are.
CREATE TYPE address AS (street text, zip int);
CREATE DOMAIN known_address AS address;
CREATE TYPE contact AS (name text, home known_address);
CREATE TABLE person (id int PRIMARY KEY, home address DEFAULT '(none,0)' CHECK (home <> '(bad,0)'::address), others address[], friend contact);
INSERT INTO person VALUES (1, '(Elm,10)', '{"(Oak,20)",NULL}', ('Bo', '(Ash,30)'));
> (1)
ALTER TABLE person ADD work address DEFAULT '(Mill,40)';
CREATE VIEW fixed AS SELECT '(Main,1)'::address AS place, home FROM person WHERE id = 1;
CREATE MATERIALIZED VIEW homes AS SELECT home FROM person;
> (1)
ALTER TYPE address ADD ATTRIBUTE city text;
INSERT INTO person (id) VALUES (2);
> (1)
INSERT INTO person (id, home) VALUES (3, '(Fir,50,Rome)');
> (1)
INSERT INTO person (id, home) VALUES (4, '(bad,0,)');
> ERROR 23514: new row for relation "person" violates check constraint "person_home_check"
> DETAIL: Failing row contains (4, (bad,0,), null, null, (Mill,40,)).
> NAMES: public, person, person_home_check
SELECT * FROM person ORDER BY id;
> id | home | others | friend | work
> 1 | (Elm,10,) | {"(Oak,20,)",NULL} | (Bo,"(Ash,30,)") | (Mill,40,)
> 2 | (none,0,) | NULL | NULL | (Mill,40,)
> 3 | (Fir,50,Rome) | NULL | NULL | (Mill,40,)
TABLE fixed;
> place | home
> (Main,1,) | (Elm,10,)
SELECT id FROM person WHERE home = '(Elm,10,)'::address;
> id
> 1
ALTER TYPE address RENAME ATTRIBUTE zip TO code;
ALTER TYPE contact RENAME ATTRIBUTE name TO nickname;
SELECT to_json(person) FROM person ORDER BY id;
> to_json
> {"id":1,"home":{"street":"Elm","code":10,"city":null},"others":[{"street":"Oak","code":20,"city":null},null],"friend":{"nickname":"Bo","home":{"street":"Ash","code":30,"city":null}},"work":{"street":"Mill","code":40,"city":null}}
> {"id":2,"home":{"street":"none","code":0,"city":null},"others":null,"friend":null,"work":{"street":"Mill","code":40,"city":null}}
> {"id":3,"home":{"street":"Fir","code":50,"city":"Rome"},"others":null,"friend":null,"work":{"street":"Mill","code":40,"city":null}}
UPDATE person SET home.city = 'Oslo' WHERE id = 1 RETURNING home, old.home;
> home | home
> (Elm,10,Oslo) | (Elm,10,)
ALTER TYPE address DROP ATTRIBUTE street;
SELECT id, (home).*, others[1].code, (friend).home, work FROM person ORDER BY id;
> id | code | city | code | home | work
> 1 | 10 | Oslo | 20 | (30,) | (40,)
> 2 | 0 | NULL | NULL | NULL | (40,)
> 3 | 50 | Rome | NULL | NULL | (40,)
TABLE homes;
> home
> (10,)
ALTER TYPE address ALTER ATTRIBUTE code TYPE text;
> ERROR 0A000: cannot alter type "address" because column "person.others" uses it
VACUUM FULL person;
ALTER TYPE address RENAME ATTRIBUTE code TO zip;
SELECT to_json(home) FROM person ORDER BY id;
> to_json
> {"zip":10,"city":"Oslo"}
> {"zip":0,"city":null}
> {"zip":50,"city":"Rome"}
BEGIN;
ALTER TYPE address DROP ATTRIBUTE zip;
ROLLBACK;
SELECT home FROM person ORDER BY id;
> home
> (10,Oslo)
> (0,)
> (50,Rome)
-- The row type of a table.
CREATE TABLE item (id int, name text);
CREATE TABLE history (was item);
INSERT INTO history VALUES ((1, 'nail'));
> (1)
ALTER TABLE item ADD price int;
ALTER TABLE item ADD stock int DEFAULT 0;
> ERROR 0A000: cannot alter table "item" because column "history.was" uses its row type
ALTER TABLE item ALTER id TYPE bigint;
> ERROR 0A000: cannot alter table "item" because column "history.was" uses its row type
ALTER TABLE item DROP id;
ALTER TABLE item RENAME name TO title;
SELECT to_json(was) FROM history;
> to_json
> {"title":"nail","price":null}
-- Typed tables.
CREATE TYPE pair AS (a int, b text);
CREATE TABLE pairs OF pair (a WITH OPTIONS PRIMARY KEY, b DEFAULT 'x', CHECK (a > 0));
INSERT INTO pairs VALUES (1);
> (1)
CREATE TABLE bad OF pair (c NOT NULL);
> ERROR 42703: column "c" does not exist
CREATE TABLE bad OF pair (a GENERATED ALWAYS AS IDENTITY);
> ERROR 0A000: identity columns are not supported on typed tables
CREATE TABLE bad OF item;
> ERROR 42809: type item is the row type of another table
> DETAIL: A typed table must use a stand-alone composite type created with CREATE TYPE.
CREATE TABLE bad OF known_address;
> ERROR 42809: type known_address is not a composite type
ALTER TABLE pairs ADD c int;
> ERROR 42809: cannot add column to typed table
ALTER TABLE pairs DROP b;
> ERROR 42809: cannot drop column from typed table
ALTER TABLE pairs RENAME b TO c;
> ERROR 42809: cannot rename column of typed table
ALTER TABLE pairs INHERIT item;
> ERROR 42809: cannot change inheritance of typed table
ALTER TYPE pair ADD ATTRIBUTE c int;
> ERROR 2BP01: cannot alter type "pair" because it is the type of a typed table
> HINT: Use ALTER ... CASCADE to alter the typed tables too.
ALTER TYPE pair ADD ATTRIBUTE c int CASCADE, ALTER ATTRIBUTE a TYPE bigint CASCADE;
ALTER TYPE pair RENAME ATTRIBUTE b TO label CASCADE;
SELECT *, pg_typeof(a) FROM pairs;
> a | label | c | pg_typeof
> 1 | x | NULL | bigint
CREATE TABLE similar_pairs (a bigint, label text);
ALTER TABLE similar_pairs OF pair;
> ERROR 42804: table is missing column "c"
ALTER TYPE pair DROP ATTRIBUTE c CASCADE;
ALTER TABLE similar_pairs OF pair;
ALTER TABLE item OF pair;
> ERROR 42804: table has column "title" where type requires "a"
ALTER TABLE item NOT OF;
> ERROR 42809: "item" is not a typed table
SELECT table_name, reloftype::regtype, is_typed, user_defined_type_name FROM information_schema.tables JOIN pg_class ON relname = table_name WHERE table_name LIKE '%pairs' ORDER BY 1;
> table_name | reloftype | is_typed | user_defined_type_name
> pairs | pair | YES | pair
> similar_pairs | pair | YES | pair
DROP TYPE pair;
> ERROR 2BP01: cannot drop type pair because other objects depend on it
> DETAIL: table pairs depends on type pair
> table similar_pairs depends on type pair
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER TABLE pairs NOT OF;
DROP TYPE pair CASCADE;
> NOTICE 00000: drop cascades to table similar_pairs
