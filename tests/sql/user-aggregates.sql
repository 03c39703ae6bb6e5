-- Built-in functions serve as steps, in the old syntax and in the new.
CREATE TABLE sale (shop text, n int, price numeric, tags text[]);
INSERT INTO sale VALUES ('a', 1, 1.5, '{x}'), ('a', 2, NULL, '{y,z}'), ('b', NULL, 3, NULL), ('b', 4, 4.25, '{x}'), ('b', 4, 1, '{}');
> (5)
CREATE AGGREGATE total (basetype = int4, sfunc1 = int4pl, stype1 = int4);
CREATE AGGREGATE total (numeric) (sfunc = numeric_add, stype = numeric, initcond = 100, parallel = safe);
CREATE AGGREGATE glue (text) (sfunc = textcat, stype = text, initcond = '');
CREATE AGGREGATE gather (anycompatible) (sfunc = array_append, stype = anycompatiblearray, initcond = '{}');
CREATE AGGREGATE flatten (anycompatiblearray) (sfunc = array_cat, stype = anycompatiblearray);
CREATE AGGREGATE mean (float8) (sfunc = float8_accum, stype = float8[], finalfunc = float8_avg, initcond = '{0,0,0}', combinefunc = float8_combine);
CREATE AGGREGATE tally (*) (sfunc = int8inc, stype = int8, initcond = 0);
CREATE AGGREGATE tally ("any") (sfunc = int8inc_any, stype = int8, initcond = 0);
CREATE AGGREGATE top (int) (sfunc = int4larger, stype = int, sortop = >);
SELECT shop, total(n), total(price), glue(shop), gather(n), flatten(tags), mean(n), tally(*), tally(price), top(n) FROM sale GROUP BY 1 ORDER BY 1;
> shop | total | total | glue | gather | flatten | mean | tally | tally | top
> a | 3 | 101.5 | aa | {1,2} | {x,y,z} | 1.5 | 2 | 1 | 2
> b | 8 | 108.25 | bbb | {NULL,4,4} | {x} | 4 | 3 | 3 | 4
SELECT total(n), total(price), glue(shop), gather(n), mean(n), tally(*) FROM sale WHERE false;
> total | total | glue | gather | mean | tally
> NULL | 100 |  | {} | NULL | 0
SELECT gather(DISTINCT n), gather(shop ORDER BY price DESC), total(n) FILTER (WHERE shop = 'b') FROM sale;
> gather | gather | total
> {1,2,4,NULL} | {a,b,b,a,b} | 8
SELECT shop, total(n) FROM sale GROUP BY ROLLUP (shop) ORDER BY 1;
> shop | total
> a | 3
> b | 8
> NULL | 11
SELECT int4pl(1, 2), textcat('a', 'b'), float8mul(1.5, 2), texteq('a', 'a'), float8_accum('{2,3,0.5}', 6), int8_avg(int4_avg_accum('{1,4}', 3));
> int4pl | textcat | float8mul | texteq | float8_accum | int8_avg
> 3 | ab | 3 | t | {3,9,14} | 3.5000000000000000

-- A strict step skips nulls, and starts from the first value.
CREATE FUNCTION keep_first(anyelement, anyelement) RETURNS anyelement LANGUAGE sql STRICT IMMUTABLE AS 'SELECT $1';
CREATE AGGREGATE first (anyelement) (sfunc = keep_first, stype = anyelement);
SELECT shop, first(n ORDER BY price), first(tags ORDER BY price) FROM sale GROUP BY 1 ORDER BY 1;
> shop | first | first
> a | 1 | {x}
> b | 4 | {}

-- Variadic and extra arguments.
CREATE FUNCTION add_all(int, VARIADIC int[]) RETURNS int LANGUAGE sql AS 'SELECT $1 + (SELECT sum(x)::int FROM unnest($2) x)';
CREATE AGGREGATE total_of (VARIADIC parts int[]) (sfunc = add_all, stype = int, initcond = 0);
CREATE FUNCTION note(text, anyelement) RETURNS text LANGUAGE sql AS 'SELECT $2::text';
CREATE FUNCTION typed(state text, sample anyelement) RETURNS text LANGUAGE plpgsql AS $$BEGIN RETURN state || ' as ' || pg_typeof(sample); END$$;
CREATE AGGREGATE last_typed (anyelement) (sfunc = note, stype = text, finalfunc = typed, finalfunc_extra);
SELECT total_of(n, 10), total_of(VARIADIC ARRAY[1, 2]), last_typed(price) FROM sale;
> total_of | total_of | last_typed
> 61 | 15 | 1 as numeric

