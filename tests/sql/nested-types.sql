-- A domain over an array of a domain checks both.
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN few AS positive[] CHECK (cardinality(VALUE) < 3);
CREATE TABLE t (one few, many few[]);
INSERT INTO t VALUES ('{1,2}', '{"{3}","{4,5}"}');
> (1)
INSERT INTO t (one) VALUES (ARRAY[1, 0]);
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check
INSERT INTO t (one) VALUES (ARRAY[1, 2, 3]);
> ERROR 23514: value for domain few violates check constraint "few_check"
> NAMES: public, few_check
UPDATE t SET one[1] = -1;
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check
UPDATE t SET one[1] = 7 RETURNING one, pg_typeof(one[1]), many[2], (many[2])[1], pg_typeof(many[2]), one || 1;
> one | pg_typeof | many | many | pg_typeof | ?column?
> {7,2} | positive | {4,5} | 4 | few | {7,2,1}

-- Rows whose fields have no equality can still be compared by their bytes.
CREATE TYPE doc AS (n numeric, body json);
SELECT a *= b, a *<> b FROM (VALUES (ROW(1, '{}')::doc, ROW(1, '{}')::doc), (ROW(1, '{}')::doc, ROW(1.0, '{}')::doc),
  (ROW(1, NULL)::doc, ROW(1, '{}')::doc), (ROW(1, NULL)::doc, ROW(1, NULL)::doc)) v (a, b);
> ?column? | ?column?
> t | f
> f | t
> f | t
> t | f
CREATE TYPE pair AS (n int, s text);
SELECT ROW(-1, 'a')::pair *> ROW(1, 'a')::pair, ROW(1, 'a')::pair *< ROW(1, 'ab')::pair, ROW(1, NULL)::pair *<= ROW(1, 'a')::pair;
> ?column? | ?column? | ?column?
> t | t | f
SELECT ROW(1, 'a')::pair *= ROW(1, '{}')::doc;
> ERROR 42804: cannot compare dissimilar column types integer and numeric at record column 1

-- The fields of a record show through subqueries and CTEs.
SELECT (r).*, ROW((r).*) FROM (SELECT ROW(1, 2.0) AS r) s;
> f1 | f2 | row
> 1 | 2.0 | (1,2.0)
WITH a (r) AS (SELECT jsonb_each('{"k": 1}')), b AS (SELECT * FROM a) SELECT (r).key, (r).value FROM b;
> key | value
> k | 1
CREATE FUNCTION halves(n int, OUT low int, OUT high int) LANGUAGE sql AS 'SELECT n / 2, n - n / 2';
SELECT (h).high, (h).* FROM (SELECT halves(5) AS h) s;
> high | low | high
> 3 | 2 | 3
DROP DOMAIN positive;
> ERROR 2BP01: cannot drop type positive because other objects depend on it
> DETAIL: type few depends on type positive[]
> column many of table t depends on type few[]
> column one of table t depends on type few
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
SELECT it FROM unnest(ARRAY[ROW(1, '{}')::doc]) it ORDER BY it;
> ERROR 42883: could not identify an ordering operator for type doc
> HINT: Use an explicit ordering operator or modify the query.
> POSITION: 61

-- The row of a function in FROM has the function's type.
CREATE VIEW gathered AS SELECT array_agg(it) AS pairs FROM unnest(ARRAY[ROW(1, 'a')::pair, ROW(2, 'b')::pair]) it;
SELECT pairs, pg_typeof(pairs) FROM gathered;
> pairs | pg_typeof
> {"(1,a)","(2,b)"} | pair[]
SELECT pg_get_viewdef('gathered');
> pg_get_viewdef
>  SELECT array_agg(it.*) AS pairs
>    FROM unnest(ARRAY[ROW(1, 'a'::text)::pair, ROW(2, 'b'::text)::pair]) it(n, s);
SELECT pg_typeof(it), it FROM unnest(ARRAY[ROW(1, 'a')::pair]) WITH ORDINALITY it;
> pg_typeof | it
> record | (1,a,1)
SELECT pg_typeof(it), it FROM (VALUES (1), (2)) v (k) LEFT JOIN unnest(ARRAY[ROW(1, 'a')::pair]) it ON n = k ORDER BY k;
> pg_typeof | it
> pair | (1,a)
> pair | NULL

