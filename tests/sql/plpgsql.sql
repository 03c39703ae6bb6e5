CREATE TABLE t (id int PRIMARY KEY, v text);
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');
> (3)

-- Variables take values by assignment casts, or through text.
DO $$ <<top>> DECLARE n int := '5'; s varchar(3); c CONSTANT numeric(4,1) = 1.25; a int[]; r t%ROWTYPE; w t.v%TYPE; m n%TYPE; BEGIN n := n * 2.6; s := n; a[2] := 7; a[3] = a[2] + 1; r.v := 'x'; DECLARE n text := 'inner'; BEGIN RAISE NOTICE '% % % % % % %%', n, top.n, s, c, a, r; END; RAISE NOTICE '% %', w, pg_typeof(m); s := 1234; END $$;
> NOTICE 00000: inner 13 13 1.3 [2:3]={7,8} (,x) %
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
> NOTICE 00000: <NULL> integer
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
> ERROR 22001: value too long for type character varying(3)
> CONTEXT: PL/pgSQL assignment "s := 1234"
> PL/pgSQL function inline_code_block line 1 at assignment
DO $$ DECLARE n int NOT NULL := 1; BEGIN n := NULL; END $$;
> ERROR 22004: null value cannot be assigned to variable "n" declared NOT NULL
> CONTEXT: PL/pgSQL function inline_code_block line 1 at assignment
DO $$ DECLARE n CONSTANT int := 1; BEGIN n := 2; END $$;
> ERROR 22005: variable "n" is declared CONSTANT
> POSITION: 42
DO $$ BEGIN n := 2; END $$;
> ERROR 42601: "n" is not a known variable
> POSITION: 13
DO $$ DECLARE r record; BEGIN RAISE NOTICE '%', r.a; END $$;
> ERROR 55000: record "r" is not assigned yet
> DETAIL: The tuple structure of a not-yet-assigned record is indeterminate.
> CONTEXT: PL/pgSQL expression "r.a"
> PL/pgSQL function inline_code_block line 1 at RAISE
DO $$ DECLARE r record; BEGIN SELECT 1 AS a INTO r; r.b := 2; END $$;
> ERROR 42703: record "r" has no field "b"
> CONTEXT: PL/pgSQL assignment "r.b := 2"
> PL/pgSQL function inline_code_block line 1 at assignment
DO $$ DECLARE id int := 1; BEGIN PERFORM FROM t WHERE id = 2; END $$;
> ERROR 42702: column reference "id" is ambiguous
> DETAIL: It could refer to either a PL/pgSQL variable or a table column.
> CONTEXT: PL/pgSQL function inline_code_block line 1 at PERFORM
DO $$ #variable_conflict use_variable
DECLARE id int := 1; BEGIN RAISE NOTICE '%', (SELECT v FROM t WHERE t.id = id); END $$;
> NOTICE 00000: a
> CONTEXT: PL/pgSQL function inline_code_block line 2 at RAISE
DO $$ BEGIN IF true THEN NULL; END; END $$;
> ERROR 42601: syntax error at or near ";"
> POSITION: 35

-- Conditions and loops.
DO $$ DECLARE s text := ''; x int; y int[]; r record; BEGIN <<outer_loop>> FOR i IN REVERSE 9..1 BY 2 LOOP CONTINUE WHEN i = 7; LOOP EXIT outer_loop WHEN i < 3; EXIT; END LOOP; s := s || CASE WHEN i > 5 THEN '+' ELSE '-' END; CASE i WHEN 9, 5 THEN s := s || i; ELSE s := s || '?'; END CASE; END LOOP; FOREACH x IN ARRAY ARRAY[[1, 2], [3, 4]] LOOP s := s || x; END LOOP; FOREACH y SLICE 1 IN ARRAY ARRAY[[1, 2], [3, 4]] LOOP s := s || y::text; END LOOP; FOR r IN SELECT * FROM t LOOP IF r.id = 1 THEN s := s || r.v; ELSIF r.id = 2 THEN s := s || r::text; END IF; END LOOP; WHILE x > 0 LOOP x := x - 3; END LOOP; RAISE NOTICE '% % %', s, x, found; CASE WHEN false THEN NULL; END CASE; END $$;
> NOTICE 00000: +9-5-?1234{1,2}{3,4}a(2,b) -2 t
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
> ERROR 20000: case not found
> HINT: CASE statement is missing ELSE part.
> CONTEXT: PL/pgSQL function inline_code_block line 1 at CASE

