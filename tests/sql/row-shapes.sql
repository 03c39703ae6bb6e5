-- A column definition list must fit the rows that a function gives.
SELECT * FROM jsonb_populate_recordset(ROW(1, 2), '[{"f2": 5}]') AS it (a int, b int);
> a | b
> 1 | 5
SELECT * FROM jsonb_populate_recordset(ROW(1), '[{}]') AS it (a int, b int);
> ERROR 42804: function return row and query-specified return row do not match
> DETAIL: Returned row contains 1 attribute, but query expects 2.
SELECT * FROM jsonb_populate_recordset(ROW(1, 2), '[{}]') AS it (a int, b date);
> ERROR 42804: function return row and query-specified return row do not match
> DETAIL: Returned type integer at ordinal position 2, but query expects date.
SELECT * FROM unnest(ARRAY[ROW(1, 2)]) AS it (a int);
> ERROR 42804: function return row and query-specified return row do not match
> DETAIL: Returned row contains 2 attributes, but query expects 1.
SELECT * FROM unnest(ARRAY[ROW(1, 2)]) AS it (a int, b text);
> ERROR 42804: function return row and query-specified return row do not match
> DETAIL: Returned type integer at ordinal position 2, but query expects text.
SELECT * FROM unnest(ARRAY[ROW(1, 'a'::varchar), NULL]) AS it (a int, b text);
> a | b
> 1 | a
> NULL | NULL

-- An empty body gives no result.
CREATE FUNCTION nothing(anyelement) RETURNS int LANGUAGE sql AS '';
DO $$ BEGIN PERFORM nothing(1); EXCEPTION WHEN invalid_function_definition THEN RAISE NOTICE '%', SQLERRM; END $$;
> NOTICE 00000: return type mismatch in function declared to return integer
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
