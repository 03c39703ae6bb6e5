-- What made the directory beside this file: each form of SQL/JSON, a renamed TOAST table, and a prepared lock on a row
-- of a catalog. The server was then stopped.
-- `format-2-json.answers.sql` has what PostgreSQL 18 says after the same statements.

CREATE TABLE documents (body jsonb, parts int[]) WITH (toast.autovacuum_enabled = false);
INSERT INTO documents VALUES ('{"a": [1, 2], "b": "x"}', '{1,2,3}');
CREATE VIEW forms AS SELECT
  JSON_OBJECT('k': body ABSENT ON NULL WITH UNIQUE KEYS) AS object, JSON_ARRAY(1, NULL) AS list,
  JSON('[1]') AS parsed, JSON_SCALAR(1) AS scalar, JSON_SERIALIZE(body::json) AS serialized,
  body IS JSON AS is_value, body IS JSON SCALAR AS is_scalar, body IS JSON ARRAY AS is_array,
  body IS JSON OBJECT AS is_object, JSON_EXISTS(body, 'strict $.c' TRUE ON ERROR) AS or_true,
  JSON_EXISTS(body, 'strict $.c' UNKNOWN ON ERROR) AS or_unknown, JSON_EXISTS(body, 'strict $.c') AS or_false,
  JSON_VALUE(body, '$.c' DEFAULT 'none' ON EMPTY ERROR ON ERROR) AS value,
  JSON_QUERY(body, '$.c' EMPTY ARRAY ON EMPTY EMPTY OBJECT ON ERROR) AS item,
  JSON_QUERY(body, '$.b' RETURNING text OMIT QUOTES) AS unquoted, JSON_QUERY(body, '$.b' WITH WRAPPER) AS wrapped,
  JSON_QUERY(body, '$.a[*]' WITH CONDITIONAL WRAPPER) AS several, concat(VARIADIC parts) AS joined
FROM documents;
CREATE PROCEDURE splice() BEGIN ATOMIC UPDATE documents SET parts[2:] = '{8,9}'; END;
SET allow_system_table_mods = on;
DO $$ BEGIN
  EXECUTE format('ALTER TABLE %s RENAME TO documents_toast',
    (SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 'documents'));
END $$;
BEGIN;
SELECT FROM pg_class WHERE relname = 'documents' FOR SHARE;
PREPARE TRANSACTION 'reader';