-- The row of a child or a partition is also one of its parent.
CREATE TABLE animals (id int, name text);
CREATE TABLE birds (wings int, name text, id int);
ALTER TABLE birds INHERIT animals;
CREATE TABLE owls () INHERITS (birds);
INSERT INTO owls VALUES (2, 'Hedwig', 7);
> (1)
SELECT o::animals, to_json(o::birds::animals), NULL::owls::animals IS NULL FROM owls o;
> o | to_json | ?column?
> (7,Hedwig) | {"id":7,"name":"Hedwig"} | t
SELECT a::birds FROM animals a;
> ERROR 42846: cannot cast type animals to birds
> POSITION: 9
CREATE FUNCTION greet(a animals) RETURNS text LANGUAGE sql RETURN 'Hello, ' || a.name;
SELECT greet(o), greet(o.*) FROM owls o;
> greet | greet
> Hello, Hedwig | Hello, Hedwig
CREATE TABLE pets (it animals);
INSERT INTO pets SELECT b FROM birds b RETURNING it;
> it
> (7,Hedwig)

-- A column list gives a record its fields.
SELECT * FROM json_populate_record(NULL::record, '{"y": "2", "z": 3}') AS (x int, y numeric(3, 1));
> x | y
> NULL | 2.0
SELECT * FROM jsonb_populate_record(ROW(1, 2), '{"f1": 5}') AS (x int, y int);
> x | y
> 5 | 2
SELECT * FROM jsonb_populate_record(NULL::record, NULL) AS (x int, y int);
> x | y
> NULL | NULL
SELECT * FROM jsonb_populate_record(ROW(1, 2), '{}') AS (x int, y text);
> ERROR 42804: function return row and query-specified return row do not match
> DETAIL: Returned type integer at ordinal position 2, but query expects text.
SELECT * FROM jsonb_populate_record(NULL::record, '{}');
> ERROR 42601: a column definition list is required for functions returning "record"
> POSITION: 15
SELECT doc, jsonb_populate_record_valid(NULL::t, doc)
  FROM unnest('{"{\"one\": [1]}", "{\"one\": [0]}", "{\"one\": 1}", [], NULL}'::jsonb[]) doc;
> doc | jsonb_populate_record_valid
> {"one": [1]} | t
> {"one": [0]} | f
> {"one": 1} | f
> [] | f
> NULL | NULL
SELECT jsonb_populate_record_valid(1, '{}');
> ERROR 42804: first argument of jsonb_populate_record must be a row type

-- An error inside a domain's constraint says nothing about the input.
CREATE DOMAIN divisor AS int CHECK (1 / VALUE < 1);
SELECT pg_input_is_valid('1', 'divisor'), pg_input_is_valid('2', 'divisor');
> pg_input_is_valid | pg_input_is_valid
> f | t
SELECT pg_input_is_valid('0', 'divisor');
> ERROR 22012: division by zero

-- The domains of information_schema.
SELECT 64::information_schema.cardinal_number, 'a'::information_schema.sql_identifier, 'NO'::information_schema.yes_or_no,
  pg_typeof('a'::information_schema.character_data);
> cardinal_number | sql_identifier | yes_or_no | pg_typeof
> 64 | a | NO | information_schema.character_data
SELECT (-1)::information_schema.cardinal_number;
> ERROR 23514: value for domain information_schema.cardinal_number violates check constraint "cardinal_number_domain_check"
> NAMES: information_schema, cardinal_number_domain_check
SELECT 'yes'::information_schema.yes_or_no;
> ERROR 23514: value for domain information_schema.yes_or_no violates check constraint "yes_or_no_check"
> NAMES: information_schema, yes_or_no_check
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'information_schema'::regnamespace ORDER BY 1;
> conname | pg_get_constraintdef
> cardinal_number_domain_check | CHECK ((VALUE >= 0))
> yes_or_no_check | CHECK (((VALUE)::text = ANY ((ARRAY['YES'::character varying, 'NO'::character varying])::text[])))
CREATE VIEW standard AS SELECT relnatts::information_schema.cardinal_number FROM pg_class WHERE relname = 'birds';
TABLE standard;
> relnatts
> 3
