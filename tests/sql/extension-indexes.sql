-- btree_gin, btree_gist, bloom and moddatetime.
CREATE TABLE t (id int, name varchar(9), at timestamptz, tags text[], span int4range);
CREATE INDEX ON t USING gin (id, tags);
> ERROR 42704: data type integer has no default operator class for access method "gin"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
CREATE EXTENSION btree_gin;
CREATE EXTENSION btree_gist;
CREATE EXTENSION bloom;
CREATE INDEX ON t USING gin (id, name, tags);
CREATE INDEX ON t USING gist (name gist_text_ops, at, span);
CREATE INDEX ON t USING bloom (id, name) WITH (length = 80, col2 = 4);
CREATE INDEX ON t USING bloom (at);
> ERROR 42704: data type timestamp with time zone has no default operator class for access method "bloom"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
CREATE UNIQUE INDEX ON t USING bloom (id);
> ERROR 0A000: access method "bloom" does not support unique indexes
SELECT indexdef FROM pg_indexes WHERE tablename = 't' ORDER BY 1;
> indexdef
> CREATE INDEX t_id_name_idx ON public.t USING bloom (id, name) WITH (length='80', col2='4')
> CREATE INDEX t_id_name_tags_idx ON public.t USING gin (id, name, tags)
> CREATE INDEX t_name_at_span_idx ON public.t USING gist (name, at, span)
SELECT 1 <-> 4, 2.5::float8 <-> 1, '2020-01-01'::date <-> '2020-03-01', '01:00'::time <-> '03:30', 3::oid <-> 9::oid,
  '2020-01-01'::timestamp <-> '2020-01-03 01:00', '1 day'::interval <-> '3 days', 1::money <-> 3::money;
> ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
> 3 | 1.5 | 60 | 02:30:00 | 6 | 2 days 01:00:00 | 2 days | $2.00
SELECT 2147483647 <-> -1;
> ERROR 22003: integer out of range
DO $$ BEGIN DROP EXTENSION btree_gin; EXCEPTION WHEN dependent_objects_still_exist THEN RAISE NOTICE 'in use'; END $$;
> NOTICE 00000: in use
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
DROP EXTENSION bloom CASCADE;
> NOTICE 00000: drop cascades to index t_id_name_idx
CREATE EXTENSION moddatetime;
CREATE TRIGGER stamp BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION moddatetime(at);
INSERT INTO t (id) VALUES (1) RETURNING at;
> at
> NULL
UPDATE t SET name = 'a' RETURNING id, name, at = now();
> id | name | ?column?
> 1 | a | t
SELECT pg_get_triggerdef(oid), tgfoid::regproc FROM pg_trigger WHERE tgname = 'stamp';
> pg_get_triggerdef | tgfoid
> CREATE TRIGGER stamp BEFORE UPDATE ON public.t FOR EACH ROW EXECUTE FUNCTION moddatetime('at') | moddatetime
CREATE OR REPLACE TRIGGER stamp BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION moddatetime(name);
UPDATE t SET id = 2;
> ERROR 09000: attribute "name" of "t" must be type TIMESTAMP or TIMESTAMPTZ
CREATE OR REPLACE TRIGGER stamp BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION moddatetime(gone);
UPDATE t SET id = 2;
> ERROR 09000: "t" has no attribute "gone"
DO $$ BEGIN DROP EXTENSION moddatetime; EXCEPTION WHEN dependent_objects_still_exist THEN RAISE NOTICE 'in use'; END $$;
> NOTICE 00000: in use
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
DROP EXTENSION moddatetime CASCADE;
> NOTICE 00000: drop cascades to trigger stamp on table t
UPDATE t SET id = 2;
> (1)
