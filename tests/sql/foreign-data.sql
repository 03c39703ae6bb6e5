-- Wrappers, servers, user mappings and foreign tables, as far as no row is read.
CREATE FOREIGN DATA WRAPPER plain OPTIONS (mode 'a');
CREATE FOREIGN DATA WRAPPER plain;
> ERROR 42710: foreign-data wrapper "plain" already exists
ALTER FOREIGN DATA WRAPPER plain OPTIONS (ADD mode 'b');
> ERROR 42710: option "mode" provided more than once
ALTER FOREIGN DATA WRAPPER plain OPTIONS (SET mode 'b', depth '2');
ALTER FOREIGN DATA WRAPPER plain OPTIONS (DROP width);
> ERROR 42704: option "width" not found
CREATE SERVER depot FOREIGN DATA WRAPPER absent;
> ERROR 42704: foreign-data wrapper "absent" does not exist
CREATE SERVER depot TYPE 'shelf' VERSION '1' FOREIGN DATA WRAPPER plain OPTIONS (aisle '4');
CREATE SERVER IF NOT EXISTS depot FOREIGN DATA WRAPPER plain;
> NOTICE 42710: server "depot" already exists, skipping
ALTER SERVER depot VERSION '2' OPTIONS (DROP aisle);
GRANT USAGE ON FOREIGN SERVER depot TO pg_monitor;
SELECT has_server_privilege('pg_monitor', 'depot', 'USAGE'), has_foreign_data_wrapper_privilege('pg_monitor', 'plain', 'USAGE');
> has_server_privilege | has_foreign_data_wrapper_privilege
> t | f
SELECT srvname, srvtype, srvversion, srvoptions, fdwname, fdwoptions FROM pg_foreign_server JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw;
> srvname | srvtype | srvversion | srvoptions | fdwname | fdwoptions
> depot | shelf | 2 | NULL | plain | {mode=b,depth=2}
CREATE USER MAPPING FOR PUBLIC SERVER depot OPTIONS (login 'guest');
CREATE USER MAPPING FOR PUBLIC SERVER depot;
> ERROR 42710: user mapping for "public" already exists for server "depot"
ALTER USER MAPPING FOR PUBLIC SERVER depot OPTIONS (SET login 'visitor');
DROP USER MAPPING IF EXISTS FOR pg_monitor SERVER depot;
> NOTICE 00000: user mapping for "pg_monitor" does not exist for server "depot", skipping
SELECT srvname, usename, umoptions FROM pg_user_mappings;
> srvname | usename | umoptions
> depot | public | {login=visitor}

CREATE TABLE near (id int PRIMARY KEY);
CREATE FOREIGN TABLE far (id int OPTIONS (origin 'key') NOT NULL CHECK (id > 0), note text) SERVER depot OPTIONS (bin '7');
CREATE FOREIGN TABLE bad (id int PRIMARY KEY) SERVER depot;
> ERROR 0A000: primary key constraints are not supported on foreign tables
> POSITION: 34
CREATE FOREIGN TABLE bad (id int REFERENCES near) SERVER depot;
> ERROR 0A000: foreign key constraints are not supported on foreign tables
> POSITION: 34
CREATE TABLE bad (id int REFERENCES far (id));
> ERROR 42809: referenced relation "far" is not a table
CREATE INDEX ON far (id);
> ERROR 42809: cannot create index on relation "far"
> DETAIL: This operation is not supported for foreign tables.
COPY far TO STDOUT;
> ERROR 42809: cannot copy from foreign table "far"
> HINT: Try the COPY (SELECT ...) TO variant.
DROP TABLE far;
> ERROR 42809: "far" is not a table
> HINT: Use DROP FOREIGN TABLE to remove a foreign table.
ALTER FOREIGN TABLE near ADD x int;
> ERROR 42809: "near" is not a foreign table
ALTER TABLE near OPTIONS (a 'b');
> ERROR 42809: ALTER action OPTIONS cannot be performed on relation "near"
> DETAIL: This operation is not supported for tables.
ALTER TABLE far SET (fillfactor = 50);
> ERROR 42809: ALTER action SET cannot be performed on relation "far"
> DETAIL: This operation is not supported for foreign tables.
ALTER FOREIGN TABLE far ADD weight float OPTIONS (unit 'kg') DEFAULT random(), ALTER id TYPE int8, OPTIONS (SET bin '8');
ALTER FOREIGN TABLE far ALTER id OPTIONS (DROP origin);
ALTER FOREIGN TABLE far RENAME note TO remark;
COMMENT ON FOREIGN TABLE far IS 'elsewhere';
SELECT relkind, relam, relreplident, relfilenode, ftoptions FROM pg_class JOIN pg_foreign_table ON ftrelid = oid;
> relkind | relam | relreplident | relfilenode | ftoptions
> f | 0 | n | 0 | {bin=8}
SELECT attname, atttypid::regtype, attfdwoptions FROM pg_attribute WHERE attrelid = 'far'::regclass AND attnum > 0 ORDER BY attnum;
> attname | atttypid | attfdwoptions
> id | bigint | NULL
> remark | text | NULL
> weight | double precision | {unit=kg}
SELECT table_type FROM information_schema.tables WHERE table_name = 'far';
> table_type
> FOREIGN
SELECT foreign_table_name, option_name, option_value FROM information_schema.foreign_table_options;
> foreign_table_name | option_name | option_value
> far | bin | 8
CREATE VIEW over_far AS SELECT id FROM far;

