CREATE SCHEMA a;
CREATE SCHEMA a;
> ERROR 42P06: schema "a" already exists
CREATE SCHEMA IF NOT EXISTS a;
> NOTICE 42P06: schema "a" already exists, skipping
CREATE SCHEMA pg_mine;
> ERROR 42939: unacceptable schema name "pg_mine"
> DETAIL: The prefix "pg_" is reserved for system schemas.
CREATE SCHEMA b AUTHORIZATION nobody;
> ERROR 42704: role "nobody" does not exist
CREATE SCHEMA b;
ALTER SCHEMA a RENAME TO b;
> ERROR 42P06: schema "b" already exists
ALTER SCHEMA a RENAME TO pg_a;
> ERROR 42939: unacceptable schema name "pg_a"
> DETAIL: The prefix "pg_" is reserved for system schemas.
ALTER SCHEMA c RENAME TO d;
> ERROR 3F000: schema "c" does not exist

-- The first schema in the path that has a name wins, and the first that exists gets new tables.
SET search_path = c, a, b;
CREATE TABLE t (v text DEFAULT 'a');
CREATE TABLE b.t (v text DEFAULT 'b');
INSERT INTO a.t DEFAULT VALUES;
> (1)
INSERT INTO b.t DEFAULT VALUES;
> (1)
PREPARE which AS TABLE t;
EXECUTE which;
> v
> a
ALTER SCHEMA b RENAME TO c;
EXECUTE which;
> v
> b
SET search_path = a;
EXECUTE which;
> v
> a
SET search_path = '';
CREATE TABLE nowhere ();
> ERROR 3F000: no schema has been selected to create in
> POSITION: 14
RESET search_path;
CREATE SCHEMA AUTHORIZATION CURRENT_USER;
CREATE TABLE own ();
TABLE postgres.own;
>
DROP SCHEMA postgres CASCADE;
> NOTICE 00000: drop cascades to table own

-- Extensions.
CREATE EXTENSION IF NOT EXISTS plpgsql;
> NOTICE 42710: extension "plpgsql" already exists, skipping
CREATE EXTENSION pgrowlocks SCHEMA nowhere;
> ERROR 3F000: schema "nowhere" does not exist
CREATE EXTENSION pgrowlocks VERSION '0.1';
> ERROR 22023: extension "pgrowlocks" has no installation script nor update path for version "0.1"
CREATE EXTENSION pgrowlocks SCHEMA a;
CREATE EXTENSION pgrowlocks;
> ERROR 42710: extension "pgrowlocks" already exists
SELECT count(*) FROM a.pgrowlocks('a.t');
> count
> 0
ALTER EXTENSION pgrowlocks UPDATE;
> NOTICE 00000: version "1.2" of extension "pgrowlocks" is already installed
ALTER EXTENSION pgrowlocks UPDATE TO '9';
> ERROR 22023: extension "pgrowlocks" has no update path from version "1.2" to version "9"
ALTER EXTENSION pgrowlocks SET SCHEMA public;
SELECT count(*) FROM pgrowlocks('a.t');
> count
> 0
DROP EXTENSION pgrowlocks;
ALTER EXTENSION pgrowlocks UPDATE;
> ERROR 42704: extension "pgrowlocks" does not exist

-- Comments.
CREATE TABLE noted (id int PRIMARY KEY);
COMMENT ON TABLE noted IS 'a table';
COMMENT ON COLUMN noted.id IS 'a column';
COMMENT ON INDEX noted_pkey IS 'an index';
COMMENT ON CONSTRAINT noted_pkey ON noted IS 'a constraint';
COMMENT ON SCHEMA a IS 'a schema';
COMMENT ON INDEX noted_pkey IS '';
SELECT obj_description('noted'::regclass, 'pg_class'), col_description('noted'::regclass, 1);
> obj_description | col_description
> a table | a column
SELECT obj_description('noted_pkey'::regclass, 'pg_class');
> obj_description
> NULL
SELECT obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE conname = 'noted_pkey';
> obj_description
> a constraint
SELECT obj_description(oid, 'pg_namespace') FROM pg_namespace WHERE nspname = 'a';
> obj_description
> a schema
COMMENT ON VIEW noted IS 'no';
> ERROR 42809: "noted" is not a view
COMMENT ON COLUMN noted.other IS 'no';
> ERROR 42703: column "other" of relation "noted" does not exist
COMMENT ON COLUMN noted_pkey.id IS 'no';
> ERROR 42809: cannot set comment on relation "noted_pkey"
> DETAIL: This operation is not supported for indexes.
COMMENT ON CONSTRAINT other ON noted IS 'no';
> ERROR 42704: constraint "other" for table "noted" does not exist
COMMENT ON DATABASE other IS 'no';
> WARNING 3D000: database "other" does not exist
COMMENT ON EXTENSION other IS 'no';
> ERROR 42704: extension "other" does not exist
COMMENT ON ROLE other IS 'no';
> ERROR 42704: role "other" does not exist
SET ROLE pg_monitor;
COMMENT ON TABLE noted IS 'no';
> ERROR 42501: must be owner of table noted
COMMENT ON COLUMN noted.id IS 'no';
> ERROR 42501: must be owner of relation noted
COMMENT ON CONSTRAINT noted_pkey ON noted IS 'no';
> ERROR 42501: must be owner of relation noted
COMMENT ON SCHEMA a IS 'no';
> ERROR 42501: must be owner of schema a
COMMENT ON DATABASE test_schemas IS 'no';
> ERROR 42501: must be owner of database test_schemas
COMMENT ON ROLE pg_monitor IS 'no';
> ERROR 42501: permission denied
> DETAIL: The current user must have the CREATEROLE attribute.
CREATE EXTENSION pgrowlocks;
> ERROR 42501: permission denied to create extension "pgrowlocks"
> HINT: Must be superuser to create this extension.
