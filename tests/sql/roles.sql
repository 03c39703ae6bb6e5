-- Names.
CREATE ROLE r_plain;
CREATE ROLE r_plain;
> ERROR 42710: role "r_plain" already exists
CREATE ROLE pg_mine;
> ERROR 42939: role name "pg_mine" is reserved
> DETAIL: Role names starting with "pg_" are reserved.
CREATE ROLE r_bad CONNECTION LIMIT -2;
> ERROR 22023: invalid connection limit: -2
CREATE ROLE r_bad VALID UNTIL 'soon';
> ERROR 22007: invalid input syntax for type timestamp with time zone: "soon"
CREATE USER r_old PASSWORD '' VALID UNTIL '2040-01-01 00:00+00' CONNECTION LIMIT 3;
> NOTICE 00000: empty string is not a valid password, clearing password
SELECT rolcanlogin, rolconnlimit, rolvaliduntil = '2040-01-01 00:00+00' AS expires FROM pg_roles WHERE rolname = 'r_old';
> rolcanlogin | rolconnlimit | expires
> t | 3 | t
ALTER ROLE r_old RENAME TO r_plain;
> ERROR 42710: role "r_plain" already exists
ALTER ROLE r_old RENAME TO pg_old;
> ERROR 42939: role name "pg_old" is reserved
> DETAIL: Role names starting with "pg_" are reserved.
ALTER ROLE r_old RENAME TO r_other;
ALTER ROLE r_old LOGIN;
> ERROR 42704: role "r_old" does not exist
ALTER ROLE pg_monitor LOGIN;
> ERROR 42939: role name "pg_monitor" is reserved
> DETAIL: Cannot alter reserved roles.
ALTER ROLE postgres RENAME TO r_root;
> ERROR 0A000: session user cannot be renamed
DROP ROLE CURRENT_USER;
> ERROR 22023: cannot use special role specifier in DROP ROLE
DROP ROLE postgres;
> ERROR 55006: current user cannot be dropped
DROP ROLE pg_monitor;
> ERROR 2BP01: cannot drop role pg_monitor because it is required by the database system
DROP ROLE r_old;
> ERROR 42704: role "r_old" does not exist
DROP ROLE IF EXISTS r_old;
> NOTICE 00000: role "r_old" does not exist, skipping

-- Roles are transactional.
BEGIN;
CREATE ROLE r_brief;
ALTER ROLE postgres NOSUPERUSER;
> ERROR 0A000: permission denied to alter role
> DETAIL: The bootstrap superuser must have the SUPERUSER attribute.
ROLLBACK;
SET ROLE r_brief;
> ERROR 22023: role "r_brief" does not exist

-- An ordinary role manages nobody, but may change its own password and settings.
CREATE ROLE r_manager CREATEROLE;
CREATE ROLE r_super SUPERUSER;
SET ROLE r_plain;
CREATE ROLE r_new;
> ERROR 42501: permission denied to create role
> DETAIL: Only roles with the CREATEROLE attribute may create roles.
ALTER ROLE r_other LOGIN;
> ERROR 42501: permission denied to alter role
> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on role "r_other" may alter this role.
ALTER ROLE r_other PASSWORD NULL;
> ERROR 42501: permission denied to alter role
> DETAIL: To change another role's password, the current user must have the CREATEROLE attribute and the ADMIN option on the role.
ALTER ROLE r_other RENAME TO r_new;
> ERROR 42501: permission denied to rename role
> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on role "r_other" may rename this role.
ALTER ROLE r_other SET lock_timeout = '1s';
> ERROR 42501: permission denied to alter role
> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on role "r_other" may alter this role.
ALTER ROLE ALL SET lock_timeout = '1s';
> ERROR 42501: permission denied to alter setting
> DETAIL: Only roles with the SUPERUSER attribute may alter settings globally.
ALTER GROUP r_other ADD USER r_plain;
> ERROR 42501: permission denied to alter role
> DETAIL: Only roles with the ADMIN option on role "r_other" may add or drop members.
DROP ROLE r_other;
> ERROR 42501: permission denied to drop role
> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on the target roles may drop roles.
GRANT r_other TO r_plain;
> ERROR 42501: permission denied to grant role "r_other"
> DETAIL: Only roles with the ADMIN option on role "r_other" may grant this role.
REVOKE r_super FROM r_plain;
> ERROR 42501: permission denied to revoke role "r_super"
> DETAIL: Only roles with the SUPERUSER attribute may revoke roles with the SUPERUSER attribute.
ALTER ROLE r_plain CREATEDB;
> ERROR 42501: permission denied to alter role
> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on role "r_plain" may alter this role.
ALTER ROLE r_plain PASSWORD NULL;
ALTER ROLE r_plain SET lock_timeout = '1s';
ALTER ROLE r_plain SET lock_timeout = 'long';
> ERROR 22023: invalid value for parameter "lock_timeout": "long"
ALTER ROLE r_plain SET deadlock_timeout = '1s';
> ERROR 42501: permission denied to set parameter "deadlock_timeout"
ALTER ROLE r_plain IN DATABASE nowhere SET lock_timeout = '1s';
> ERROR 3D000: database "nowhere" does not exist
ALTER ROLE r_plain RESET ALL;
ALTER SYSTEM SET lock_timeout = '1s';
> ERROR 42501: permission denied to set parameter "lock_timeout"
CHECKPOINT;
> ERROR 42501: permission denied to execute CHECKPOINT command
> DETAIL: Only roles with privileges of the "pg_checkpoint" role may execute this command.

