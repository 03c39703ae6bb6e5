-- Operators name each other before they exist.
CREATE FUNCTION near(a int, b int) RETURNS bool LANGUAGE plpgsql IMMUTABLE STRICT AS 'BEGIN RETURN abs(a - b) <= 1; END';
CREATE OPERATOR ~= (leftarg = int, rightarg = int, function = near, commutator = ~=, negator = !~=, restrict = eqsel);
SELECT 1 ~= 2, 1 ~= 3, NULL ~= 1, 1::int2 ~= '2', 1 OPERATOR(public.~=) 1;
> ?column? | ?column? | ?column? | ?column? | ?column?
> t | f | NULL | t | t
SELECT 1 !~= 2;
> ERROR 42883: operator is only a shell: integer !~= integer
> POSITION: 10
CREATE FUNCTION far(a int, b int) RETURNS bool IMMUTABLE RETURN abs(a - b) > 1;
CREATE OPERATOR !~= (leftarg = int, rightarg = int, procedure = far);
CREATE OPERATOR !! (rightarg = int, function = int4um);
CREATE OPERATOR + (leftarg = text, rightarg = text, function = textcat);
CREATE OPERATOR <@+ (leftarg = anycompatiblearray, rightarg = anycompatible, function = array_append);
SELECT 1 !~= 5, !! 4, 'a'::text + 'b', 1 + 2, ARRAY[1] <@+ 2.5;
> ?column? | ?column? | ?column? | ?column? | ?column?
> t | -4 | ab | 3 | {1,2.5}
SELECT oprname, oprkind, oprleft::regtype, oprresult::regtype, oprcode, oprrest, (SELECT oprname FROM pg_operator WHERE oid = o.oprcom), (SELECT oprname FROM pg_operator WHERE oid = o.oprnegate) FROM pg_operator o WHERE oid > 16383 ORDER BY 1;
> oprname | oprkind | oprleft | oprresult | oprcode | oprrest | oprname | oprname
> !! | l | - | integer | int4um | - | NULL | NULL
> !~= | b | integer | boolean | far | - | NULL | NULL
> + | b | text | text | textcat | - | NULL | NULL
> <@+ | b | anycompatiblearray | anycompatiblearray | array_append | - | NULL | NULL
> ~= | b | integer | boolean | near | eqsel | ~= | !~=
SELECT i ~= ANY ('{5,NULL,2}'), i ~= ALL ('{1,2}'), i ~= ANY (SELECT 4) FROM generate_series(1, 4) i;
> ?column? | ?column? | ?column?
> t | t | f
> t | t | f
> t | f | t
> t | f | t

-- Constructs that compare with = find a user's.
CREATE TYPE level AS ENUM ('low', 'high');
CREATE FUNCTION is_named(a level, b text) RETURNS bool LANGUAGE plpgsql STABLE AS 'BEGIN RETURN a::text = b; END';
CREATE OPERATOR = (leftarg = level, rightarg = text, function = is_named);
CREATE TABLE alarm (id int, level level, label text);
INSERT INTO alarm VALUES (1, 'low', 'low'), (2, 'high', 'low'), (3, NULL, 'high');
> (3)
SELECT level = label, level IS DISTINCT FROM label, nullif(level, label), level IN (label, 'high'), CASE level WHEN label THEN 1 END FROM alarm ORDER BY id;
> ?column? | ?column? | nullif | ?column? | case
> t | f | NULL | t | 1
> f | t | high | t | NULL
> NULL | t | NULL | NULL | NULL
CREATE VIEW close AS SELECT !! id AS negated, id ~= ANY (ARRAY[1, 2]) AS early FROM alarm WHERE (id + 1) ~= 2 AND level = label;
SELECT pg_get_viewdef('close'), pg_get_viewdef('close', true);
> pg_get_viewdef | pg_get_viewdef
>  SELECT (!! id) AS negated,
>     (id ~= ANY (ARRAY[1, 2])) AS early
>    FROM alarm
>   WHERE (((id + 1) ~= 2) AND (level = label)); |  SELECT !! id AS negated,
>     id ~= ANY (ARRAY[1, 2]) AS early
>    FROM alarm
>   WHERE (id + 1) ~= 2 AND level = label;
CREATE INDEX ON alarm ((label + 'x'));
CREATE SCHEMA aside;
ALTER OPERATOR + (text, text) SET SCHEMA aside;
SELECT pg_get_indexdef('alarm_expr_idx'::regclass);
> pg_get_indexdef
> CREATE INDEX alarm_expr_idx ON public.alarm USING btree (((label OPERATOR(aside.+) 'x'::text)))
SELECT 'a'::text + 'b';
> ERROR 42883: operator does not exist: text + unknown
> HINT: No operator matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 18
COMMENT ON OPERATOR !! (NONE, int) IS 'negates';
SELECT obj_description(oid, 'pg_operator') FROM pg_operator WHERE oprname = '!!' AND oid > 16383;
> obj_description
> negates
ALTER OPERATOR ~= (int, int) SET (restrict = NONE, hashes);
ALTER OPERATOR ~= (int, int) SET (hashes = false);
> ERROR 42P13: operator attribute "hashes" cannot be changed if it has already been set
ALTER OPERATOR ~= (int, int) SET (function = far);
> ERROR 42601: operator attribute "function" cannot be changed
DROP OPERATOR !! (NONE, int);
> ERROR 2BP01: cannot drop operator !!(NONE,integer) because other objects depend on it
> DETAIL: view close depends on operator !!(NONE,integer)
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP OPERATOR ~= (int, int) CASCADE;
> NOTICE 00000: drop cascades to view close
SELECT oprnegate FROM pg_operator WHERE oprname = '!~=';
> oprnegate
> 0
DROP FUNCTION far;
> ERROR 2BP01: cannot drop function far(integer,integer) because other objects depend on it
> DETAIL: operator !~=(integer,integer) depends on function far(integer,integer)
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP OPERATOR ~= (int, int);
> ERROR 42883: operator does not exist: integer ~= integer
DROP OPERATOR IF EXISTS ~= (int, int), ~= (absent, int);
> NOTICE 00000: operator ~= does not exist, skipping
> NOTICE 00000: type "absent" does not exist, skipping
CREATE OPERATOR !~= (leftarg = int, rightarg = int, function = far);
> ERROR 42723: operator !~= already exists
CREATE OPERATOR ## (leftarg = int, function = int4um);
> ERROR 42P13: operator right argument type must be specified
> DETAIL: Postfix operators are not supported.
CREATE OPERATOR ## (rightarg = int, function = int4um, commutator = ##);
> ERROR 42P13: only binary operators can have commutators
CREATE OPERATOR ## (leftarg = int, rightarg = int, function = int4pl, negator = ###);
> ERROR 42P13: only boolean operators can have negators
CREATE OPERATOR ## (leftarg = int, rightarg = int, function = near, negator = ##);
> ERROR 42P13: operator cannot be its own negator
CREATE OPERATOR ## (leftarg = int8, rightarg = int, function = near);
> ERROR 42883: function near(bigint, integer) does not exist

