-- A body in BEGIN ATOMIC keeps its RETURN, and the information schema says what it uses.
CREATE TABLE stock (id int, amount int, note text);
CREATE SEQUENCE ticket;
CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE BEGIN ATOMIC SELECT 1; RETURN n * 2; END;
CREATE FUNCTION held() RETURNS bigint BEGIN ATOMIC RETURN (SELECT sum(twice(amount)) FROM stock) + nextval('ticket'); END;
CREATE FUNCTION word() RETURNS text BEGIN ATOMIC RETURN 'a'; END;
SELECT twice(4), held(), word();
> twice | held | word
> 8 | NULL | a
SELECT pg_get_functiondef(oid) FROM pg_proc WHERE proname IN ('twice', 'held', 'word') ORDER BY proname;
> pg_get_functiondef
> CREATE OR REPLACE FUNCTION public.held()
>  RETURNS bigint
>  LANGUAGE sql
> BEGIN ATOMIC
>  RETURN (( SELECT sum(twice(stock.amount)) AS sum
>             FROM stock) + nextval('ticket'::regclass));
> END
>
> CREATE OR REPLACE FUNCTION public.twice(n integer)
>  RETURNS integer
>  LANGUAGE sql
>  IMMUTABLE
> BEGIN ATOMIC
>  SELECT 1;
>  RETURN (n * 2);
> END
>
> CREATE OR REPLACE FUNCTION public.word()
>  RETURNS text
>  LANGUAGE sql
> BEGIN ATOMIC
>  RETURN 'a'::text;
> END
>
CREATE VIEW doubled AS SELECT twice(id) FROM stock;
ALTER TABLE stock ADD CONSTRAINT small CHECK (twice(amount) < 100);
CREATE AGGREGATE total (int) (sfunc = int4pl, stype = int);
SELECT routine_name, routine_type FROM information_schema.routines WHERE routine_schema = 'public' ORDER BY 1;
> routine_name | routine_type
> held | FUNCTION
> total | NULL
> twice | FUNCTION
> word | FUNCTION
SELECT routine_schema, routine_name, table_schema, table_name FROM information_schema.routine_table_usage WHERE routine_schema = 'public';
> routine_schema | routine_name | table_schema | table_name
> public | held | public | stock
SELECT routine_name, table_name, column_name FROM information_schema.routine_column_usage WHERE routine_schema = 'public';
> routine_name | table_name | column_name
> held | stock | amount
SELECT routine_name, sequence_schema, sequence_name FROM information_schema.routine_sequence_usage;
> routine_name | sequence_schema | sequence_name
> held | public | ticket
SELECT split_part(specific_name, '_', 1), split_part(routine_name, '_', 1) FROM information_schema.routine_routine_usage WHERE routine_schema = 'public';
> split_part | split_part
> held | twice
SELECT table_name, specific_schema, split_part(specific_name, '_', 1) FROM information_schema.view_routine_usage WHERE table_schema = 'public';
> table_name | specific_schema | split_part
> doubled | public | twice
SELECT constraint_schema, constraint_name, split_part(specific_name, '_', 1) FROM information_schema.check_constraint_routine_usage;
> constraint_schema | constraint_name | split_part
> public | small | twice

-- A cursor that an SQL function declares reads the function's arguments.
CREATE FUNCTION open_up_to(last int) RETURNS void LANGUAGE sql AS 'DECLARE numbers CURSOR FOR SELECT generate_series(1, last), $1';
BEGIN;
SELECT open_up_to(2);
> open_up_to
> NULL
FETCH ALL numbers;
> generate_series | ?column?
> 1 | 2
> 2 | 2
COMMIT;

-- Faults.
CALL lower('A');
> ERROR 42809: lower(unknown) is not a procedure
> HINT: To call a function, use SELECT.
> POSITION: 6
CALL pg_backend_pid();
> ERROR 42809: pg_backend_pid() is not a procedure
> HINT: To call a function, use SELECT.
> POSITION: 6
CREATE PROCEDURE bump(INOUT n int) LANGUAGE sql AS 'SELECT n + 1';
CREATE PROCEDURE outer_bump(INOUT n int) LANGUAGE sql AS 'CALL bump(n)';
> ERROR 0A000: calling procedures with output arguments is not supported in SQL functions
> CONTEXT: SQL function "outer_bump"
CREATE PROCEDURE framed() LANGUAGE sql WINDOW AS 'SELECT 1';
> ERROR 42P13: invalid attribute in procedure definition
> POSITION: 40
CREATE FUNCTION split() RETURNS int LANGUAGE sql AS 'file', 'symbol';
> ERROR 42P13: only one AS item needed for language "sql"
ALTER PROCEDURE absent() STABLE;
> ERROR 42883: procedure absent() does not exist
