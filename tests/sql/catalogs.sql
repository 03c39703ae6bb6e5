-- The catalogs list what was made.
CREATE SCHEMA shop;
CREATE TABLE shop.item (id serial PRIMARY KEY, name varchar(20) NOT NULL UNIQUE, price numeric(6,2) DEFAULT 0 CHECK (price >= 0 AND price < 1000), tags text[], gone int) WITH (fillfactor = 80);
CREATE UNLOGGED TABLE shop.sale (id bigint GENERATED ALWAYS AS IDENTITY, item int REFERENCES shop.item ON DELETE CASCADE DEFERRABLE, amount int, twice int GENERATED ALWAYS AS (amount * 2) STORED);
CREATE INDEX sale_mixed ON shop.sale (item DESC, abs(amount)) INCLUDE (id) WHERE amount > 0;
CREATE VIEW shop.cheap AS SELECT name FROM shop.item WHERE price < 1;
CREATE MATERIALIZED VIEW shop.total AS SELECT sum(amount) FROM shop.sale WITH NO DATA;
ALTER TABLE shop.item DROP gone, ADD stock int DEFAULT 3, REPLICA IDENTITY USING INDEX item_name_key;
SELECT relname, relkind, relpersistence, amname, relnatts, relchecks, relhasindex, relhasrules, relhastriggers, relispopulated, relreplident, reloptions, pg_get_userbyid(relowner)
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace LEFT JOIN pg_am am ON am.oid = relam WHERE nspname = 'shop' ORDER BY 1;
> relname | relkind | relpersistence | amname | relnatts | relchecks | relhasindex | relhasrules | relhastriggers | relispopulated | relreplident | reloptions | pg_get_userbyid
> cheap | v | p | NULL | 1 | 0 | f | t | f | t | n | NULL | postgres
> item | r | p | heap | 6 | 1 | t | f | t | t | i | {fillfactor=80} | postgres
> item_id_seq | S | p | NULL | 3 | 0 | f | f | f | t | n | NULL | postgres
> item_name_key | i | p | btree | 1 | 0 | f | f | f | t | n | NULL | postgres
> item_pkey | i | p | btree | 1 | 0 | f | f | f | t | n | NULL | postgres
> sale | r | u | heap | 4 | 0 | t | f | t | t | d | NULL | postgres
> sale_id_seq | S | u | NULL | 3 | 0 | f | f | f | t | n | NULL | postgres
> sale_mixed | i | u | btree | 3 | 0 | f | f | f | t | n | NULL | postgres
> total | m | p | heap | 1 | 0 | f | t | f | f | d | NULL | postgres
SELECT attname, attnum, format_type(atttypid, atttypmod), attlen, attndims, attbyval, attalign, attstorage, attnotnull, atthasdef, attidentity, attgenerated, attisdropped, attcollation, atthasmissing, attmissingval
FROM pg_attribute WHERE attrelid = 'shop.item'::regclass OR attrelid IN ('shop.sale'::regclass, 'shop.sale_mixed'::regclass) AND attnum > 0 ORDER BY attrelid::regclass::text, attnum;
> attname | attnum | format_type | attlen | attndims | attbyval | attalign | attstorage | attnotnull | atthasdef | attidentity | attgenerated | attisdropped | attcollation | atthasmissing | attmissingval
> tableoid | -6 | oid | 4 | 0 | t | i | p | t | f |  |  | f | 0 | f | NULL
> cmax | -5 | cid | 4 | 0 | t | i | p | t | f |  |  | f | 0 | f | NULL
> xmax | -4 | xid | 4 | 0 | t | i | p | t | f |  |  | f | 0 | f | NULL
> cmin | -3 | cid | 4 | 0 | t | i | p | t | f |  |  | f | 0 | f | NULL
> xmin | -2 | xid | 4 | 0 | t | i | p | t | f |  |  | f | 0 | f | NULL
> ctid | -1 | tid | 6 | 0 | f | s | p | t | f |  |  | f | 0 | f | NULL
> id | 1 | integer | 4 | 0 | t | i | p | t | t |  |  | f | 0 | f | NULL
> name | 2 | character varying(20) | -1 | 0 | f | i | x | t | f |  |  | f | 100 | f | NULL
> price | 3 | numeric(6,2) | -1 | 0 | f | i | m | f | t |  |  | f | 0 | f | NULL
> tags | 4 | text[] | -1 | 1 | f | i | x | f | f |  |  | f | 100 | f | NULL
> ........pg.dropped.5........ | 5 | - | 4 | 0 | t | i | p | f | f |  |  | t | 0 | f | NULL
> stock | 6 | integer | 4 | 0 | t | i | p | f | t |  |  | f | 0 | t | {3}
> id | 1 | bigint | 8 | 0 | t | d | p | t | f | a |  | f | 0 | f | NULL
> item | 2 | integer | 4 | 0 | t | i | p | f | f |  |  | f | 0 | f | NULL
> amount | 3 | integer | 4 | 0 | t | i | p | f | f |  |  | f | 0 | f | NULL
> twice | 4 | integer | 4 | 0 | t | i | p | f | t |  | s | f | 0 | f | NULL
> item | 1 | integer | 4 | 0 | t | i | p | f | f |  |  | f | 0 | f | NULL
> abs | 2 | integer | 4 | 0 | t | i | p | f | f |  |  | f | 0 | f | NULL
> id | 3 | bigint | 8 | 0 | t | d | p | f | f |  |  | f | 0 | f | NULL
SELECT indexrelid::regclass::text, indnatts, indnkeyatts, indisunique, indisprimary, indimmediate, indisvalid, indisready, indislive, indisreplident, indkey, indcollation, indclass, indoption, indexprs IS NULL, indpred IS NULL
FROM pg_index WHERE indrelid::regclass::text LIKE 'shop.%' ORDER BY 1;
> indexrelid | indnatts | indnkeyatts | indisunique | indisprimary | indimmediate | indisvalid | indisready | indislive | indisreplident | indkey | indcollation | indclass | indoption | ?column? | ?column?
> shop.item_name_key | 1 | 1 | t | f | t | t | t | t | t | 2 | 100 | 3126 | 0 | t | t
> shop.item_pkey | 1 | 1 | t | t | t | t | t | t | f | 1 | 0 | 1978 | 0 | t | t
> shop.sale_mixed | 3 | 2 | f | f | t | t | t | t | f | 2 0 1 | 0 0 | 1978 1978 | 3 0 | f | f
SELECT conname, contype, condeferrable, condeferred, convalidated, conindid::regclass, confrelid::regclass, confupdtype, confdeltype, confmatchtype, connoinherit, conkey, confkey, pg_get_expr(conbin, conrelid)
FROM pg_constraint WHERE connamespace = 'shop'::regnamespace ORDER BY 1;
> conname | contype | condeferrable | condeferred | convalidated | conindid | confrelid | confupdtype | confdeltype | confmatchtype | connoinherit | conkey | confkey | pg_get_expr
> item_id_not_null | n | f | f | t | - | - |   |   |   | f | {1} | NULL | NULL
> item_name_key | u | f | f | t | shop.item_name_key | - |   |   |   | t | {2} | NULL | NULL
> item_name_not_null | n | f | f | t | - | - |   |   |   | f | {2} | NULL | NULL
> item_pkey | p | f | f | t | shop.item_pkey | - |   |   |   | t | {1} | NULL | NULL
> item_price_check | c | f | f | t | - | - |   |   |   | f | {3} | NULL | ((price >= (0)::numeric) AND (price < (1000)::numeric))
> sale_id_not_null | n | f | f | t | - | - |   |   |   | f | {1} | NULL | NULL
> sale_item_fkey | f | t | f | t | shop.item_pkey | shop.item | a | c | s | t | {2} | {1} | NULL
SELECT * FROM pg_tables WHERE schemaname = 'shop' ORDER BY 2;
> schemaname | tablename | tableowner | tablespace | hasindexes | hasrules | hastriggers | rowsecurity
> shop | item | postgres | NULL | t | f | t | f
> shop | sale | postgres | NULL | t | f | t | f
SELECT * FROM pg_indexes WHERE schemaname = 'shop' ORDER BY 3;
> schemaname | tablename | indexname | tablespace | indexdef
> shop | item | item_name_key | NULL | CREATE UNIQUE INDEX item_name_key ON shop.item USING btree (name)
> shop | item | item_pkey | NULL | CREATE UNIQUE INDEX item_pkey ON shop.item USING btree (id)
> shop | sale | sale_mixed | NULL | CREATE INDEX sale_mixed ON shop.sale USING btree (item DESC, abs(amount)) INCLUDE (id) WHERE (amount > 0)
INSERT INTO shop.item (name) VALUES ('pen');
> (1)
SELECT * FROM pg_sequences ORDER BY 2;
> schemaname | sequencename | sequenceowner | data_type | start_value | min_value | max_value | increment_by | cycle | cache_size | last_value
> shop | item_id_seq | postgres | integer | 1 | 1 | 2147483647 | 1 | f | 1 | 1
> shop | sale_id_seq | postgres | bigint | 1 | 1 | 9223372036854775807 | 1 | f | 1 | NULL
SELECT seqrelid::regclass, seqtypid::regtype, seqstart, seqmax FROM pg_sequence ORDER BY seqmax;
> seqrelid | seqtypid | seqstart | seqmax
> shop.item_id_seq | integer | 1 | 2147483647
> shop.sale_id_seq | bigint | 1 | 9223372036854775807
SELECT oid, typname, typlen, typbyval, typtype, typcategory, typispreferred, typelem, typarray, typalign, typstorage, typcollation, pg_type_is_visible(oid) FROM pg_type WHERE typname IN ('int4', '_int4', 'name', 'text', 'record') ORDER BY 1;
> oid | typname | typlen | typbyval | typtype | typcategory | typispreferred | typelem | typarray | typalign | typstorage | typcollation | pg_type_is_visible
> 19 | name | 64 | f | b | S | f | 18 | 1003 | c | p | 950 | t
> 23 | int4 | 4 | t | b | N | f | 0 | 1007 | i | p | 0 | t
> 25 | text | -1 | f | b | S | t | 0 | 1009 | i | x | 100 | t
> 1007 | _int4 | -1 | f | b | A | f | 23 | 0 | i | x | 0 | t
> 2249 | record | -1 | f | p | P | f | 0 | 2287 | d | x | 0 | t