-- Aggregates with the same steps share their state.
CREATE FUNCTION loud(a int, b int) RETURNS int LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE '% + %', a, b; RETURN a + b; END$$;
CREATE AGGREGATE loud_sum (int) (sfunc = loud, stype = int, initcond = 0);
CREATE AGGREGATE loud_negative (int) (sfunc = loud, stype = int, initcond = 0, finalfunc = int4um);
SELECT loud_sum(i), loud_negative(i) FROM generate_series(1, 2) i;
> NOTICE 00000: 0 + 1
> CONTEXT: PL/pgSQL function loud(integer,integer) line 1 at RAISE
> NOTICE 00000: 1 + 2
> CONTEXT: PL/pgSQL function loud(integer,integer) line 1 at RAISE
> loud_sum | loud_negative
> 3 | -3

-- A moving frame uses the inverse, until that gives up.
CREATE FUNCTION enter(text, int) RETURNS text LANGUAGE sql AS $$SELECT concat($1, '+', $2)$$;
CREATE FUNCTION leave(text, int) RETURNS text LANGUAGE sql AS $$SELECT CASE WHEN $2 <> 3 THEN concat($1, '-', $2) END$$;
CREATE AGGREGATE trail (int) (sfunc = enter, stype = text, initcond = 'p', msfunc = enter, minvfunc = leave, mstype = text, minitcond = 'm');
SELECT i, trail(i) OVER (ORDER BY i), trail(i) OVER (ORDER BY i ROWS 1 PRECEDING), total(i) OVER (ORDER BY i ROWS 1 PRECEDING) FROM generate_series(1, 6) i;
> i | trail | trail | total
> 1 | p+1 | m+1 | 1
> 2 | p+1+2 | m+1+2 | 3
> 3 | p+1+2+3 | m+1+2-1+3 | 5
> 4 | p+1+2+3+4 | m+1+2-1+3-2+4 | 7
> 5 | p+1+2+3+4+5 | m+4+5 | 9
> 6 | p+1+2+3+4+5+6 | m+4+5-4+6 | 11
CREATE AGGREGATE once (int) (sfunc = int4pl, stype = int, finalfunc = int4um, finalfunc_modify = read_write);
SELECT once(1) OVER ();
> ERROR 0A000: aggregate function once(integer) does not support use as a window function

-- Ordered sets, and the steps of built-in aggregates.
CREATE FUNCTION nth_smallest(int[], int) RETURNS int LANGUAGE sql AS 'SELECT x FROM unnest($1) x ORDER BY 1 OFFSET $2 - 1 LIMIT 1';
CREATE AGGREGATE nth (int ORDER BY int) (sfunc = array_append, stype = int[], finalfunc = nth_smallest);
CREATE AGGREGATE pick (float8 ORDER BY anyelement) (sfunc = ordered_set_transition, stype = internal, finalfunc = percentile_disc_final, finalfunc_extra);
CREATE AGGREGATE place (VARIADIC "any" ORDER BY VARIADIC "any") (sfunc = ordered_set_transition_multi, stype = internal, finalfunc = rank_final, finalfunc_extra, hypothetical);
CREATE AGGREGATE accumulate (anynonarray) (sfunc = array_agg_transfn, stype = internal, finalfunc = array_agg_finalfn, finalfunc_extra);
SELECT nth(2) WITHIN GROUP (ORDER BY n), pick(0.5) WITHIN GROUP (ORDER BY price), place(3) WITHIN GROUP (ORDER BY n), accumulate(shop) FROM sale;
> nth | pick | place | accumulate
> 2 | 1.5 | 3 | {a,a,b,b,b}
SELECT nth(2, n) FROM sale;
> ERROR 42809: WITHIN GROUP is required for ordered-set aggregate nth
> POSITION: 8