-- The other partitions of a table with a foreign partition can be used.
CREATE TABLE log (year int) PARTITION BY LIST (year);
CREATE TABLE log_new PARTITION OF log FOR VALUES IN (2);
CREATE FOREIGN TABLE log_old PARTITION OF log FOR VALUES IN (1) SERVER depot;
CREATE UNIQUE INDEX ON log (year);
> ERROR 42809: cannot create unique index on partitioned table "log"
> DETAIL: Table "log" contains partitions that are foreign tables.
CREATE INDEX ON log (year);
INSERT INTO log VALUES (2);
> (1)
SELECT * FROM log WHERE year = 2;
> year
> 2
DROP FOREIGN DATA WRAPPER plain;
> ERROR 2BP01: cannot drop foreign-data wrapper plain because other objects depend on it
> DETAIL: server depot depends on foreign-data wrapper plain
> user mapping for public on server depot depends on server depot
> foreign table far depends on server depot
> view over_far depends on foreign table far
> foreign table log_old depends on server depot
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP SERVER depot CASCADE;
> NOTICE 00000: drop cascades to 4 other objects
> DETAIL: drop cascades to user mapping for public on server depot
> drop cascades to foreign table far
> drop cascades to view over_far
> drop cascades to foreign table log_old

CREATE EXTENSION postgres_fdw;
CREATE EXTENSION file_fdw;
CREATE SERVER other FOREIGN DATA WRAPPER postgres_fdw OPTIONS (zzzzzz '1');
> ERROR HV00D: invalid option "zzzzzz"
CREATE SERVER other FOREIGN DATA WRAPPER postgres_fdw OPTIONS (fetch_size '0');
> ERROR 22023: "fetch_size" must be an integer value greater than zero
CREATE SERVER other FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'other', updatable 'false');
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE lines (line text) SERVER files;
> ERROR HV002: either filename or program is required for file_fdw foreign tables
SELECT fdwname, fdwhandler::regproc, fdwvalidator::regproc FROM pg_foreign_data_wrapper ORDER BY 1;
> fdwname | fdwhandler | fdwvalidator
> file_fdw | file_fdw_handler | file_fdw_validator
> plain | - | -
> postgres_fdw | postgres_fdw_handler | postgres_fdw_validator
DROP FOREIGN DATA WRAPPER postgres_fdw;
> ERROR 2BP01: cannot drop foreign-data wrapper postgres_fdw because extension postgres_fdw requires it
> HINT: You can drop extension postgres_fdw instead.
DROP EXTENSION file_fdw;
> ERROR 2BP01: cannot drop extension file_fdw because other objects depend on it
> DETAIL: server files depends on foreign-data wrapper file_fdw
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP EXTENSION file_fdw CASCADE;
> NOTICE 00000: drop cascades to server files
