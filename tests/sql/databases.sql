CREATE DATABASE test_databases;
> ERROR 42P04: database "test_databases" already exists
CREATE DATABASE d_new COLOUR red;
> ERROR 42601: option "colour" not recognized
> POSITION: 23
CREATE DATABASE d_new OWNER a OWNER b;
> ERROR 42601: conflicting or redundant options
> POSITION: 31
CREATE DATABASE d_new OWNER nobody;
> ERROR 42704: role "nobody" does not exist
CREATE DATABASE d_new TEMPLATE nothing;
> ERROR 3D000: template database "nothing" does not exist
CREATE DATABASE d_new CONNECTION LIMIT -2;
> ERROR 22023: invalid connection limit: -2
CREATE DATABASE d_new CONNECTION LIMIT 'few';
> ERROR 42601: connection_limit requires an integer value
CREATE DATABASE d_new IS_TEMPLATE 3;
> ERROR 42601: is_template requires a Boolean value
CREATE DATABASE d_new STRATEGY fast;
> ERROR 22023: invalid create database strategy "fast"
> HINT: Valid strategies are "wal_log" and "file_copy".
CREATE DATABASE d_new TABLESPACE pg_global;
> ERROR 22023: pg_global cannot be used as default tablespace
CREATE DATABASE d_new LOCALE_PROVIDER mine;
> ERROR 42P17: unrecognized locale provider: mine
CREATE DATABASE d_new ICU_LOCALE 'en';
> ERROR 42P17: ICU locale cannot be specified unless locale provider is ICU
DROP DATABASE d_new;
> ERROR 3D000: database "d_new" does not exist
DROP DATABASE IF EXISTS d_new;
> NOTICE 00000: database "d_new" does not exist, skipping
DROP DATABASE test_databases;
> ERROR 55006: cannot drop the currently open database
ALTER DATABASE test_databases RENAME TO d_new;
> ERROR 0A000: current database cannot be renamed
ALTER DATABASE test_databases ALLOW_CONNECTIONS false;
> ERROR 22023: cannot disallow connections for current database
ALTER DATABASE test_databases SET TABLESPACE pg_default;
> ERROR 55006: cannot change the tablespace of the currently open database
ALTER DATABASE test_databases SET no_such_setting = 1;
> ERROR 42704: unrecognized configuration parameter "no_such_setting"
ALTER DATABASE test_databases SET max_connections = 1;
> ERROR 55P02: parameter "max_connections" cannot be changed without restarting the server
ALTER DATABASE test_databases SET role = nobody;
> NOTICE 42704: role "nobody" does not exist
ALTER DATABASE test_databases RESET ALL;

-- Some commands cannot be rolled back, and so refuse a block.
BEGIN;
CREATE DATABASE d_new;
> ERROR 25001: CREATE DATABASE cannot run inside a transaction block
ROLLBACK;
BEGIN;
DROP DATABASE IF EXISTS d_new;
> ERROR 25001: DROP DATABASE cannot run inside a transaction block
ROLLBACK;
BEGIN;
ALTER SYSTEM RESET lock_timeout;
> ERROR 25001: ALTER SYSTEM cannot run inside a transaction block
ROLLBACK;

-- A rename can.
CREATE DATABASE d_new TEMPLATE template0 ENCODING 'UTF-8' LOCALE 'C' CONNECTION LIMIT DEFAULT IS_TEMPLATE true;
BEGIN;
ALTER DATABASE d_new RENAME TO d_renamed;
ALTER DATABASE d_renamed RENAME TO postgres;
> ERROR 42P04: database "postgres" already exists
ROLLBACK;
DROP DATABASE d_new;
> ERROR 42809: cannot drop a template database

-- Anyone with CREATEDB may copy a template, and only its owner another database.
CREATE ROLE d_user;
SET ROLE d_user;
CREATE DATABASE d_copy;
> ERROR 42501: permission denied to create database
DROP DATABASE d_new;
> ERROR 42501: must be owner of database d_new
ALTER DATABASE d_new CONNECTION LIMIT 1;
> ERROR 42501: must be owner of database d_new
ALTER DATABASE d_new SET lock_timeout = '1s';
> ERROR 42501: must be owner of database d_new
RESET ROLE;
ALTER ROLE d_user CREATEDB;
SET ROLE d_user;
CREATE DATABASE d_copy OWNER postgres;
> ERROR 42501: must be able to SET ROLE "postgres"
CREATE DATABASE d_copy TEMPLATE test_databases;
> ERROR 42501: permission denied to copy database "test_databases"
CREATE DATABASE d_copy TEMPLATE d_new;
RESET ROLE;
DROP ROLE d_user;
> ERROR 2BP01: role "d_user" cannot be dropped because some objects depend on it
> DETAIL: owner of database d_copy
DROP DATABASE d_copy;
DROP ROLE d_user;
ALTER DATABASE d_new IS_TEMPLATE false;
DROP DATABASE d_new;
