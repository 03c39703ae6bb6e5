CREATE TYPE span AS (low int, high int);
CREATE DOMAIN ordered AS span CHECK ((VALUE).low < (VALUE).high);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN required AS int NOT NULL;
CREATE DOMAIN lax AS int CHECK (VALUE > 0) ENFORCED;
> ERROR 42P17: specifying constraint enforceability not supported for domains
> POSITION: 44
CREATE DOMAIN lax AS int CHECK (VALUE > 0) DEFERRABLE;
> ERROR 0A000: specifying constraint deferrability not supported for domains
> POSITION: 44

-- The result of a function.
CREATE FUNCTION span_of(a int, b int) RETURNS ordered LANGUAGE plpgsql AS 'BEGIN RETURN ROW(a, b); END';
SELECT span_of(1, 2);
> span_of
> (1,2)
SELECT span_of(2, 1);
> ERROR 23514: value for domain ordered violates check constraint "ordered_check"
> CONTEXT: PL/pgSQL function span_of(integer,integer) while casting return value to function's return type
> NAMES: public, ordered_check

-- A value whose parts are assigned is checked once, at the end.
CREATE DOMAIN even_count AS int[] CHECK (cardinality(VALUE) % 2 = 0);
CREATE TABLE booking (nights ordered, rooms even_count);
INSERT INTO booking VALUES ((1, 2), '{1,2}');
> (1)
UPDATE booking SET nights.low = 5, nights.high = 9, rooms[3] = 3, rooms[4] = 4 RETURNING *;
> nights | rooms
> (5,9) | {1,2,3,4}
UPDATE booking SET nights.high = 20, nights.low = 30;
> ERROR 23514: value for domain ordered violates check constraint "ordered_check"
> NAMES: public, ordered_check

-- Rows from JSON.
SELECT * FROM jsonb_to_record(NULL) AS it (n required);
> n
> NULL
SELECT jsonb_populate_recordset(ROW(1, 2)::ordered, '[{"high": 3}]');
> jsonb_populate_recordset
> (1,3)
SELECT jsonb_populate_recordset(ROW(1, 2)::ordered, '[{"high": 3}, {"high": 0}]');
> ERROR 23514: value for domain ordered violates check constraint "ordered_check"
> NAMES: public, ordered_check
SELECT * FROM json_populate_recordset(NULL::ordered, '[{"low": 2, "high": 1}]');
> ERROR 23514: value for domain ordered violates check constraint "ordered_check"
> NAMES: public, ordered_check
SELECT json_populate_record(ROW(1::positive), '{"f1": -1}');
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check
SELECT json_populate_recordset(ROW(1::positive), '[{"f1": -1}]');
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check

-- The columns of a query do not make up a domain's row.
CREATE FUNCTION backwards() RETURNS ordered LANGUAGE sql AS 'SELECT 2, 1';
> ERROR 42P13: return type mismatch in function declared to return ordered
> DETAIL: Final statement must return exactly one column.
> CONTEXT: SQL function "backwards"