-- They have PostgreSQL's oids and columns.
SELECT c.oid, relname, relkind, relisshared, md5(string_agg(attname || ' ' || atttypid, ',' ORDER BY attnum))
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
WHERE relname ~ '^pg_(class|namespace|index|attribute|constraint|attrdef|type|database|authid|roles|user|auth_members|db_role_setting|sequences?|(sh)?description|extension|am|tablespace|tables|indexes|views|matviews|collation|inherits|policy|publication(_rel|_namespace)?|rewrite|statistic_ext|trigger)$'
GROUP BY 1, 2, 3, 4 ORDER BY 1;
> oid | relname | relkind | relisshared | md5
> 1213 | pg_tablespace | r | t | 78fd8c7933df85e00293f23ccfed6c9a
> 1247 | pg_type | r | f | 1fee792afe77e6815597675bf5d9d53e
> 1249 | pg_attribute | r | f | a2f7c415c75f246e7476b027c5d72d67
> 1259 | pg_class | r | f | 23ba2a8d913becc4ac6d5c213c6abf0b
> 1260 | pg_authid | r | t | 6006f5958f732b4170c8ad4996e28993
> 1261 | pg_auth_members | r | t | fdde54497b8f255c5b55551f9d2df4cb
> 1262 | pg_database | r | t | 36c9b9081ab7241bf62c267d3c202b20
> 2224 | pg_sequence | r | f | b9450f6e32126f031b13cff2a148197d
> 2396 | pg_shdescription | r | t | cbe4a0a6e5f9468c0bc325975aafb29b
> 2601 | pg_am | r | f | 8e4983eb7aabd78bcb9dd89042adc5b8
> 2604 | pg_attrdef | r | f | 4e7aa45711e8258bfafed710baf41347
> 2606 | pg_constraint | r | f | f63595cad1821ed56ccfa400c6a2786d
> 2609 | pg_description | r | f | 54fc3a0ed333d150db8fe3fe50f48a73
> 2610 | pg_index | r | f | 99e16276a03aa735412b8ee6f4be2eab
> 2611 | pg_inherits | r | f | 17e058599cae91b6ee0d0d70a665ae3a
> 2615 | pg_namespace | r | f | 66c550856ea8f20140eac0c3358989d5
> 2618 | pg_rewrite | r | f | 738620f2d389b3f474989795a59283a8
> 2620 | pg_trigger | r | f | f85b32deeb3f2448f1e529aa8547c4c7
> 2964 | pg_db_role_setting | r | t | a024b1b36051997ee42b7f673ed61a25
> 3079 | pg_extension | r | f | 5bedb0f0e69d873ae795285ffbe4529c
> 3256 | pg_policy | r | f | a83cca0396969796644c1f2192c05795
> 3381 | pg_statistic_ext | r | f | 5848a5a78dd67c9b46ba8ebbabbac72e
> 3456 | pg_collation | r | f | c0a0a1e42aa25fcb1c8a323f86a687b5
> 6104 | pg_publication | r | f | e170c9a1faf53847876fe6eb075095a4
> 6106 | pg_publication_rel | r | f | 7a02689dfa3695cd7a9c18ff6ff6d7f0
> 6237 | pg_publication_namespace | r | f | eb7c32aa78040be77f8c73b7200b3c7b
> 12000 | pg_roles | v | f | a852960605e896e00d960d8728d3e0d1
> 12014 | pg_user | v | f | 013473bbe81514600aba7e497ad22633
> 12028 | pg_views | v | f | dcb703d01ca4baa12a8cc4c74a7d38c5
> 12033 | pg_tables | v | f | bd37204731e5042eac28b32dbc1b8a06
> 12038 | pg_matviews | v | f | 4f529d9b1908a603fbcda9474b61dbb0
> 12043 | pg_indexes | v | f | 408740cfa90d1c13174bc50b890f5147
> 12048 | pg_sequences | v | f | 4edf0dc4bf90f57beaedee8ad3aa0e49

