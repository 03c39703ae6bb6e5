-- The temporary schema can be the current one before it has any object.
SET search_path = pg_temp, public;
SELECT current_schema() LIKE 'pg\_temp\_%' AS is_temporary, cardinality(current_schemas(false));
> is_temporary | cardinality
> t | 2
RESET search_path;

-- A table cannot be emptied at commit while one that refers to it keeps its rows.
BEGIN;
CREATE TEMP TABLE batch (id int PRIMARY KEY) ON COMMIT DELETE ROWS;
CREATE TEMP TABLE line (batch int REFERENCES batch);
COMMIT;
> ERROR 0A000: unsupported ON COMMIT and foreign key combination
> DETAIL: Table "line" references "batch", but they do not have the same ON COMMIT setting.
BEGIN;
CREATE TEMP TABLE batch (id int PRIMARY KEY) ON COMMIT DELETE ROWS;
CREATE TEMP TABLE line (batch int REFERENCES batch) ON COMMIT DELETE ROWS;
INSERT INTO batch VALUES (1);
> (1)
INSERT INTO line VALUES (1);
> (1)
COMMIT;
SELECT count(*) FROM line;
> count
> 0
