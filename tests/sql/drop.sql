CREATE TABLE parent (id serial PRIMARY KEY, code text);
CREATE UNIQUE INDEX parent_code ON parent (code);
CREATE TABLE child (id int GENERATED ALWAYS AS IDENTITY, parent int REFERENCES parent, code text REFERENCES parent (code), n int DEFAULT nextval('parent_id_seq'));
CREATE VIEW first AS SELECT * FROM parent;
CREATE VIEW second AS SELECT id FROM first;
CREATE VIEW "Both" AS SELECT f.id FROM first f, parent;

-- The kind must fit, and the object exist.
DROP TABLE nothing;
> ERROR 42P01: table "nothing" does not exist
DROP INDEX nothing;
> ERROR 42704: index "nothing" does not exist
DROP VIEW nowhere.v;
> ERROR 3F000: schema "nowhere" does not exist
DROP TABLE IF EXISTS nothing, nowhere.t;
> NOTICE 00000: table "nothing" does not exist, skipping
> NOTICE 00000: schema "nowhere" does not exist, skipping
DROP SEQUENCE IF EXISTS nothing;
> NOTICE 00000: sequence "nothing" does not exist, skipping
DROP TABLE first;
> ERROR 42809: "first" is not a table
> HINT: Use DROP VIEW to remove a view.
DROP VIEW parent;
> ERROR 42809: "parent" is not a view
> HINT: Use DROP TABLE to remove a table.
DROP INDEX parent;
> ERROR 42809: "parent" is not an index
> HINT: Use DROP TABLE to remove a table.
DROP TABLE parent_code;
> ERROR 42809: "parent_code" is not a table
> HINT: Use DROP INDEX to remove an index.
DROP MATERIALIZED VIEW parent_id_seq;
> ERROR 42809: "parent_id_seq" is not a materialized view
> HINT: Use DROP SEQUENCE to remove a sequence.
DROP TABLE pg_class;
> ERROR 42501: permission denied: "pg_class" is a system catalog

-- RESTRICT names all that is in the way.
DROP TABLE parent;
> ERROR 2BP01: cannot drop table parent because other objects depend on it
> DETAIL: default value for column n of table child depends on sequence parent_id_seq
> constraint child_parent_fkey on table child depends on table parent
> constraint child_code_fkey on table child depends on table parent
> view first depends on table parent
> view second depends on view first
> view "Both" depends on table parent
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP VIEW first;
> ERROR 2BP01: cannot drop view first because other objects depend on it
> DETAIL: view second depends on view first
> view "Both" depends on view first
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP VIEW first, second;
> ERROR 2BP01: cannot drop desired object(s) because other objects depend on them
> DETAIL: view "Both" depends on view first
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP INDEX parent_code;
> ERROR 2BP01: cannot drop index parent_code because other objects depend on it
> DETAIL: constraint child_code_fkey on table child depends on index parent_code
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP INDEX parent_pkey;
> ERROR 2BP01: cannot drop index parent_pkey because constraint parent_pkey on table parent requires it
> HINT: You can drop constraint parent_pkey on table parent instead.
DROP INDEX parent_pkey CASCADE;
> ERROR 2BP01: cannot drop index parent_pkey because constraint parent_pkey on table parent requires it
> HINT: You can drop constraint parent_pkey on table parent instead.
DROP SEQUENCE parent_id_seq;
> ERROR 2BP01: cannot drop sequence parent_id_seq because other objects depend on it
> DETAIL: default value for column id of table parent depends on sequence parent_id_seq
> default value for column n of table child depends on sequence parent_id_seq
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP SEQUENCE child_id_seq CASCADE;
> ERROR 2BP01: cannot drop sequence child_id_seq because column id of table child requires it
> HINT: You can drop column id of table child instead.

-- CASCADE names all that goes, and a rollback brings it back.
BEGIN;
DROP TABLE parent CASCADE;
> NOTICE 00000: drop cascades to 6 other objects
> DETAIL: drop cascades to default value for column n of table child
> drop cascades to constraint child_parent_fkey on table child
> drop cascades to constraint child_code_fkey on table child
> drop cascades to view first
> drop cascades to view second
> drop cascades to view "Both"
INSERT INTO child (parent) VALUES (9) RETURNING *;
> id | parent | code | n
> 1 | 9 | NULL | NULL
SELECT to_regclass('parent_id_seq'), to_regclass('second');
> to_regclass | to_regclass
> NULL | NULL
ROLLBACK;
INSERT INTO child (parent) VALUES (9);
> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_parent_fkey"
> DETAIL: Key (parent)=(9) is not present in table "parent".
> NAMES: public, child, child_parent_fkey
DROP INDEX parent_code CASCADE;
> NOTICE 00000: drop cascades to constraint child_code_fkey on table child
DROP VIEW first, second, "Both", first;
DROP TABLE parent, child;
SELECT count(*) FROM pg_class WHERE relnamespace = 'public'::regnamespace;
> count
> 0

-- A schema takes along what is in it, and what depends on that.
CREATE SCHEMA s;
CREATE TABLE s.t (id serial PRIMARY KEY);
CREATE SEQUENCE s.free;
CREATE VIEW s.v AS SELECT * FROM s.t;
CREATE TABLE outside (t int REFERENCES s.t DEFAULT nextval('s.free'));
DROP SCHEMA s;
> ERROR 2BP01: cannot drop schema s because other objects depend on it
> DETAIL: table s.t depends on schema s
> constraint outside_t_fkey on table outside depends on table s.t
> sequence s.free depends on schema s
> default value for column t of table outside depends on sequence s.free
> view s.v depends on schema s
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP SCHEMA s CASCADE;
> NOTICE 00000: drop cascades to 5 other objects
> DETAIL: drop cascades to table s.t
> drop cascades to constraint outside_t_fkey on table outside
> drop cascades to sequence s.free
> drop cascades to default value for column t of table outside
> drop cascades to view s.v
INSERT INTO outside DEFAULT VALUES RETURNING *;
> t
> NULL