-- A transaction sees its own changes, until it rolls them back.
BEGIN;
CREATE TABLE draft ();
SELECT count(*) FROM pg_class WHERE relname = 'draft';
> count
> 1
ROLLBACK;
SELECT count(*) FROM pg_class WHERE relname = 'draft';
> count
> 0

-- Visibility follows the search path, where temporary tables come first.
SELECT pg_table_is_visible('shop.item'::regclass), pg_table_is_visible(0), pg_my_temp_schema();
> pg_table_is_visible | pg_table_is_visible | pg_my_temp_schema
> f | NULL | 0
SET search_path = shop;
SELECT pg_table_is_visible('shop.item'::regclass);
> pg_table_is_visible
> t
CREATE TEMP TABLE item ();
SELECT relpersistence, pg_table_is_visible(oid), relnamespace = pg_my_temp_schema() FROM pg_class WHERE relname = 'item' ORDER BY 1;
> relpersistence | pg_table_is_visible | ?column?
> p | f | f
> t | t | t
DROP TABLE item;

-- Comments.
COMMENT ON TABLE item IS 'For sale';
COMMENT ON COLUMN item.price IS 'With tax';
COMMENT ON SCHEMA shop IS 'The shop';
SELECT obj_description('item'::regclass), obj_description('item'::regclass, 'pg_class'), obj_description('item'::regclass, 'pg_namespace'), col_description('item'::regclass, 3), col_description('item'::regclass, 1);
> obj_description | obj_description | obj_description | col_description | col_description
> For sale | For sale | NULL | With tax | NULL
SELECT classoid::regclass, objsubid, description FROM pg_description WHERE objoid IN ('item'::regclass::oid, 'shop'::regnamespace::oid) ORDER BY 3;
> classoid | objsubid | description
> pg_class | 0 | For sale
> pg_namespace | 0 | The shop
> pg_class | 3 | With tax

