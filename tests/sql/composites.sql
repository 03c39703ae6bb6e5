CREATE TYPE pair AS (a int, b varchar(3));
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE nest AS (p pair, n positive, tags text[]);
CREATE TYPE bad AS (a int, a text);
> ERROR 42701: column "a" specified more than once
SELECT '(1,x)'::pair, ' (,"a """) '::pair, ROW(1.6, 'long')::pair, ('(2,y)'::pair).b, ('(3,z)'::pair).*;
> pair | pair | row | b | a | b
> (1,x) | (,"a """) | (2,lon) | y | 3 | z
SELECT '(1)'::pair;
> ERROR 22P02: malformed record literal: "(1)"
> DETAIL: Too few columns.
> POSITION: 8
SELECT '(1,a,b)'::pair;
> ERROR 22P02: malformed record literal: "(1,a,b)"
> DETAIL: Too many columns.
> POSITION: 8
SELECT '(1,long)'::pair;
> ERROR 22001: value too long for type character varying(3)
> POSITION: 8
SELECT '1,a'::pair;
> ERROR 22P02: malformed record literal: "1,a"
> DETAIL: Missing left parenthesis.
> POSITION: 8
SELECT ROW(1)::pair;
> ERROR 42846: cannot cast type record to pair
> DETAIL: Input has too few columns.
> POSITION: 14
SELECT ROW(now(), 'a')::pair;
> ERROR 42846: cannot cast type record to pair
> DETAIL: Cannot cast type timestamp with time zone to integer in column 1.
> POSITION: 23
SELECT ('(1,a)'::pair).c;
> ERROR 42703: column "c" not found in data type pair
> POSITION: 9
SELECT (1).c;
> ERROR 42809: column notation .c applied to type integer, which is not a composite type
> POSITION: 9
SELECT '("(1,a)",0,)'::text::nest;
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check
SELECT * FROM pair;
> ERROR 42809: cannot open relation "pair"
> DETAIL: This operation is not supported for composite types.
> POSITION: 15
DROP TABLE pair;
> ERROR 42809: "pair" is not a table
> HINT: Use DROP TYPE to remove a type.
ALTER TABLE pair ADD c int;
> ERROR 42809: "pair" is a composite type
> HINT: Use ALTER TYPE instead.

CREATE TABLE t (id int, p pair, ps pair[], n nest);
INSERT INTO t VALUES (1, (1, 'a'), ARRAY[(1, 'a'), (2, 'b')]::pair[], ((3, 'c'), 4, '{x}')), (2, '(0,)', '{}', NULL);
> (2)
CREATE UNIQUE INDEX ON t (p);
INSERT INTO t VALUES (3, '(1,a)');
> ERROR 23505: duplicate key value violates unique constraint "t_p_idx"
> DETAIL: Key (p)=((1,a)) already exists.
> NAMES: public, t, t_p_idx
SELECT *, (p).a, ps[2].b, (n).p.b, p IS NULL, to_jsonb(n) FROM t ORDER BY p;
> id | p | ps | n | a | b | b | ?column? | to_jsonb
> 2 | (0,) | {} | NULL | 0 | NULL | NULL | f | NULL
> 1 | (1,a) | {"(1,a)","(2,b)"} | ("(3,c)",4,{x}) | 1 | b | c | f | {"n": 4, "p": {"a": 3, "b": "c"}, "tags": ["x"]}
SELECT id FROM t WHERE p = ROW(1, 'a')::pair AND p = ANY (ps);
> id
> 1
UPDATE t SET p.b = 'new', n.p.a = 7, ps[1].a = 9 WHERE id = 1 RETURNING *;
> id | p | ps | n
> 1 | (1,new) | {"(9,a)","(2,b)"} | ("(7,c)",4,{x})
SELECT u.* FROM t, unnest(ps) u;
> a | b
> 9 | a
> 2 | b
SELECT pg_typeof(t), pg_typeof(ARRAY[t]), (t).id, (t.*)::text, (NULL::t).id FROM t WHERE id = 2;
> pg_typeof | pg_typeof | id | t | id
> t | t[] | 2 | (2,"(0,)",{},) | NULL
CREATE VIEW v AS SELECT (p).a, ROW(id, 'x')::pair AS r FROM t;
SELECT pg_get_viewdef('v');
> pg_get_viewdef
>  SELECT (p).a AS a,
>     ROW(id, 'x'::character varying(3))::pair AS r
>    FROM t;
SELECT c.relname, c.relkind, t.typtype, t.typarray::regtype, c.relnatts FROM pg_class c JOIN pg_type t
  ON t.oid = c.reltype AND t.typrelid = c.oid WHERE c.relnamespace = 'public'::regnamespace ORDER BY 1;