-- INTO, FOUND and EXECUTE.
DO $$ DECLARE a int; b text; n bigint; BEGIN SELECT id, v INTO a, b FROM t ORDER BY id DESC; RAISE NOTICE '% % %', a, b, found; SELECT id INTO a FROM t WHERE false; RAISE NOTICE '% %', a, found; UPDATE t SET v = v; GET DIAGNOSTICS n = ROW_COUNT; EXECUTE format('SELECT v FROM %I WHERE id = $1', 't') INTO b USING 2; RAISE NOTICE '% %', n, b; CREATE TEMP TABLE few AS SELECT * FROM t WHERE id < n; RAISE NOTICE '%', count(*) FROM few; SELECT id INTO STRICT a FROM t; END $$;
> NOTICE 00000: 3 c t
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
> NOTICE 00000: <NULL> f
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
> NOTICE 00000: 3 b
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
> NOTICE 00000: 2
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
> ERROR P0003: query returned more than one row
> HINT: Make sure the query returns a single row, or use LIMIT 1.
> CONTEXT: PL/pgSQL function inline_code_block line 1 at SQL statement
DO $$ DECLARE a int; BEGIN EXECUTE 'SELECT 1 WHERE false' INTO STRICT a; END $$;
> ERROR P0002: query returned no rows
> CONTEXT: PL/pgSQL function inline_code_block line 1 at EXECUTE
DO $$ DECLARE a int; BEGIN DELETE FROM t RETURNING id INTO a; END $$;
> ERROR P0003: query returned more than one row
> HINT: Make sure the query returns a single row, or use LIMIT 1.
> CONTEXT: PL/pgSQL function inline_code_block line 1 at SQL statement
DO $$ BEGIN SELECT 1; END $$;
> ERROR 42601: query has no destination for result data
> HINT: If you want to discard the results of a SELECT, use PERFORM instead.
> CONTEXT: PL/pgSQL function inline_code_block line 1 at SQL statement
DO $$ DECLARE a int; BEGIN a := id FROM t; END $$;
> ERROR 21000: query returned more than one row
> CONTEXT: query: a := id FROM t
> PL/pgSQL function inline_code_block line 1 at assignment
DO $$ BEGIN EXECUTE 'COMMIT'; END $$;
> ERROR 0A000: EXECUTE of transaction commands is not implemented
> CONTEXT: PL/pgSQL function inline_code_block line 1 at EXECUTE
DO $$ BEGIN VACUUM t; END $$;
> ERROR 25001: VACUUM cannot be executed from a function
> CONTEXT: SQL statement "VACUUM t"
> PL/pgSQL function inline_code_block line 1 at SQL statement

-- Results.
CREATE FUNCTION rows_from(n int) RETURNS SETOF t LANGUAGE plpgsql AS $$ BEGIN RETURN NEXT ROW(0, 'z'::text); RETURN QUERY SELECT * FROM t WHERE id >= n; RETURN QUERY EXECUTE 'SELECT $1, ''dynamic''::text' USING n; END $$;
SELECT * FROM rows_from(3);
> id | v
> 0 | z
> 3 | c
> 3 | dynamic
CREATE FUNCTION squares(n int) RETURNS TABLE (i int, square bigint) LANGUAGE plpgsql AS $$ BEGIN FOR k IN 1..n LOOP i := k; square := k * k; RETURN NEXT; END LOOP; RETURN QUERY SELECT 1, 1; END $$;
SELECT * FROM squares(2);
> ERROR 42804: structure of query does not match function result type
> DETAIL: Returned type integer does not match expected type bigint in column "square" (position 2).
> CONTEXT: SQL statement "SELECT 1, 1"
> PL/pgSQL function squares(integer) line 1 at RETURN QUERY
CREATE FUNCTION twice(INOUT x anyelement, OUT kind text) LANGUAGE plpgsql AS $$ BEGIN x := x + x; kind := pg_typeof(x); END $$;
SELECT twice(2), twice(1.5);
> twice | twice
> (4,integer) | (3.0,numeric)
CREATE FUNCTION silent() RETURNS int LANGUAGE plpgsql AS $$ BEGIN END $$;
SELECT silent();
> ERROR 2F005: control reached end of function without RETURN
> CONTEXT: PL/pgSQL function silent()
CREATE FUNCTION bad() RETURNS void LANGUAGE plpgsql AS $$ BEGIN RETURN 1; END $$;
> ERROR 42804: RETURN cannot have a parameter in function returning void
> POSITION: 72
CREATE FUNCTION reads() RETURNS void LANGUAGE plpgsql STABLE AS $$ BEGIN DELETE FROM t; END $$;
SELECT reads();
> ERROR 0A000: DELETE is not allowed in a non-volatile function
> CONTEXT: SQL statement "DELETE FROM t"
> PL/pgSQL function reads() line 1 at SQL statement
CREATE FUNCTION factorial_of(n int) RETURNS numeric LANGUAGE plpgsql AS $$ BEGIN IF n <= 1 THEN RETURN 1; END IF; RETURN n * factorial_of(n - 1); END $$;
SELECT factorial_of(25);
> factorial_of
> 15511210043330985984000000
CREATE FUNCTION endless() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN endless(); END $$;
DO $$ BEGIN PERFORM endless(); EXCEPTION WHEN statement_too_complex THEN RAISE NOTICE '%', sqlerrm; END $$;
> NOTICE 00000: stack depth limit exceeded
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE

-- A handler undoes its block's changes, but not its assignments.
DO $$ DECLARE n int := 0; what text; place text; BEGIN BEGIN n := 1; INSERT INTO t VALUES (4, 'd'); INSERT INTO t VALUES (1, 'again'); EXCEPTION WHEN division_by_zero THEN NULL; WHEN integrity_constraint_violation THEN GET STACKED DIAGNOSTICS what = CONSTRAINT_NAME, place = PG_EXCEPTION_CONTEXT; RAISE NOTICE '% % % % %', n, sqlstate, what, place, (SELECT count(*) FROM t); END; END $$;
> NOTICE 00000: 1 23505 t_pkey SQL statement "INSERT INTO t VALUES (1, 'again')"
> PL/pgSQL function inline_code_block line 1 at SQL statement 3
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
DO $$ BEGIN RAISE 'no %', NULL USING ERRCODE = 'U0001', DETAIL = 'more', HINT = 'less'; EXCEPTION WHEN SQLSTATE 'U0001' THEN RAISE WARNING 'caught'; RAISE; END $$;
> WARNING 01000: caught
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
> ERROR U0001: no <NULL>
> DETAIL: more
> HINT: less
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
DO $$ BEGIN RAISE unique_violation; END $$;
> ERROR 23505: unique_violation
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
DO $$ BEGIN RAISE NOTICE '% %', 1; END $$;
> ERROR 42601: too few parameters specified for RAISE
> CONTEXT: compilation of PL/pgSQL function "inline_code_block" near line 1
DO $$ BEGIN ASSERT 1 > 2, 'wrong'; EXCEPTION WHEN OTHERS THEN NULL; END $$;
> ERROR P0004: wrong
> CONTEXT: PL/pgSQL function inline_code_block line 1 at ASSERT
DO $$ DECLARE n int := 0; BEGIN n := 1 / n; END $$;
> ERROR 22012: division by zero
> CONTEXT: PL/pgSQL function inline_code_block line 1 at assignment
SET statement_timeout = '50ms';
DO $$ BEGIN LOOP BEGIN NULL; EXCEPTION WHEN OTHERS THEN NULL; END; END LOOP; EXCEPTION WHEN query_canceled THEN RAISE NOTICE '%', sqlerrm; END $$;
> NOTICE 00000: canceling statement due to statement timeout
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
RESET statement_timeout;

-- Cursors.
DO $$ DECLARE c CURSOR (low int) FOR SELECT * FROM t WHERE id >= low FOR UPDATE; s refcursor; r record; n int; BEGIN FOR row IN c(low := 2) LOOP UPDATE t SET v = upper(row.v) WHERE CURRENT OF c; END LOOP; OPEN s SCROLL FOR SELECT id, v FROM t ORDER BY id; FETCH LAST FROM s INTO r; MOVE BACKWARD 1 IN s; FETCH PRIOR FROM s INTO n; RAISE NOTICE '% %', r, n; CLOSE s; OPEN c(9); FETCH c INTO r; RAISE NOTICE '% %', r, found; END $$;
> NOTICE 00000: (3,C) 1
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
> NOTICE 00000: (,) f
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
CREATE FUNCTION opened(c refcursor) RETURNS refcursor LANGUAGE plpgsql AS $$ BEGIN OPEN c FOR EXECUTE 'TABLE t'; RETURN c; END $$;
BEGIN;
SELECT opened('mine');
> opened
> mine
FETCH ALL mine;
> id | v
> 1 | a
> 2 | B
> 3 | C
SELECT opened('mine');
> ERROR 42P03: cursor "mine" already in use
> CONTEXT: PL/pgSQL function opened(refcursor) line 1 at OPEN
ROLLBACK;

-- Transactions end inside procedures, where nothing encloses the call.
CREATE PROCEDURE copy_odd(INOUT total int) LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM t ORDER BY id LOOP INSERT INTO t VALUES (r.id + total); IF r.id % 2 = 1 THEN COMMIT; ELSE ROLLBACK; END IF; END LOOP; total := (SELECT count(*) FROM t); END $$;
CALL copy_odd(10);
> total
> 5
DO $$ DECLARE n int := 100; BEGIN CALL copy_odd(n); RAISE NOTICE '%', n; CALL copy_odd(1); END $$;
> NOTICE 00000: 9
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
> ERROR 42601: procedure parameter "total" is an output parameter but corresponding argument is not writable
> CONTEXT: PL/pgSQL function inline_code_block line 1 at CALL
BEGIN;
CALL copy_odd(1000);
> ERROR 2D000: invalid transaction termination
> CONTEXT: PL/pgSQL function copy_odd(integer) line 1 at COMMIT
ROLLBACK;
DO $$ BEGIN COMMIT; EXCEPTION WHEN division_by_zero THEN NULL; END $$;
> ERROR 2D000: cannot commit while a subtransaction is active
> CONTEXT: PL/pgSQL function inline_code_block line 1 at COMMIT
DO $$ BEGIN COMMIT; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; COMMIT AND CHAIN; RAISE NOTICE '%', current_setting('transaction_isolation'); END $$;
> NOTICE 00000: repeatable read
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