-- A cast lets a driver's varchar go into an enum or into json.
INSERT INTO alarm VALUES (4, 'low'::varchar);
> ERROR 42804: column "level" is of type level but expression is of type character varying
> HINT: You will need to rewrite or cast the expression.
> POSITION: 30
CREATE CAST (varchar AS level) WITH INOUT AS IMPLICIT;
INSERT INTO alarm VALUES (4, 'low'::varchar);
> (1)
CREATE CAST (varchar AS json) WITHOUT FUNCTION AS IMPLICIT;
SELECT json_typeof('[1]'::varchar);
> json_typeof
> array
CREATE FUNCTION weight(level) RETURNS int IMMUTABLE STRICT RETURN CASE $1 WHEN 'low'::level THEN 1 ELSE 10 END;
CREATE CAST (level AS int) WITH FUNCTION weight(level) AS ASSIGNMENT;
UPDATE alarm SET id = level WHERE id = 2 RETURNING id;
> id
> 10
SELECT level + 1 FROM alarm;
> ERROR 42883: operator does not exist: level + integer
> HINT: No operator matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 14
CREATE VIEW weights AS SELECT level::int + 1 AS w, coalesce(level, 'low')::int AS c FROM alarm;
SELECT * FROM weights ORDER BY 1;
> w | c
> 2 | 1
> 2 | 1
> 11 | 10
> NULL | 1
SELECT pg_get_viewdef('weights'), pg_get_viewdef('weights', true);
> pg_get_viewdef | pg_get_viewdef
>  SELECT ((level)::integer + 1) AS w,
>     (COALESCE(level, 'low'::level))::integer AS c
>    FROM alarm; |  SELECT level::integer + 1 AS w,
>     COALESCE(level, 'low'::level)::integer AS c
>    FROM alarm;
CREATE CAST (uuid AS text) WITH INOUT AS IMPLICIT;
SELECT length(u), u LIKE '0%' FROM (VALUES ('00000000-0000-0000-0000-000000000001'::uuid)) v (u);
> length | ?column?
> 36 | t
CREATE FUNCTION padded(level, int, bool) RETURNS varchar RETURN concat($1, ' ', $2, ' ', $3);
CREATE CAST (level AS varchar) WITH FUNCTION padded;
SELECT 'low'::level::varchar(20), 'low'::level::varchar;
> varchar | varchar
> low 24 t | low -1 t
SELECT castsource::regtype, casttarget::regtype, castfunc::regproc, castcontext, castmethod FROM pg_cast WHERE oid > 16383 ORDER BY oid;
> castsource | casttarget | castfunc | castcontext | castmethod
> character varying | level | - | i | i
> character varying | json | - | i | b
> level | integer | weight | a | f
> uuid | text | - | i | i
> level | character varying | padded | e | f
COMMENT ON CAST (uuid AS text) IS 'lenient';
DROP CAST (uuid AS text);
SELECT length('00000000-0000-0000-0000-000000000001'::uuid);
> ERROR 42883: function length(uuid) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 8
DROP CAST (uuid AS text);
> ERROR 42704: cast from type uuid to type text does not exist
DROP CAST IF EXISTS (uuid AS text);
> NOTICE 00000: cast from type uuid to type text does not exist, skipping
DROP FUNCTION weight;
> ERROR 2BP01: cannot drop function weight(level) because other objects depend on it
> DETAIL: cast from level to integer depends on function weight(level)
> view weights depends on function weight(level)
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
CREATE CAST (int AS int8) WITH INOUT;
> ERROR 42710: cast from type integer to type bigint already exists
CREATE CAST (level AS level) WITH INOUT;
> ERROR 42P17: source data type and target data type are the same
CREATE CAST (level AS date) WITH FUNCTION weight;
> ERROR 42P17: return data type of cast function must match or be binary-coercible to target data type
CREATE CAST (level AS oid) WITHOUT FUNCTION;
> ERROR 42P17: enum data types are not binary-compatible
CREATE CAST (text AS date) WITHOUT FUNCTION;
> ERROR 42P17: source and target data types are not physically compatible
CREATE CAST (anyelement AS date) WITH INOUT;
> ERROR 42809: source data type anyelement is a pseudo-type

