-- A view that reads a whole row depends on none of its columns, and follows their changes.
CREATE TABLE part (old text, id int, name text);
INSERT INTO part VALUES ('x', 1, 'bolt');
> (1)
CREATE VIEW as_row AS SELECT part FROM part;
CREATE VIEW as_json AS SELECT id, to_json(p) FROM part p;
CREATE MATERIALIZED VIEW kept AS SELECT to_json(p) FROM part p;
> (1)
CREATE FUNCTION parts() RETURNS SETOF json BEGIN ATOMIC SELECT to_json(p) FROM part p; END;
ALTER TABLE part DROP old, ADD price int DEFAULT 3, ALTER name TYPE bytea USING name::bytea;
REFRESH MATERIALIZED VIEW kept;
SELECT * FROM as_row, as_json, kept, parts();
> part | id | to_json | to_json | parts
> (1,"\\x626f6c74",3) | 1 | {"id":1,"name":"\\x626f6c74","price":3} | {"id":1,"name":"\\x626f6c74","price":3} | {"id":1,"name":"\\x626f6c74","price":3}
SELECT pg_get_viewdef('as_json');
> pg_get_viewdef
>  SELECT id,
>     to_json(p.*) AS to_json
>    FROM part p;
ALTER TABLE part DROP id;
> ERROR 2BP01: cannot drop column id of table part because other objects depend on it
> DETAIL: view as_json depends on column id of table part
> HINT: Use DROP ... CASCADE to drop the dependent objects too.

-- The row of a child or of a typed table stands for a row of its parent or of its type.
CREATE TABLE animal (name text, legs int);
CREATE TABLE bird (wings int, legs int, name text);
ALTER TABLE bird INHERIT animal;
CREATE TABLE parrot (words int) INHERITS (bird);
INSERT INTO parrot VALUES (2, 2, 'Polly', 40);
> (1)
SELECT parrot::bird, parrot::animal, parrot::bird::animal, NULL::parrot::animal IS NULL AS absent FROM parrot;
> parrot | parrot | parrot | absent
> (2,2,Polly) | (Polly,2) | (Polly,2) | t
SELECT animal::bird FROM animal;
> ERROR 42846: cannot cast type animal to bird
> POSITION: 14
CREATE TYPE shape AS (sides int);
CREATE TABLE square OF shape;
INSERT INTO square VALUES (4);
> (1)
SELECT square::shape FROM square;
> square
> (4)

-- A function of a row can be written as its field, and a field as a function.
CREATE FUNCTION greeting(animal) RETURNS text RETURN 'Hello, ' || $1.name;
SELECT a.greeting, (a).greeting, legs(a), a.to_json, (-legs).abs FROM animal a;
> greeting | greeting | legs | to_json | abs
> Hello, Polly | Hello, Polly | 2 | {"name":"Polly","legs":2} | 2
SELECT greeting(p), p.greeting FROM parrot p;
> greeting | greeting
> Hello, Polly | Hello, Polly
SELECT a.farewell FROM animal a;
> ERROR 42703: column a.farewell does not exist
> POSITION: 8
SELECT farewell(a) FROM animal a;
> ERROR 42883: function farewell(animal) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 8

-- Definitions name the fields of records.
CREATE FUNCTION two(OUT first int, OUT second text) LANGUAGE sql AS $$ SELECT 1, 'b' $$;
CREATE VIEW of_call AS SELECT (two()).second, (pair).first FROM (SELECT two() AS pair) s;
CREATE VIEW of_set AS SELECT (entry).* FROM (SELECT json_each('{"a": 1}') AS entry) s;
CREATE VIEW of_row AS WITH c AS (SELECT ROW(1, 2) AS r) SELECT (r).f2 FROM c;
SELECT pg_get_viewdef(name) FROM unnest('{of_call,of_set,of_row}'::text[]) name;
> pg_get_viewdef
>  SELECT (two()).second AS second,
>     (pair).first AS first
>    FROM ( SELECT two() AS pair) s;
>  SELECT (entry).key AS key,
>     (entry).value AS value
>    FROM ( SELECT json_each('{"a": 1}'::json) AS entry) s;
>  WITH c AS (
>          SELECT ROW(1, 2) AS r
>         )
>  SELECT (r).f2 AS f2
>    FROM c;
SELECT * FROM of_call, of_set, of_row;
> second | first | key | value | f2
> b | 1 | a | 1 | 2

-- An update that would leave a row as it is can be skipped.
CREATE TABLE price (id int, amount numeric);
INSERT INTO price VALUES (1, 1.0), (2, NULL), (3, 1.00);
> (3)
CREATE TRIGGER skip BEFORE UPDATE ON price FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
UPDATE price SET amount = amount RETURNING id;
> id
UPDATE price SET amount = 1.0 RETURNING id;
> id
> 2
> 3
CREATE TRIGGER late AFTER UPDATE ON price FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
UPDATE price SET amount = 2;
> ERROR 39P01: suppress_redundant_updates_trigger: must be called before update
SELECT suppress_redundant_updates_trigger();
> ERROR 39P01: suppress_redundant_updates_trigger: must be called as trigger

-- A rule that reads whole rows follows their columns too.
CREATE TABLE watched (a int, b text);
CREATE TABLE history (was json);
CREATE RULE noted AS ON UPDATE TO watched DO INSERT INTO history VALUES (to_json(old));
INSERT INTO watched VALUES (1, 'x');
> (1)
ALTER TABLE watched DROP a, ADD c int;
UPDATE watched SET c = 1;
> (1)
TABLE history;
> was
> {"b":"x","c":null}

-- A view follows the fields that it reads when earlier ones go.
CREATE TABLE tool (a int, b text, c int, d text);
INSERT INTO tool VALUES (1, 'b', 3, 'd');
> (1)
CREATE FUNCTION tools() RETURNS SETOF tool LANGUAGE sql AS 'TABLE tool';
CREATE VIEW listed AS SELECT c, n FROM tools() WITH ORDINALITY t (a, b, c, d, n) WHERE d = 'd';
CREATE VIEW picked AS SELECT (t).d, ROW(5, 'six', 7, 'eight')::tool AS built FROM (SELECT tool AS t FROM tool) s;
ALTER TABLE tool ADD e int;
ALTER TABLE tool DROP b;
SELECT * FROM listed, picked;
> c | n | d | built
> 3 | 1 | d | (5,7,eight,)
SELECT pg_get_viewdef('listed'), pg_get_viewdef('picked');
> pg_get_viewdef | pg_get_viewdef
>  SELECT c,
>     n
>    FROM tools() WITH ORDINALITY t(a, c, d, n)
>   WHERE (d = 'd'::text); |  SELECT (t).d AS d,
>     ROW(5, 7, 'eight'::text, NULL)::tool AS built
>    FROM ( SELECT tool.*::tool AS t
>            FROM tool) s;
ALTER TABLE tool DROP c;
> ERROR 2BP01: cannot drop column c of table tool because other objects depend on it
> DETAIL: view listed depends on column c of table tool
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
