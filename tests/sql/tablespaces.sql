-- Tablespaces, and which one a relation gets.
SET allow_in_place_tablespaces = on;
CREATE TABLESPACE pg_cold LOCATION '';
> ERROR 42939: unacceptable tablespace name "pg_cold"
> DETAIL: The prefix "pg_" is reserved for system tablespaces.
CREATE TABLESPACE cold_shelf LOCATION 'relative';
> ERROR 42P17: tablespace location must be an absolute path
CREATE TABLESPACE cold_shelf LOCATION '' WITH (speed = 1);
> ERROR 22023: unrecognized parameter "speed"
CREATE TABLESPACE cold_shelf LOCATION '' WITH (seq_page_cost = 2);
CREATE TABLESPACE cold_shelf LOCATION '';
> ERROR 42710: tablespace "cold_shelf" already exists
ALTER TABLESPACE cold_shelf SET (random_page_cost = 3);
ALTER TABLESPACE cold_shelf RESET (seq_page_cost);
GRANT CREATE ON TABLESPACE cold_shelf TO pg_monitor;
SELECT spcoptions, has_tablespace_privilege('pg_monitor', oid, 'CREATE') FROM pg_tablespace WHERE spcname = 'cold_shelf';
> spcoptions | has_tablespace_privilege
> {random_page_cost=3} | t
CREATE TABLE kept (id int PRIMARY KEY USING INDEX TABLESPACE cold_shelf) TABLESPACE cold_shelf;
CREATE TABLE moved (id int);
ALTER TABLE moved SET TABLESPACE cold_shelf;
ALTER TABLE kept SET TABLESPACE pg_default;
ALTER TABLE kept SET TABLESPACE pg_global;
> ERROR 22023: only shared relations can be placed in pg_global tablespace
CREATE TABLE parted (id int) PARTITION BY LIST (id) TABLESPACE pg_default;
> ERROR 0A000: cannot specify default tablespace for partitioned relations
CREATE TABLE parted (id int) PARTITION BY LIST (id) TABLESPACE cold_shelf;
CREATE TABLE part PARTITION OF parted DEFAULT;
SET default_tablespace = nowhere;
> ERROR 22023: invalid value for parameter "default_tablespace": "nowhere"
> DETAIL: Tablespace "nowhere" does not exist.
SET default_tablespace = cold_shelf;
CREATE INDEX by_default ON moved (id);
CREATE MATERIALIZED VIEW copied AS SELECT 1 AS one;
> (1)
RESET default_tablespace;
SELECT relname FROM pg_class JOIN pg_tablespace t ON t.oid = reltablespace WHERE spcname = 'cold_shelf' ORDER BY 1;
> relname
> by_default
> copied
> kept_pkey
> moved
> part
> parted
SELECT tablename, tablespace FROM pg_tables WHERE schemaname = 'public' ORDER BY 1;
> tablename | tablespace
> kept | NULL
> moved | cold_shelf
> part | cold_shelf
> parted | cold_shelf
DROP TABLESPACE cold_shelf;
> ERROR 2BP01: tablespace "cold_shelf" cannot be dropped because some objects depend on it
> DETAIL: tablespace for table parted
DROP TABLE parted;
DROP TABLESPACE cold_shelf;
> ERROR 55000: tablespace "cold_shelf" is not empty
DROP TABLE kept, moved;
DROP MATERIALIZED VIEW copied;
DROP TABLESPACE cold_shelf;
DROP TABLESPACE IF EXISTS cold_shelf;
> NOTICE 00000: tablespace "cold_shelf" does not exist, skipping