-- CREATEROLE manages the roles that it made, and passes on only what it has.
SET ROLE r_manager;
CREATE ROLE r_new SUPERUSER;
> ERROR 42501: permission denied to create role
> DETAIL: Only roles with the SUPERUSER attribute may create roles with the SUPERUSER attribute.
CREATE ROLE r_new CREATEDB;
> ERROR 42501: permission denied to create role
> DETAIL: Only roles with the CREATEDB attribute may create roles with the CREATEDB attribute.
CREATE ROLE r_new IN ROLE r_other;
> ERROR 42501: permission denied to grant role "r_other"
> DETAIL: Only roles with the ADMIN option on role "r_other" may grant this role.
CREATE ROLE r_new NOCREATEDB CREATEROLE;
ALTER ROLE r_new LOGIN;
ALTER ROLE r_new SUPERUSER;
> ERROR 42501: permission denied to alter role
> DETAIL: Only roles with the SUPERUSER attribute may change the SUPERUSER attribute.
ALTER ROLE r_new NOREPLICATION;
> ERROR 42501: permission denied to alter role
> DETAIL: Only roles with the REPLICATION attribute may change the REPLICATION attribute.
ALTER ROLE r_other LOGIN;
> ERROR 42501: permission denied to alter role
> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on role "r_other" may alter this role.
ALTER ROLE r_super LOGIN;
> ERROR 42501: permission denied to alter role
> DETAIL: Only roles with the SUPERUSER attribute may alter roles with the SUPERUSER attribute.
DROP ROLE r_other;
> ERROR 42501: permission denied to drop role
> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on role "r_other" may drop this role.
DROP ROLE r_super;
> ERROR 42501: permission denied to drop role
> DETAIL: Only roles with the SUPERUSER attribute may drop roles with the SUPERUSER attribute.
GRANT r_new TO r_plain GRANTED BY r_other;
> ERROR 42501: permission denied to grant privileges as role "r_other"
> DETAIL: Only roles with privileges of role "r_other" may grant privileges as this role.
GRANT r_new TO r_plain WITH ADMIN OPTION;
GRANT r_new TO r_plain WITH ADMIN OPTION;
> NOTICE 00000: role "r_plain" has already been granted membership in role "r_new" by role "r_manager"

