CREATE ROLE o_old;
CREATE ROLE o_new;
CREATE ROLE o_reader;

-- The owner of a database may create in its public schema.
SET ROLE o_old;
CREATE TABLE t (id int PRIMARY KEY);
> ERROR 42501: permission denied for schema public
> POSITION: 14
RESET ROLE;
ALTER DATABASE test_ownership OWNER TO o_old;
SET ROLE o_old;
CREATE TABLE t (id int PRIMARY KEY);
CREATE SEQUENCE t_id_seq OWNED BY t.id;
CREATE SCHEMA s;
GRANT SELECT ON t TO o_reader;

-- One gives only to a role that one can become, and that could have made the object.
ALTER TABLE t OWNER TO o_new;
> ERROR 42501: must be able to SET ROLE "o_new"
RESET ROLE;
GRANT o_new TO o_old;
SET ROLE o_old;
ALTER TABLE t OWNER TO o_new;
> ERROR 42501: permission denied for schema public
ALTER DATABASE test_ownership OWNER TO o_new;
> ERROR 42501: permission denied to change owner of database
ALTER SCHEMA s OWNER TO o_new;
SET ROLE o_reader;
ALTER SCHEMA s OWNER TO o_reader;
> ERROR 42501: must be owner of schema s
ALTER SCHEMA s RENAME TO z;
> ERROR 42501: must be owner of schema s
DROP SCHEMA s;
> ERROR 42501: must be owner of schema s
RESET ROLE;
REVOKE o_new FROM o_old;

-- Indexes and owned sequences follow their table, and grants their owner.
ALTER INDEX t_pkey OWNER TO o_new;
> WARNING 42809: cannot change owner of index "t_pkey"
> HINT: Change the ownership of the index's table instead.
ALTER SEQUENCE t_id_seq OWNER TO o_new;
> ERROR 0A000: cannot change owner of sequence "t_id_seq"
> DETAIL: Sequence "t_id_seq" is linked to table "t".
BEGIN;
ALTER TABLE t OWNER TO o_new;
SELECT relname, pg_get_userbyid(relowner), relacl FROM pg_class WHERE relname IN ('t', 't_pkey', 't_id_seq') ORDER BY 1;
> relname | pg_get_userbyid | relacl
> t | o_new | {o_new=arwdDxtm/o_new,o_reader=r/o_new}
> t_id_seq | o_new | NULL
> t_pkey | o_new | NULL
ROLLBACK;

-- A role stays while anything refers to it.
DROP ROLE o_old;
> ERROR 2BP01: role "o_old" cannot be dropped because some objects depend on it
> DETAIL: owner of database test_ownership
> owner of table t
> owner of sequence t_id_seq
DROP ROLE o_reader;
> ERROR 2BP01: role "o_reader" cannot be dropped because some objects depend on it
> DETAIL: privileges for table t
CREATE DATABASE ownership_copy TEMPLATE test_ownership;
DROP ROLE o_reader;
> ERROR 2BP01: role "o_reader" cannot be dropped because some objects depend on it
> DETAIL: privileges for table t
> 1 object in database ownership_copy
DROP DATABASE ownership_copy;

SET ROLE o_reader;
DROP OWNED BY o_old;
> ERROR 42501: permission denied to drop objects
> DETAIL: Only roles with privileges of role "o_old" may drop objects owned by it.
REASSIGN OWNED BY o_old TO o_reader;
> ERROR 42501: permission denied to reassign objects
> DETAIL: Only roles with privileges of role "o_old" may reassign objects owned by it.
REASSIGN OWNED BY o_reader TO o_old;
> ERROR 42501: permission denied to reassign objects
> DETAIL: Only roles with privileges of role "o_old" may reassign objects to it.
RESET ROLE;
REASSIGN OWNED BY pg_monitor TO o_old;
> ERROR 2BP01: cannot reassign ownership of objects owned by role pg_monitor because they are required by the database system
DROP OWNED BY pg_monitor;
> ERROR 2BP01: cannot drop objects owned by role pg_monitor because they are required by the database system

REASSIGN OWNED BY o_old TO o_new;
DROP ROLE o_old;
DROP ROLE o_new;
> ERROR 2BP01: role "o_new" cannot be dropped because some objects depend on it
> DETAIL: owner of database test_ownership
> owner of table t
> owner of sequence t_id_seq
> owner of schema s

-- DROP OWNED leaves databases, and takes others' objects only with CASCADE.
CREATE VIEW over_t AS TABLE t;
DROP OWNED BY o_new;
> ERROR 2BP01: cannot drop desired object(s) because other objects depend on them
> DETAIL: view over_t depends on table t
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP OWNED BY o_new CASCADE;
> NOTICE 00000: drop cascades to view over_t
DROP ROLE o_new;
> ERROR 2BP01: role "o_new" cannot be dropped because some objects depend on it
> DETAIL: owner of database test_ownership
ALTER DATABASE test_ownership OWNER TO CURRENT_USER;
DROP ROLE o_new, o_reader;
