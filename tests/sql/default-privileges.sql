-- The grants with which new objects begin.
CREATE ROLE dp_owner;
CREATE ROLE dp_reader;
CREATE ROLE dp_writer;
CREATE SCHEMA app AUTHORIZATION dp_owner;
CREATE VIEW defaults AS SELECT defaclrole::regrole, defaclnamespace::regnamespace, defaclobjtype, defaclacl
FROM pg_default_acl ORDER BY defaclrole::regrole::text, defaclnamespace, defaclobjtype;
GRANT SELECT ON defaults TO PUBLIC;
BEGIN;
ALTER DEFAULT PRIVILEGES FOR ROLE dp_owner IN SCHEMA app GRANT INSERT, UPDATE ON TABLES TO dp_writer WITH GRANT OPTION;
SELECT locktype, classid::regclass, mode FROM pg_locks
WHERE pid = pg_backend_pid() AND locktype = 'object' ORDER BY 2;
> locktype | classid | mode
> object | pg_authid | AccessShareLock
> object | pg_authid | AccessShareLock
> object | pg_namespace | AccessShareLock
COMMIT;
SET ROLE dp_owner;
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO dp_writer, dp_reader, PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA app, public GRANT ALL ON SEQUENCES TO GROUP dp_reader;
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA app GRANT ALL PRIVILEGES ON ROUTINES TO dp_writer;
ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO dp_reader;
TABLE defaults;
> defaclrole | defaclnamespace | defaclobjtype | defaclacl
> dp_owner | - | f | {dp_owner=X/dp_owner}
> dp_owner | - | n | {dp_owner=UC/dp_owner,dp_reader=U/dp_owner}
> dp_owner | - | r | {=r/dp_owner,dp_owner=arwdDxtm/dp_owner,dp_reader=r/dp_owner,dp_writer=r/dp_owner}
> dp_owner | public | S | {dp_reader=rwU/dp_owner}
> dp_owner | app | S | {dp_reader=rwU/dp_owner}
> dp_owner | app | f | {dp_writer=X/dp_owner}
> dp_owner | app | r | {dp_writer=a*w*/dp_owner}
CREATE TABLE app.t (id serial PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY);
CREATE VIEW app.v AS SELECT 1;
CREATE MATERIALIZED VIEW app.m AS SELECT 1;
> (1)
CREATE TYPE app.c AS (a int);
CREATE TEMP TABLE scratch ();
CREATE FUNCTION app.f() RETURNS int RETURN 1;
CREATE PROCEDURE app.p() LANGUAGE sql AS '';
SELECT relname, relacl FROM pg_class WHERE relowner = 'dp_owner'::regrole ORDER BY 1;
> relname | relacl
> c | NULL
> m | {=r/dp_owner,dp_owner=arwdDxtm/dp_owner,dp_reader=r/dp_owner,dp_writer=a*rw*/dp_owner}
> scratch | {=r/dp_owner,dp_owner=arwdDxtm/dp_owner,dp_reader=r/dp_owner,dp_writer=r/dp_owner}
> t | {=r/dp_owner,dp_owner=arwdDxtm/dp_owner,dp_reader=r/dp_owner,dp_writer=a*rw*/dp_owner}
> t_id_seq | {dp_owner=rwU/dp_owner,dp_reader=rwU/dp_owner}
> t_n_seq | {dp_owner=rwU/dp_owner,dp_reader=rwU/dp_owner}
> t_pkey | NULL
> v | {=r/dp_owner,dp_owner=arwdDxtm/dp_owner,dp_reader=r/dp_owner,dp_writer=a*rw*/dp_owner}
SELECT proname, proacl FROM pg_proc WHERE proowner = 'dp_owner'::regrole ORDER BY 1;
> proname | proacl
> f | {dp_owner=X/dp_owner,dp_writer=X/dp_owner}
> p | {dp_owner=X/dp_owner,dp_writer=X/dp_owner}
SELECT has_table_privilege('dp_writer', 'app.t', 'INSERT'), has_table_privilege('dp_reader', 'app.t', 'INSERT');
> has_table_privilege | has_table_privilege
> t | f
ALTER DEFAULT PRIVILEGES FOR ROLE dp_reader GRANT SELECT ON TABLES TO PUBLIC;
> ERROR 42501: permission denied to change default privileges
RESET ROLE;
CREATE SCHEMA other AUTHORIZATION dp_owner;
SELECT nspacl FROM pg_namespace WHERE nspname = 'other';
> nspacl
> {dp_owner=UC/dp_owner,dp_reader=U/dp_owner}
SELECT deptype, refobjid::regrole, count(*) FROM pg_shdepend
WHERE classid = 'pg_default_acl'::regclass GROUP BY 1, 2 ORDER BY 1, 2;
> deptype | refobjid | count
> a | dp_reader | 4
> a | dp_writer | 3
> o | dp_owner | 7
SELECT deptype, refobjid::regnamespace, count(*) FROM pg_depend
WHERE classid = 'pg_default_acl'::regclass GROUP BY 1, 2 ORDER BY 1, 2;
> deptype | refobjid | count
> a | public | 1
> a | app | 3
DROP TABLE app.t;
DROP ROLE dp_reader;
> ERROR 2BP01: role "dp_reader" cannot be dropped because some objects depend on it
> DETAIL: privileges for default privileges on new relations belonging to role dp_owner
> privileges for default privileges on new sequences belonging to role dp_owner in schema app
> privileges for default privileges on new sequences belonging to role dp_owner in schema public
> privileges for default privileges on new schemas belonging to role dp_owner
> privileges for view app.v
> privileges for materialized view app.m
> privileges for table scratch
> privileges for schema other
DROP ROLE dp_owner;
> ERROR 2BP01: role "dp_owner" cannot be dropped because some objects depend on it
> DETAIL: owner of schema app
> owner of default privileges on new relations belonging to role dp_owner in schema app
> owner of default privileges on new relations belonging to role dp_owner
> owner of default privileges on new sequences belonging to role dp_owner in schema app
> owner of default privileges on new sequences belonging to role dp_owner in schema public
> owner of default privileges on new functions belonging to role dp_owner
> owner of default privileges on new functions belonging to role dp_owner in schema app
> owner of default privileges on new schemas belonging to role dp_owner
> owner of view app.v
> owner of materialized view app.m
> owner of type app.c
> owner of table scratch
> owner of function app.f()
> owner of function app.p()
> owner of schema other
ALTER DEFAULT PRIVILEGES IN SCHEMA app GRANT USAGE ON SCHEMAS TO PUBLIC;
> ERROR 0LP01: cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS
ALTER DEFAULT PRIVILEGES IN SCHEMA nope GRANT SELECT ON TABLES TO PUBLIC;
> ERROR 3F000: schema "nope" does not exist
ALTER DEFAULT PRIVILEGES FOR USER nope GRANT SELECT ON TABLES TO nope2;
> ERROR 42704: role "nope2" does not exist
ALTER DEFAULT PRIVILEGES FOR USER nope GRANT USAGE ON TABLES TO PUBLIC;
> ERROR 0LP01: invalid privilege type USAGE for relation
ALTER DEFAULT PRIVILEGES FOR USER PUBLIC GRANT SELECT ON TABLES TO PUBLIC;
> ERROR 42704: role "public" does not exist
ALTER DEFAULT PRIVILEGES IN SCHEMA app IN SCHEMA app GRANT SELECT ON TABLES TO PUBLIC;
> ERROR 42601: conflicting or redundant options
> POSITION: 40
ALTER DEFAULT PRIVILEGES GRANT SELECT (a) ON TABLES TO PUBLIC;
> ERROR 0LP01: default privileges cannot be set for columns
ALTER DEFAULT PRIVILEGES GRANT ALL (a) ON TABLES TO PUBLIC;
> ERROR 0LP01: default privileges cannot be set for columns
ALTER DEFAULT PRIVILEGES GRANT SELECT ON ROUTINES TO PUBLIC;
> ERROR 0LP01: invalid privilege type SELECT for function
ALTER DEFAULT PRIVILEGES GRANT SELECT ON PROCEDURES TO PUBLIC;
> ERROR 42601: syntax error at or near "PROCEDURES"
> POSITION: 42
ALTER DEFAULT PRIVILEGES GRANT fly ON SEQUENCES TO PUBLIC;
> ERROR 42601: unrecognized privilege type "fly"
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC WITH GRANT OPTION;
> ERROR 0LP01: grant options can only be granted to roles
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC GRANTED BY postgres;
> ERROR 42601: syntax error at or near "GRANTED"
> POSITION: 59
ALTER DEFAULT PRIVILEGES FOR ROLE dp_owner IN SCHEMA app REVOKE GRANT OPTION FOR INSERT ON TABLES FROM dp_writer CASCADE;
ALTER DEFAULT PRIVILEGES FOR ROLE dp_owner GRANT EXECUTE ON FUNCTIONS TO PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE dp_writer REVOKE ALL ON TABLES FROM dp_writer;
ALTER DEFAULT PRIVILEGES FOR ROLE dp_writer IN SCHEMA app REVOKE ALL ON TABLES FROM dp_writer;
TABLE defaults;
> defaclrole | defaclnamespace | defaclobjtype | defaclacl
> dp_owner | - | n | {dp_owner=UC/dp_owner,dp_reader=U/dp_owner}
> dp_owner | - | r | {=r/dp_owner,dp_owner=arwdDxtm/dp_owner,dp_reader=r/dp_owner,dp_writer=r/dp_owner}
> dp_owner | public | S | {dp_reader=rwU/dp_owner}
> dp_owner | app | S | {dp_reader=rwU/dp_owner}
> dp_owner | app | f | {dp_writer=X/dp_owner}
> dp_owner | app | r | {dp_writer=aw*/dp_owner}
> dp_writer | - | r | {}
SET ROLE dp_writer;
CREATE TEMP TABLE wt ();
RESET ROLE;
SELECT relacl FROM pg_class WHERE relname = 'wt';
> relacl
> NULL
CREATE SCHEMA e;
ALTER DEFAULT PRIVILEGES IN SCHEMA e GRANT SELECT ON TABLES TO PUBLIC;
DROP SCHEMA e;
DROP OWNED BY dp_reader;
TABLE defaults;
> defaclrole | defaclnamespace | defaclobjtype | defaclacl
> dp_owner | - | r | {=r/dp_owner,dp_owner=arwdDxtm/dp_owner,dp_writer=r/dp_owner}
> dp_owner | app | f | {dp_writer=X/dp_owner}
> dp_owner | app | r | {dp_writer=aw*/dp_owner}
> dp_writer | - | r | {}
REASSIGN OWNED BY dp_owner TO postgres;
TABLE defaults;
> defaclrole | defaclnamespace | defaclobjtype | defaclacl
> dp_owner | - | r | {=r/dp_owner,dp_owner=arwdDxtm/dp_owner,dp_writer=r/dp_owner}
> dp_owner | app | f | {dp_writer=X/dp_owner}
> dp_owner | app | r | {dp_writer=aw*/dp_owner}
> dp_writer | - | r | {}
DROP SCHEMA app CASCADE;
> NOTICE 00000: drop cascades to 5 other objects
> DETAIL: drop cascades to view app.v
> drop cascades to materialized view app.m
> drop cascades to type app.c
> drop cascades to function app.f()
> drop cascades to function app.p()
DROP OWNED BY dp_owner, dp_writer;
TABLE defaults;
> defaclrole | defaclnamespace | defaclobjtype | defaclacl
DROP ROLE dp_owner, dp_reader, dp_writer;