-- A membership rests on its grantor's ADMIN option.
SET ROLE r_plain;
GRANT r_new TO r_manager WITH ADMIN OPTION;
> ERROR 0LP01: ADMIN option cannot be granted back to your own grantor
GRANT r_new TO r_other;
RESET ROLE;
GRANT r_new TO r_super GRANTED BY r_other;
> ERROR 42501: permission denied to grant privileges as role "r_other"
> DETAIL: The grantor must have the ADMIN option on role "r_new".
REVOKE r_new FROM r_other;
> WARNING 01000: role "r_other" has not been granted membership in role "r_new" by role "postgres"
REVOKE ADMIN OPTION FOR r_new FROM r_manager;
> ERROR 2BP01: dependent privileges exist
> HINT: Use CASCADE to revoke them too.
DROP ROLE r_manager;
> ERROR 2BP01: role "r_manager" cannot be dropped because some objects depend on it
> DETAIL: privileges for membership of role r_plain in role r_new
REVOKE ADMIN OPTION FOR r_new FROM r_manager CASCADE;
SET SESSION AUTHORIZATION r_other;
SET ROLE r_new;
> ERROR 42501: permission denied to set role "r_new"
RESET SESSION AUTHORIZATION;
DROP ROLE r_manager;

-- Memberships make no circles.
GRANT r_new TO r_new;
> ERROR 0LP01: role "r_new" is a member of role "r_new"
GRANT r_new TO r_plain;
GRANT r_plain TO r_other;
GRANT r_other TO r_new;
> ERROR 0LP01: role "r_other" is a member of role "r_new"
GRANT r_new TO PUBLIC;
> ERROR 42704: role "public" does not exist
GRANT r_new TO r_other WITH SPEED TRUE;
> ERROR 42601: unrecognized role option "speed"
> POSITION: 29
GRANT pg_database_owner TO r_new;
> ERROR 0A000: role "pg_database_owner" cannot have explicit members
GRANT r_new TO pg_database_owner;
> ERROR 0A000: role "pg_database_owner" cannot be a member of any role

-- INHERIT gives a role's privileges, and SET the right to become it.
CREATE TABLE secret (n int);
GRANT SELECT ON secret TO r_new;
SET SESSION AUTHORIZATION r_other;
TABLE secret;
> n
SET ROLE r_new;
SELECT current_user, session_user;
> current_user | session_user
> r_new | r_other
SET ROLE r_super;
> ERROR 42501: permission denied to set role "r_super"
SET SESSION AUTHORIZATION DEFAULT;
SELECT current_user, session_user;
> current_user | session_user
> postgres | postgres
REVOKE INHERIT OPTION FOR r_new FROM r_plain;
SET SESSION AUTHORIZATION r_other;
TABLE secret;
> ERROR 42501: permission denied for table secret
SET ROLE r_new;
TABLE secret;
> n
RESET SESSION AUTHORIZATION;
GRANT r_new TO r_plain WITH INHERIT TRUE, SET FALSE;
SET SESSION AUTHORIZATION r_other;
TABLE secret;
> n
SET ROLE r_new;
> ERROR 42501: permission denied to set role "r_new"
RESET SESSION AUTHORIZATION;
ALTER GROUP r_plain DROP USER r_other;
SET ROLE r_other;
TABLE secret;
> ERROR 42501: permission denied for table secret

-- SET ROLE follows its transaction.
BEGIN;
SET LOCAL ROLE r_plain;
SELECT current_user;
> current_user
> r_plain
COMMIT;
SELECT current_user;
> current_user
> r_other
BEGIN;
SET ROLE r_plain;
ROLLBACK;
SELECT current_user;
> current_user
> r_other
SHOW is_superuser;
> is_superuser
> off
RESET ROLE;

-- The predefined roles reach every table.
CREATE SCHEMA closed;
CREATE TABLE closed.t (n int);
GRANT pg_read_all_data, pg_checkpoint TO r_other;
GRANT pg_write_all_data TO r_plain;
CREATE ROLE r_janitor IN ROLE pg_maintain;
SET ROLE r_other;
TABLE closed.t;
> n
INSERT INTO closed.t VALUES (1);
> ERROR 42501: permission denied for table t
CHECKPOINT;
SET ROLE r_plain;
INSERT INTO closed.t VALUES (1);
> (1)
TABLE closed.t;
> ERROR 42501: permission denied for table t
TRUNCATE closed.t;
> ERROR 42501: permission denied for table t
SET ROLE r_janitor;
BEGIN;
LOCK secret;
TABLE secret;
> ERROR 42501: permission denied for table secret
ROLLBACK;
RESET ROLE;

DROP TABLE secret;
DROP ROLE r_plain, r_other, r_new, r_super, r_janitor;