-- Sizes count pages, and a rewrite changes the file node.
CREATE TABLE numbers (n int PRIMARY KEY);
SELECT pg_relation_size('numbers'), pg_table_size('numbers'), pg_indexes_size('numbers'), pg_total_relation_size('numbers'), pg_relation_size('cheap'), pg_relation_size(1), pg_relation_filenode('cheap');
> pg_relation_size | pg_table_size | pg_indexes_size | pg_total_relation_size | pg_relation_size | pg_relation_size | pg_relation_filenode
> 0 | 0 | 8192 | 8192 | 0 | NULL | NULL
INSERT INTO numbers SELECT generate_series(1, 1000);
> (1000)
SELECT pg_relation_size('numbers', 'main'), pg_relation_size('numbers_pkey');
> pg_relation_size | pg_relation_size
> 40960 | 40960
SELECT pg_relation_size('numbers', 'spoon');
> ERROR 22023: invalid fork name
> HINT: Valid fork names are "main", "fsm", "vm", and "init".
CREATE TABLE before AS SELECT pg_relation_filenode('numbers') AS node;
> (1)
ALTER TABLE numbers ADD m int;
SELECT relfilenode = node FROM pg_class, before WHERE relname = 'numbers';
> ?column?
> t
TRUNCATE numbers;
SELECT relfilenode = node FROM pg_class, before WHERE relname = 'numbers';
> ?column?
> f