> relname | relkind | typtype | typarray | relnatts
> nest | c | c | nest[] | 3
> pair | c | c | pair[] | 2
> t | r | c | t[] | 4
> v | v | c | v[] | 2

SELECT jsonb_populate_record(NULL::nest, '{"p": {"b": "x"}, "n": "5", "tags": [["a"], [1]], "other": 0}');
> jsonb_populate_record
> ("(,x)",5,"{{a},{1}}")
SELECT * FROM json_populate_record('(1,old)'::pair, '{"a": 2}');
> a | b
> 2 | old
SELECT * FROM jsonb_populate_recordset(NULL::pair, '[{"a": 1}, {"b": null}]') WITH ORDINALITY;
> a | b | ordinality
> 1 | NULL | 1
> NULL | NULL | 2
SELECT jsonb_populate_recordset(NULL::pair, '[{"a": 1}]');
> jsonb_populate_recordset
> (1,)
SELECT * FROM jsonb_populate_record(NULL::nest, '{"n": 0}');
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check
SELECT * FROM jsonb_populate_recordset(NULL::nest, '[{"n": 0}]');
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check
SELECT jsonb_populate_record(NULL::nest, '{"tags": 1}');
> ERROR 22P02: expected JSON array
> HINT: See the value of key "tags".
SELECT json_populate_record(1, '{}');
> ERROR 42804: first argument of json_populate_record must be a row type
SELECT * FROM json_to_record('{"a": 1.55, "j": {"k": "v"}, "s": "t"}') AS x (a numeric(2, 1), j jsonb, s json, d date);
> a | j | s | d
> 1.6 | {"k": "v"} | "t" | NULL
SELECT * FROM jsonb_to_recordset('[{"a": 1}, {}]') AS x (a int);
> a
> 1
> NULL
SELECT * FROM jsonb_to_recordset('[1]') AS x (a int);
> ERROR 22023: argument of jsonb_to_recordset must be an array of objects
SELECT * FROM jsonb_to_recordset('[]');
> ERROR 42601: a column definition list is required for functions returning "record"
> POSITION: 15
SELECT * FROM generate_series(1, 2) AS x (a int);
> ERROR 42601: a column definition list is only allowed for functions returning "record"
> POSITION: 43
SELECT * FROM json_each('{}') AS x (a int);
> ERROR 42601: a column definition list is redundant for a function with OUT parameters
> POSITION: 37
SELECT * FROM json_populate_record(NULL::pair, '{}') AS x (a int);
> ERROR 42601: a column definition list is redundant for a function returning a named composite type
> POSITION: 60
CREATE VIEW items AS SELECT * FROM jsonb_to_recordset('[]') AS x (a int, b varchar(2));
SELECT pg_get_viewdef('items');
> pg_get_viewdef
>  SELECT a,
>     b
>    FROM jsonb_to_recordset('[]'::jsonb) x(a integer, b character varying(2));

CREATE TYPE spare AS (a int);
ALTER TYPE spare ADD ATTRIBUTE b text, ADD ATTRIBUTE c int, ALTER ATTRIBUTE a TYPE date;
ALTER TYPE spare DROP ATTRIBUTE b;
ALTER TYPE spare RENAME ATTRIBUTE c TO d;
ALTER TYPE spare RENAME TO extra;
SELECT to_json('(2024-01-01,1)'::extra), ('(,2)'::extra).d;
> to_json | d
> {"a":"2024-01-01","d":1} | 2
ALTER TYPE extra ADD ATTRIBUTE e extra[];
> ERROR 42P16: composite type extra cannot be made a member of itself
ALTER TYPE t ADD ATTRIBUTE e int;
> ERROR 42809: "t" is not a composite type
ALTER TYPE pair ALTER ATTRIBUTE a TYPE bigint;
> ERROR 0A000: cannot alter type "pair" because column "t.ps" uses it
DROP TYPE nest;
> ERROR 2BP01: cannot drop type nest because other objects depend on it
> DETAIL: column n of table t depends on type nest
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP DOMAIN positive CASCADE;
> NOTICE 00000: drop cascades to column n of composite type nest
DROP TYPE extra, nest CASCADE;
> NOTICE 00000: drop cascades to column n of table t
