# A query of the system catalogs sees what its snapshot sees. Names are looked up, and indexes printed, as they are now.
setup
{
  CREATE TYPE mood AS ENUM ('calm');
  CREATE DOMAIN score AS int DEFAULT 1 CHECK (VALUE > 0);
  CREATE TABLE kept (a int DEFAULT 1 CONSTRAINT positive CHECK (a > 0), b int);
  CREATE TABLE gone (m mood DEFAULT 'calm', s score);
  CREATE INDEX kept_a ON kept (a);
  CREATE INDEX gone_m ON gone (m);
  CREATE VIEW shown AS SELECT a FROM kept;
  COMMENT ON TABLE kept IS 'old';
}
teardown
{
  SET client_min_messages = warning;
  DROP TABLE IF EXISTS kept, gone, added, mine CASCADE;
  DROP TYPE IF EXISTS mood, score;
}

session reader
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS started; }
step begin { BEGIN; }
step relations { SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1; }
step columns
{
  SELECT table_name, column_name, is_nullable, column_default FROM information_schema.columns
  WHERE table_schema = 'public' ORDER BY 1, 2;
}
step definitions
{
  SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'kept'::regclass ORDER BY 1;
  SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'kept'::regclass;
  SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1;
  SELECT pg_get_viewdef('shown') LIKE '%WHERE%' AS is_new, obj_description('kept'::regclass, 'pg_class');
}
step names { SELECT to_regclass('added') AS added, to_regclass('gone') AS gone; }
step types { SELECT typname FROM pg_type WHERE typnamespace = 'public'::regnamespace AND typtype IN ('d', 'e') ORDER BY 1; }
step create { CREATE TABLE mine (); }
step declare { DECLARE listing CURSOR FOR SELECT relname FROM pg_class WHERE relname IN ('kept', 'added', 'mine'); }
step fetch { FETCH ALL listing; }
step end { COMMIT; }

session migrator
step migrate
{
  ALTER TABLE kept ALTER b SET NOT NULL, ALTER a SET DEFAULT 2, ADD c int, DROP CONSTRAINT positive;
  ALTER INDEX kept_a RENAME TO kept_key;
  CREATE OR REPLACE VIEW shown AS SELECT a FROM kept WHERE c > 0;
  COMMENT ON TABLE kept IS 'new';
  CREATE TABLE added ();
  DROP TABLE gone;
  DROP TYPE mood, score;
}

permutation snapshot migrate relations columns definitions names types create relations end relations
permutation begin relations migrate relations columns definitions end
# A cursor sees neither what others commit later, nor what its own transaction does later.
permutation begin declare migrate create fetch end