-- Catalogs.
SELECT oid::regprocedure, prokind, proparallel, pg_get_function_arguments(oid), prorettype::regtype FROM pg_proc WHERE oid > 16383 AND prokind = 'a' ORDER BY oid;
> oid | prokind | proparallel | pg_get_function_arguments | prorettype
> total(integer) | a | u | integer | integer
> total(numeric) | a | s | numeric | numeric
> glue(text) | a | u | text | text
> gather(anycompatible) | a | u | anycompatible | anycompatiblearray
> flatten(anycompatiblearray) | a | u | anycompatiblearray | anycompatiblearray
> mean(double precision) | a | u | double precision | double precision
> tally() | a | u |  | bigint
> tally("any") | a | u | "any" | bigint
> top(integer) | a | u | integer | integer
> first(anyelement) | a | u | anyelement | anyelement
> total_of(integer[]) | a | u | VARIADIC parts integer[] | integer
> last_typed(anyelement) | a | u | anyelement | text
> loud_sum(integer) | a | u | integer | integer
> loud_negative(integer) | a | u | integer | integer
> trail(integer) | a | u | integer | text
> once(integer) | a | u | integer | integer
> nth(integer,integer) | a | u | integer ORDER BY integer | integer
> pick(double precision,anyelement) | a | u | double precision ORDER BY anyelement | anyelement
> place("any") | a | u | VARIADIC "any" ORDER BY VARIADIC "any" | bigint
> accumulate(anynonarray) | a | u | anynonarray | anyarray
SELECT * FROM pg_aggregate WHERE aggfnoid::text IN ('mean', 'trail', 'top', 'place', 'last_typed') ORDER BY aggfnoid;
> aggfnoid | aggkind | aggnumdirectargs | aggtransfn | aggfinalfn | aggcombinefn | aggserialfn | aggdeserialfn | aggmtransfn | aggminvtransfn | aggmfinalfn | aggfinalextra | aggmfinalextra | aggfinalmodify | aggmfinalmodify | aggsortop | aggtranstype | aggtransspace | aggmtranstype | aggmtransspace | agginitval | aggminitval
> mean | n | 0 | float8_accum | float8_avg | float8_combine | - | - | - | - | - | f | f | r | r | 0 | 1022 | 0 | 0 | 0 | {0,0,0} | NULL
> top | n | 0 | int4larger | - | - | - | - | - | - | - | f | f | r | r | 521 | 23 | 0 | 0 | 0 | NULL | NULL
> last_typed | n | 0 | note | typed | - | - | - | - | - | - | t | f | r | r | 0 | 25 | 0 | 0 | 0 | NULL | NULL
> trail | n | 0 | enter | - | - | - | - | enter | leave | - | f | f | r | r | 0 | 25 | 0 | 25 | 0 | p | m
> place | h | 1 | ordered_set_transition_multi | rank_final | - | - | - | - | - | - | t | f | w | w | 0 | 2281 | 0 | 0 | 0 | NULL | NULL
CREATE VIEW summary AS SELECT first(n ORDER BY price), tally(*), total_of(n, 1), nth(1) WITHIN GROUP (ORDER BY n) FROM sale;
SELECT pg_get_viewdef('summary');
> pg_get_viewdef
>  SELECT first(n ORDER BY price) AS first,
>     tally(*) AS tally,
>     total_of(VARIADIC ARRAY[n, 1]) AS total_of,
>     nth(1) WITHIN GROUP (ORDER BY n) AS nth
>    FROM sale;
SELECT pg_get_functiondef('first'::regproc);
> ERROR 42809: "first" is an aggregate function

