-- A variable may have the name of an unreserved keyword, which is still the keyword where one can stand.
CREATE FUNCTION both_ways() RETURNS SETOF int LANGUAGE plpgsql AS $$ DECLARE query text := 'SELECT 1'; next int := 2; BEGIN RETURN QUERY EXECUTE query; RETURN NEXT next; RETURN QUERY SELECT next + 1; END $$;
SELECT both_ways();
> both_ways
> 1
> 2
> 3
CREATE FUNCTION one(query text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN query; END $$;
> ERROR 42804: cannot use RETURN QUERY in a non-SETOF function
> POSITION: 75
CREATE FUNCTION one(query text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN (query); END $$;
SELECT one('a');
> one
> a
DO $$ DECLARE reverse int := 2; BEGIN FOR i IN REVERSE reverse..1 LOOP RAISE NOTICE '%', i; END LOOP; END $$;
> NOTICE 00000: 2
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
> NOTICE 00000: 1
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
DO $$ DECLARE last refcursor; n int; BEGIN OPEN last SCROLL FOR VALUES (1), (2); FETCH LAST FROM last INTO n; RAISE NOTICE '%', n; END $$;
> NOTICE 00000: 2
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
DO $$ DECLARE last refcursor; n int; BEGIN FETCH last INTO n; END $$;
> ERROR 42601: expected FROM or IN at or near "INTO"
> POSITION: 55
DO $$ DECLARE c refcursor; BEGIN MOVE NEXT c; END $$;
> ERROR 42601: expected FROM or IN at or near "c"
> POSITION: 44
DO $$ DECLARE message text := 'a'; return int; BEGIN return := 1; RAISE NOTICE USING message = message || return; RETURN; END $$;
> NOTICE 00000: a1
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE

-- A reserved one needs quotes.
DO $$ DECLARE loop int; BEGIN END $$;
> ERROR 42601: syntax error at or near "loop"
> POSITION: 15
DO $$ DECLARE "loop" int := 1; BEGIN RAISE NOTICE '%', "loop"; END $$;
> NOTICE 00000: 1
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
