-- Publications: what they list, and which changes they refuse.
SET client_min_messages = error;
CREATE TABLE item (id int PRIMARY KEY, label text, stock int NOT NULL, twice int GENERATED ALWAYS AS (id * 2) VIRTUAL);
CREATE TABLE loose (a int, b int);
CREATE TABLE event (day int, kind int) PARTITION BY LIST (day);
CREATE TABLE event_rest PARTITION OF event DEFAULT;
CREATE UNLOGGED TABLE scratch (a int);
CREATE VIEW one AS SELECT 1;
CREATE SCHEMA shop;
CREATE TABLE shop.cart (a int);
CREATE FUNCTION is_big(int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 > 9; END';
CREATE PUBLICATION feed;
CREATE PUBLICATION feed;
> ERROR 42710: publication "feed" already exists
CREATE PUBLICATION bad FOR TABLE one;
> ERROR 22023: cannot add relation "one" to publication
> DETAIL: This operation is not supported for views.
CREATE PUBLICATION bad FOR TABLE scratch;
> ERROR 22023: cannot add relation "scratch" to publication
> DETAIL: This operation is not supported for unlogged tables.
CREATE PUBLICATION bad FOR TABLE item (id), item;
> ERROR 42710: conflicting or redundant column lists for table "item"
CREATE PUBLICATION bad FOR TABLE item (id, id);
> ERROR 42710: duplicate column "id" in publication column list
CREATE PUBLICATION bad FOR TABLE item (twice);
> ERROR 42P10: cannot use virtual generated column "twice" in publication column list
CREATE PUBLICATION bad FOR TABLE item WHERE (is_big(id));
> ERROR 0A000: invalid publication WHERE expression
> DETAIL: User-defined or built-in mutable functions are not allowed.
> POSITION: 46
CREATE PUBLICATION bad FOR TABLE item WHERE (id);
> ERROR 42804: argument of PUBLICATION WHERE must be type boolean, not type integer
> POSITION: 46
CREATE PUBLICATION bad FOR TABLE event WHERE (day > 0);
> ERROR 22023: cannot use publication WHERE clause for relation "event"
> DETAIL: WHERE clause cannot be used for a partitioned table when publish_via_partition_root is false.
CREATE PUBLICATION bad FOR TABLES IN SCHEMA shop, TABLE item (id);
> ERROR 22023: cannot use column list for relation "public.item" in publication "bad"
> DETAIL: Column lists cannot be specified in publications containing FOR TABLES IN SCHEMA elements.
CREATE PUBLICATION bad FOR TABLES IN SCHEMA pg_catalog;
> ERROR 22023: cannot add schema "pg_catalog" to publication
> DETAIL: This operation is not supported for system schemas.
CREATE PUBLICATION bad FOR item;
> ERROR 42601: invalid publication object list
> DETAIL: One of TABLE or TABLES IN SCHEMA must be specified before a standalone table or schema name.
> POSITION: 28
CREATE PUBLICATION bad WITH (publish = 'upsert');
> ERROR 42601: unrecognized value for publication option "publish": "upsert"
CREATE PUBLICATION everything FOR ALL TABLES WITH (publish = 'insert, truncate');
ALTER PUBLICATION everything ADD TABLE item;
> ERROR 55000: publication "everything" is defined as FOR ALL TABLES
> DETAIL: Tables cannot be added to or dropped from FOR ALL TABLES publications.
ALTER PUBLICATION feed ADD TABLE item, loose, TABLES IN SCHEMA shop;
ALTER PUBLICATION feed ADD TABLE item;
> ERROR 42710: relation "item" is already member of publication "feed"
ALTER PUBLICATION feed DROP TABLE event;
> ERROR 42704: relation "event" is not part of the publication
SELECT pubname, puballtables, pubinsert, pubupdate, pubdelete, pubtruncate, pubviaroot FROM pg_publication ORDER BY 1;
> pubname | puballtables | pubinsert | pubupdate | pubdelete | pubtruncate | pubviaroot
> everything | t | t | f | f | t | f
> feed | f | t | t | t | t | f
SELECT * FROM pg_publication_tables ORDER BY 1, 2, 3;
> pubname | schemaname | tablename | attnames | rowfilter
> everything | public | event_rest | {day,kind} | NULL
> everything | public | item | {id,label,stock} | NULL
> everything | public | loose | {a,b} | NULL
> everything | shop | cart | {a} | NULL
> feed | public | item | {id,label,stock} | NULL
> feed | public | loose | {a,b} | NULL
> feed | shop | cart | {a} | NULL

-- A subscriber must be able to find the row.
UPDATE loose SET a = 1;
> ERROR 55000: cannot update table "loose" because it does not have a replica identity and publishes updates
> HINT: To enable updating the table, set REPLICA IDENTITY using ALTER TABLE.
DELETE FROM shop.cart;
> ERROR 55000: cannot delete from table "cart" because it does not have a replica identity and publishes deletes
> HINT: To enable deleting from the table, set REPLICA IDENTITY using ALTER TABLE.
INSERT INTO loose VALUES (1, 1);
> (1)
ALTER TABLE loose REPLICA IDENTITY FULL;
UPDATE loose SET a = 2;
> (1)
ALTER PUBLICATION feed SET TABLE item (id, label) WHERE (stock > 0);
UPDATE item SET label = 'x';
> ERROR 42P10: cannot update table "item"
> DETAIL: Column used in the publication WHERE expression is not part of the replica identity.
SELECT prrelid::regclass, prattrs, pg_get_expr(prqual, prrelid) FROM pg_publication_rel;
> prrelid | prattrs | pg_get_expr
> item | 1 2 | (stock > 0)
ALTER PUBLICATION feed SET TABLE item (label);
DELETE FROM item;
> ERROR 42P10: cannot delete from table "item"
> DETAIL: Column list used by the publication does not cover the replica identity.
ALTER TABLE item DROP label;
> ERROR 2BP01: cannot drop column label of table item because other objects depend on it
> DETAIL: publication of table item in publication feed depends on column label of table item
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER TABLE item ALTER label TYPE varchar;
> ERROR 0A000: cannot alter type of a column used by a publication WHERE clause
> DETAIL: publication of table item in publication feed depends on column "label"
ALTER TABLE item SET UNLOGGED;
> ERROR 55000: cannot change table "item" to unlogged because it is part of a publication
> DETAIL: Unlogged relations cannot be replicated.
ALTER PUBLICATION feed SET (publish_via_partition_root);
ALTER PUBLICATION feed ADD TABLE event (day) WHERE (kind = 1);
ALTER PUBLICATION feed SET (publish_via_partition_root = false);
> ERROR 22023: cannot set parameter "publish_via_partition_root" to false for publication "feed"
> DETAIL: The publication contains a WHERE clause for partitioned table "event", which is not allowed when "publish_via_partition_root" is false.
ALTER PUBLICATION feed RENAME TO stream;
COMMENT ON PUBLICATION stream IS 'for the warehouse';
SELECT * FROM pg_publication_tables WHERE pubname = 'stream' ORDER BY 3;
> pubname | schemaname | tablename | attnames | rowfilter
> stream | public | event | {day} | (kind = 1)
> stream | public | item | {label} | NULL
DROP TABLE item;
SELECT prrelid::regclass FROM pg_publication_rel;
> prrelid
> event
DROP PUBLICATION stream, everything;
SELECT count(*) FROM pg_publication_rel;
> count
> 0