-- Changes and drops.
DROP FUNCTION keep_first;
> ERROR 2BP01: cannot drop function keep_first(anyelement,anyelement) because other objects depend on it
> DETAIL: function first(anyelement) depends on function keep_first(anyelement,anyelement)
> view summary depends on function first(anyelement)
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP FUNCTION first(anyelement);
> ERROR 42809: "first" is an aggregate function
> HINT: Use DROP AGGREGATE to drop aggregate functions.
DROP AGGREGATE keep_first(anyelement, anyelement);
> ERROR 42809: function keep_first(anyelement, anyelement) is not an aggregate
DROP AGGREGATE IF EXISTS absent(*), absent(int);
> NOTICE 00000: aggregate absent() does not exist, skipping
> NOTICE 00000: aggregate absent(pg_catalog.int4) does not exist, skipping
COMMENT ON AGGREGATE tally(*) IS 'counts';
ALTER AGGREGATE tally(*) RENAME TO headcount;
SELECT obj_description('headcount'::regproc, 'pg_proc'), headcount(*) FROM sale;
> obj_description | headcount
> counts | 5
PREPARE sums AS SELECT total(n) FROM sale;
EXECUTE sums;
> total
> 11
CREATE OR REPLACE AGGREGATE total (int) (sfunc = int4mul, stype = int);
EXECUTE sums;
> total
> 32
CREATE OR REPLACE AGGREGATE total (int) (sfunc = int84pl, stype = int8, initcond = 0);
> ERROR 42P13: cannot change return type of existing function
> HINT: Use DROP AGGREGATE total(integer) first.
CREATE OR REPLACE AGGREGATE enter (text, int) (sfunc = lpad, stype = text);
> ERROR 42883: function lpad(text, text, integer) does not exist
CREATE OR REPLACE FUNCTION total(int) RETURNS int RETURN 1;
> ERROR 42809: cannot change routine kind
> DETAIL: "total" is an aggregate function.
DROP FUNCTION keep_first CASCADE;
> NOTICE 00000: drop cascades to 2 other objects
> DETAIL: drop cascades to function first(anyelement)
> drop cascades to view summary

-- Faults of a definition.
CREATE AGGREGATE bad (int) (stype = int);
> ERROR 42P13: aggregate sfunc must be specified
CREATE AGGREGATE bad (int) (sfunc = int4pl, stype = int, minvfunc = int4mi);
> ERROR 42P13: aggregate minvfunc must not be specified without mstype
CREATE AGGREGATE bad (int) (sfunc = int8pl, stype = int8);
> ERROR 42804: function int8pl(bigint, bigint) requires run-time type coercion
CREATE AGGREGATE bad (int) (sfunc = int84pl, stype = int8);
> ERROR 42P13: must not omit initial value when transition function is strict and transition type is not compatible with input type
CREATE AGGREGATE bad (int) (sfunc = int4eq, stype = int);
> ERROR 42804: return type of transition function int4eq is not integer
CREATE AGGREGATE bad (int) (sfunc = int4pl, stype = int, initcond = 'x');
> ERROR 22P02: invalid input syntax for type integer: "x"
CREATE AGGREGATE bad (int) (sfunc = array_append, stype = anyarray);
> ERROR 42P13: cannot determine transition data type
> DETAIL: A result of type anyarray requires at least one input of type anyelement, anyarray, anynonarray, anyenum, anyrange, or anymultirange.
CREATE AGGREGATE bad (anyelement) (sfunc = array_append, stype = anyarray);
> ERROR 42883: function array_append(anyarray, anyelement) does not exist
CREATE AGGREGATE bad (int) (sfunc = generate_series, stype = int);
> ERROR 42804: function generate_series(integer, integer) returns a set
CREATE AGGREGATE bad (OUT int) (sfunc = int4pl, stype = int);
> ERROR 0A000: aggregates cannot have output arguments
> POSITION: 23
CREATE AGGREGATE odd (int) (sfunc = int4pl, stype = int, color = red);
> WARNING 42601: aggregate attribute "color" not recognized

-- An aggregate with a sort operator reads one end of an index.
CREATE TABLE host (address inet PRIMARY KEY);
INSERT INTO host SELECT inet '10.0.0.0' + n FROM generate_series(1, 300) n;
> (300)
CREATE AGGREGATE highest (inet) (sfunc = network_larger, stype = inet, sortop = >);
CREATE AGGREGATE lowest (inet) (sfunc = network_smaller, stype = inet, sortop = <);
EXPLAIN (COSTS OFF) SELECT highest(address), lowest(address) FROM host;
> QUERY PLAN
> Result
>   InitPlan 1
>     ->  Limit
>           ->  Index Only Scan Backward using host_pkey on host
>   InitPlan 2
>     ->  Limit
>           ->  Index Only Scan using host_pkey on host host_1
SELECT highest(address), lowest(address) FROM host;
> highest | lowest
> 10.0.1.44 | 10.0.0.1
SELECT highest(address), count(*) FROM host;
> highest | count
> 10.0.1.44 | 300