-- Roles and what they may do.
CREATE ROLE catalogs_staff;
CREATE ROLE catalogs_clerk LOGIN CONNECTION LIMIT 3 IN ROLE catalogs_staff;
ALTER ROLE catalogs_clerk SET lock_timeout = '1s';
COMMENT ON ROLE catalogs_clerk IS 'At the till';
GRANT SELECT, UPDATE ON item TO catalogs_staff;
GRANT INSERT ON item TO catalogs_clerk WITH GRANT OPTION;
GRANT USAGE ON SEQUENCE item_id_seq TO PUBLIC;
GRANT USAGE ON SCHEMA shop TO catalogs_staff;
SELECT rolname, rolsuper, rolinherit, rolcanlogin, rolconnlimit, rolpassword, rolconfig, shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname LIKE 'catalogs%' ORDER BY 1;
> rolname | rolsuper | rolinherit | rolcanlogin | rolconnlimit | rolpassword | rolconfig | shobj_description
> catalogs_clerk | f | t | t | 3 | ******** | {lock_timeout=1s} | At the till
> catalogs_staff | f | t | f | -1 | ******** | NULL | NULL
SELECT usename, useconfig FROM pg_user WHERE usename LIKE 'catalogs%';
> usename | useconfig
> catalogs_clerk | {lock_timeout=1s}
SELECT roleid::regrole, grantor::regrole, admin_option, inherit_option, set_option FROM pg_auth_members WHERE member = 'catalogs_clerk'::regrole;
> roleid | grantor | admin_option | inherit_option | set_option
> catalogs_staff | postgres | f | t | t
SELECT setdatabase, setconfig FROM pg_db_role_setting WHERE setrole = 'catalogs_clerk'::regrole;
> setdatabase | setconfig
> 0 | {lock_timeout=1s}
SELECT relacl FROM pg_class WHERE relname IN ('item', 'item_id_seq', 'sale') ORDER BY relname;
> relacl
> {postgres=arwdDxtm/postgres,catalogs_staff=rw/postgres,catalogs_clerk=a*/postgres}
> {postgres=rwU/postgres,=U/postgres}
> NULL
SELECT nspacl FROM pg_namespace WHERE nspname = 'shop';
> nspacl
> {postgres=UC/postgres,catalogs_staff=U/postgres}
SELECT p, has_table_privilege('catalogs_clerk', 'item', p), has_table_privilege('public', 'item', p) FROM unnest(ARRAY['select', 'DELETE', 'delete, update', 'insert with grant option', 'select with grant option']) p;
> p | has_table_privilege | has_table_privilege
> select | t | f
> DELETE | f | f
> delete, update | t | f
> insert with grant option | t | f
> select with grant option | f | f
SELECT p, pg_has_role('catalogs_clerk', 'catalogs_staff', p), pg_has_role('catalogs_staff', 'catalogs_clerk', p) FROM unnest(ARRAY['member', 'usage', 'set', 'member with admin option']) p;
> p | pg_has_role | pg_has_role
> member | t | f
> usage | t | f
> set | t | f
> member with admin option | f | f
SET ROLE catalogs_clerk;
SELECT has_sequence_privilege('item_id_seq', 'usage'), has_sequence_privilege('item_id_seq', 'update'), has_schema_privilege('shop', 'usage'), has_schema_privilege('shop', 'create'), has_database_privilege(current_database(), 'connect'), has_database_privilege(current_database(), 'create'), has_table_privilege(1, 'select');
> has_sequence_privilege | has_sequence_privilege | has_schema_privilege | has_schema_privilege | has_database_privilege | has_database_privilege | has_table_privilege
> t | f | t | f | t | f | NULL
SELECT sequencename, last_value FROM pg_sequences ORDER BY 1;
> sequencename | last_value
> item_id_seq | 1
> sale_id_seq | NULL
SELECT rolname FROM pg_authid;
> ERROR 42501: permission denied for table pg_authid
RESET ROLE;
SELECT has_table_privilege('item', 'fly');
> ERROR 22023: unrecognized privilege type: "fly"
SELECT has_table_privilege('nothing', 'select');
> ERROR 42P01: relation "nothing" does not exist
SELECT has_table_privilege('catalogs_nobody', 'item', 'select');
> ERROR 42704: role "catalogs_nobody" does not exist
SELECT has_sequence_privilege('item', 'usage');
> ERROR 42809: "item" is not a sequence
SELECT has_database_privilege('catalogs_nowhere', 'connect');
> ERROR 3D000: database "catalogs_nowhere" does not exist
DROP OWNED BY catalogs_clerk, catalogs_staff;
DROP ROLE catalogs_clerk, catalogs_staff;

-- Databases.
SELECT datname, pg_get_userbyid(datdba), pg_encoding_to_char(encoding), datistemplate, datallowconn, datconnlimit, datcollate, spcname, datacl FROM pg_database JOIN pg_tablespace t ON t.oid = dattablespace WHERE datname LIKE 'template_' ORDER BY 1;
> datname | pg_get_userbyid | pg_encoding_to_char | datistemplate | datallowconn | datconnlimit | datcollate | spcname | datacl
> template0 | postgres | UTF8 | t | f | -1 | C | pg_default | {=c/postgres,postgres=CTc/postgres}
> template1 | postgres | UTF8 | t | t | -1 | C | pg_default | {=c/postgres,postgres=CTc/postgres}
SELECT pg_get_userbyid(1), pg_encoding_to_char(-1);
> pg_get_userbyid | pg_encoding_to_char
> unknown (OID=1) |
SELECT count(*), sum(size) FROM pg_tablespace t, pg_ls_tmpdir(t.oid) WHERE spcname = 'pg_default';
> count | sum
> 0 | NULL