-- Operators by their names.
CREATE OPERATOR aside.@@@@ (rightarg = level, function = weight);
SELECT '+(int,int)'::regoperator::oid, 'aside.+(text, text)'::regoperator, '<@+'::regoper, 'aside.@@@@(NONE,level)'::regoperator, 551::regoper, 558::regoperator, 0::regoper, '0'::regoperator;
> oid | regoperator | regoper | regoperator | regoper | regoperator | regoper | regoperator
> 551 | aside.+(text,text) | <@+ | aside.@@@@(NONE,level) | pg_catalog.+ | -(NONE,integer) | 0 | 0
SELECT to_regoper('+'), to_regoper('||/'), to_regoperator('-(none,int8)'), to_regoperator('+(text,text)');
> to_regoper | to_regoper | to_regoperator | to_regoperator
> NULL | ||/ | -(NONE,bigint) | NULL
SELECT '+'::regoper;
> ERROR 42725: more than one operator named +
> POSITION: 8
SELECT '+(int)'::regoperator;
> ERROR 42P02: missing argument
> HINT: Use NONE to denote the missing argument of a unary operator.
> POSITION: 8
SELECT '+(int,int,int)'::regoperator;
> ERROR 54023: too many arguments
> HINT: Provide two argument types for operator.
> POSITION: 8
SELECT '+(int,none)'::regoperator;
> ERROR 42883: operator does not exist: +(int,none)
> POSITION: 8
SELECT oprcode FROM pg_operator WHERE oid IN (96, 654) ORDER BY oid;
> oprcode
> int4eq
> textcat
SELECT * FROM pg_identify_object_as_address('pg_operator'::regclass, 'aside.+(text, text)'::regoperator, 0);
> type | object_names | object_args
> operator | {aside,+} | {pg_catalog.text,pg_catalog.text}

-- A cast through text also converts the elements of an array.
SELECT count(*) FROM alarm WHERE level = ANY (ARRAY['low'::varchar]::level[]);
> count
> 2
CREATE TABLE history (levels level[], ids uuid[]);
CREATE CAST (varchar AS uuid) WITH INOUT AS IMPLICIT;
INSERT INTO history VALUES (ARRAY['low'::varchar, NULL], '{{00000000-0000-0000-0000-000000000001}}'::varchar[]) RETURNING *;
> levels | ids
> {low,NULL} | {{00000000-0000-0000-0000-000000000001}}
SELECT ids[1][1] = ANY (ARRAY['00000000-0000-0000-0000-000000000001'::varchar]) FROM history;
> ?column?
> t
SELECT (level, id) = (label, 1) FROM alarm;
> ERROR 0A000: could not determine interpretation of row comparison operator =
> HINT: Row comparison operators must be associated with btree operator families.
> POSITION: 20

-- Old schemas bring back the casts to text that PostgreSQL 8.3 removed.
CREATE FUNCTION pg_catalog.text(date) RETURNS text STRICT IMMUTABLE LANGUAGE sql AS 'SELECT textin(date_out($1))';
CREATE CAST (date AS text) WITH FUNCTION pg_catalog.text(date) AS IMPLICIT;
SELECT substr(date '2020-03-04', 1, 4), text(date '2020-03-04'), int4in(textout('12')) + 1, boolout(true);
> substr | text | ?column? | boolout
> 2020 | 2020-03-04 | 13 | t
DROP FUNCTION pg_catalog.text(date) CASCADE;
> NOTICE 00000: drop cascades to cast from date to text
CREATE FUNCTION pg_catalog.lower(text) RETURNS text RETURN 'x';
> ERROR 42723: function "lower" already exists with same argument types
CREATE OPERATOR pg_catalog.+ (leftarg = int, rightarg = int, function = int4mi);
> ERROR 42723: operator + already exists
