-- Indexes that are not B-trees.
CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE DOMAIN label AS varchar(20);
CREATE TABLE doc (id int PRIMARY KEY, body jsonb, tags varchar(9)[], during tstzrange, host inet, name varchar(30),
  made timestamptz, note json, feeling mood, done bool, price numeric(8, 2), kind label, net cidr);
INSERT INTO doc (id, body, tags, name, made) VALUES (1, '{"a": 1}', '{x,y}', 'one', '2020-01-01');
> (1)
CREATE INDEX ON doc USING gin (body);
CREATE INDEX doc_paths ON doc USING GIN (body jsonb_path_ops) WITH (fastupdate = off) WHERE id > 0;
CREATE INDEX CONCURRENTLY doc_both ON doc USING gin (tags array_ops, (body -> 'a'));
CREATE INDEX ON doc USING hash (name) WITH (fillfactor = 50);
CREATE INDEX ON doc USING hash (feeling);
CREATE INDEX ON doc USING hash (kind text_pattern_ops);
CREATE INDEX ON doc USING gist (during, host inet_ops) INCLUDE (note) WITH (buffering = auto);
CREATE INDEX ON doc USING spgist (name) INCLUDE (id);
CREATE INDEX ON doc USING spgist (net);
CREATE INDEX ON doc USING brin (made, price numeric_minmax_multi_ops, during, name text_bloom_ops, host)
  WITH (pages_per_range = 4, autosummarize = on);
SELECT indexdef FROM pg_indexes WHERE tablename = 'doc' ORDER BY indexname;
> indexdef
> CREATE INDEX doc_body_idx ON public.doc USING gin (body)
> CREATE INDEX doc_both ON public.doc USING gin (tags, ((body -> 'a'::text)))
> CREATE INDEX doc_during_host_note_idx ON public.doc USING gist (during, host inet_ops) INCLUDE (note) WITH (buffering=auto)
> CREATE INDEX doc_feeling_idx ON public.doc USING hash (feeling)
> CREATE INDEX doc_kind_idx ON public.doc USING hash (kind text_pattern_ops)
> CREATE INDEX doc_made_price_during_name_host_idx ON public.doc USING brin (made, price numeric_minmax_multi_ops, during, name text_bloom_ops, host) WITH (pages_per_range='4', autosummarize='on')
> CREATE INDEX doc_name_id_idx ON public.doc USING spgist (name) INCLUDE (id)
> CREATE INDEX doc_name_idx ON public.doc USING hash (name) WITH (fillfactor='50')
> CREATE INDEX doc_net_idx ON public.doc USING spgist (net)
> CREATE INDEX doc_paths ON public.doc USING gin (body jsonb_path_ops) WITH (fastupdate=off) WHERE (id > 0)
> CREATE UNIQUE INDEX doc_pkey ON public.doc USING btree (id)
SELECT c.relname, amname, a.attname, format_type(a.atttypid, a.atttypmod), opcname, opcdefault, opcintype::regtype
FROM pg_index i JOIN pg_class c ON c.oid = indexrelid JOIN pg_am m ON m.oid = relam
  JOIN pg_attribute a ON attrelid = c.oid
  LEFT JOIN pg_opclass o ON o.oid = indclass[attnum - 1] AND opcmethod = m.oid
WHERE indrelid = 'doc'::regclass ORDER BY 1, attnum;
> relname | amname | attname | format_type | opcname | opcdefault | opcintype
> doc_body_idx | gin | body | text | jsonb_ops | t | jsonb
> doc_both | gin | tags | character varying | array_ops | t | anyarray
> doc_both | gin | expr | text | jsonb_ops | t | jsonb
> doc_during_host_note_idx | gist | during | tstzrange | range_ops | t | anyrange
> doc_during_host_note_idx | gist | host | inet | inet_ops | f | inet
> doc_during_host_note_idx | gist | note | json | NULL | NULL | NULL
> doc_feeling_idx | hash | feeling | integer | enum_ops | t | anyenum
> doc_kind_idx | hash | kind | integer | text_pattern_ops | f | text
> doc_made_price_during_name_host_idx | brin | made | timestamp with time zone | timestamptz_minmax_ops | t | timestamp with time zone
> doc_made_price_during_name_host_idx | brin | price | numeric(8,2) | numeric_minmax_multi_ops | f | numeric
> doc_made_price_during_name_host_idx | brin | during | anyrange | range_inclusion_ops | t | anyrange
> doc_made_price_during_name_host_idx | brin | name | text | text_bloom_ops | f | text
> doc_made_price_during_name_host_idx | brin | host | inet | inet_inclusion_ops | t | inet
> doc_name_id_idx | spgist | name | character varying(30) | text_ops | t | text
> doc_name_id_idx | spgist | id | integer | NULL | NULL | NULL
> doc_name_idx | hash | name | integer | text_ops | t | text
> doc_net_idx | spgist | net | cidr | inet_ops | t | inet
> doc_paths | gin | body | integer | jsonb_path_ops | f | jsonb
> doc_pkey | btree | id | integer | int4_ops | t | integer
SELECT amname, amtype, array_agg(p ORDER BY p) FILTER (WHERE pg_indexam_has_property(oid, p))
FROM pg_am, unnest('{can_order,can_unique,can_multi_col,can_exclude,can_include}'::text[]) p GROUP BY 1, 2 ORDER BY 1;
> amname | amtype | array_agg
> brin | i | {can_multi_col}
> btree | i | {can_exclude,can_include,can_multi_col,can_order,can_unique}
> gin | i | {can_multi_col}
> gist | i | {can_exclude,can_include,can_multi_col}
> hash | i | {can_exclude}
> heap | t | NULL
> spgist | i | {can_exclude,can_include}
SELECT indexrelid::regclass::text,
  array_agg(p ORDER BY p) FILTER (WHERE pg_index_has_property(indexrelid, p)),
  array_agg(p ORDER BY p) FILTER (WHERE pg_index_column_has_property(indexrelid, 1, p))
FROM pg_index, unnest('{clusterable,index_scan,bitmap_scan,backward_scan,asc,desc,nulls_first,nulls_last,orderable,
  distance_orderable,returnable,search_array,search_nulls}'::text[]) p
WHERE indrelid = 'doc'::regclass GROUP BY 1 ORDER BY 1;
> indexrelid | array_agg | array_agg
> doc_body_idx | {bitmap_scan} | NULL
> doc_both | {bitmap_scan} | NULL
> doc_during_host_note_idx | {bitmap_scan,clusterable,index_scan} | {returnable,search_nulls}
> doc_feeling_idx | {backward_scan,bitmap_scan,index_scan} | NULL
> doc_kind_idx | {backward_scan,bitmap_scan,index_scan} | NULL
> doc_made_price_during_name_host_idx | {bitmap_scan} | {search_nulls}
> doc_name_id_idx | {bitmap_scan,index_scan} | {returnable,search_nulls}
> doc_name_idx | {backward_scan,bitmap_scan,index_scan} | NULL
> doc_net_idx | {bitmap_scan,index_scan} | {returnable,search_nulls}
> doc_paths | {bitmap_scan} | NULL
> doc_pkey | {backward_scan,bitmap_scan,clusterable,index_scan} | {asc,nulls_last,orderable,returnable,search_array,search_nulls}

-- They are locked like any other.
BEGIN;
UPDATE doc SET body = '{"a": 2}' WHERE body @> '{"a": 1}' RETURNING id;
> id
> 1
SELECT relation::regclass::text, mode FROM pg_locks WHERE relation::regclass::text LIKE 'doc%' AND pid = pg_backend_pid() ORDER BY 1, 2;
> relation | mode
> doc | RowExclusiveLock
> doc_body_idx | RowExclusiveLock
> doc_both | RowExclusiveLock
> doc_during_host_note_idx | RowExclusiveLock
> doc_feeling_idx | RowExclusiveLock
> doc_kind_idx | RowExclusiveLock
> doc_made_price_during_name_host_idx | RowExclusiveLock
> doc_name_id_idx | RowExclusiveLock
> doc_name_idx | RowExclusiveLock
> doc_net_idx | RowExclusiveLock
> doc_paths | RowExclusiveLock
> doc_pkey | RowExclusiveLock
COMMIT;
SELECT id FROM doc WHERE tags @> '{x}' AND name = 'one';
> id
> 1

-- What a method cannot do.
CREATE UNIQUE INDEX ON doc USING hash (id);
> ERROR 0A000: access method "hash" does not support unique indexes
CREATE INDEX ON doc USING hash (id, name);
> ERROR 0A000: access method "hash" does not support multicolumn indexes
CREATE INDEX ON doc USING spgist (name, host);
> ERROR 0A000: access method "spgist" does not support multicolumn indexes
CREATE INDEX ON doc USING gin (body) INCLUDE (id);
> ERROR 0A000: access method "gin" does not support included columns
CREATE UNIQUE INDEX ON doc USING hash (id, name) INCLUDE (id);
> ERROR 0A000: access method "hash" does not support unique indexes
CREATE INDEX ON doc USING hash (id, name) INCLUDE (id);
> ERROR 0A000: access method "hash" does not support included columns
CREATE INDEX ON doc USING gin (body DESC);
> ERROR 0A000: access method "gin" does not support ASC/DESC options
CREATE INDEX ON doc USING gin (body ASC);
> ERROR 0A000: access method "gin" does not support ASC/DESC options
CREATE INDEX ON doc USING brin (id NULLS FIRST);
> ERROR 0A000: access method "brin" does not support NULLS FIRST/LAST options
CREATE INDEX ON doc USING gin (name);
> ERROR 42704: data type character varying has no default operator class for access method "gin"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
CREATE INDEX ON doc USING gin (note);
> ERROR 42704: data type json has no default operator class for access method "gin"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
CREATE INDEX ON doc USING gist (id);
> ERROR 42704: data type integer has no default operator class for access method "gist"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
CREATE INDEX ON doc USING gist (host);
> ERROR 42704: data type inet has no default operator class for access method "gist"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
CREATE INDEX ON doc USING brin (done);
> ERROR 42704: data type boolean has no default operator class for access method "brin"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
CREATE INDEX ON doc USING hash (note);
> ERROR 42704: data type json has no default operator class for access method "hash"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
CREATE INDEX ON doc USING gin (tags jsonb_path_ops);
> ERROR 42804: operator class "jsonb_path_ops" does not accept data type character varying[]
CREATE INDEX ON doc USING gin (name gin_trgm_ops);
> ERROR 42704: operator class "gin_trgm_ops" does not exist for access method "gin"
CREATE INDEX ON doc (body jsonb_path_ops);
> ERROR 42704: operator class "jsonb_path_ops" does not exist for access method "btree"
CREATE INDEX ON doc (id int8_ops);
> ERROR 42804: operator class "int8_ops" does not accept data type integer
CREATE INDEX ON doc (name varchar_ops, id int4_ops);
CREATE INDEX ON doc USING gin (body) WITH (fillfactor = 50);
> ERROR 22023: unrecognized parameter "fillfactor"
CREATE INDEX ON doc USING brin (id) WITH (pages_per_range = 0);
> ERROR 22023: value 0 out of bounds for option "pages_per_range"
> DETAIL: Valid values are between "1" and "131072".
CREATE INDEX ON doc (id) WITH (fastupdate = on);
> ERROR 22023: unrecognized parameter "fastupdate"
CREATE INDEX ON doc USING rum (id);
> ERROR 42704: access method "rum" does not exist
CLUSTER doc USING doc_paths;
> ERROR 0A000: cannot cluster on index "doc_paths" because access method does not support clustering
ALTER TABLE doc CLUSTER ON doc_name_idx;
> ERROR 0A000: cannot cluster on index "doc_name_idx" because access method does not support clustering
ALTER TABLE doc ADD UNIQUE USING INDEX doc_name_idx;
> ERROR 42809: "doc_name_idx" is not a unique index
> DETAIL: Cannot create a primary key or unique constraint using such an index.
> POSITION: 21

-- Changes and maintenance.
BEGIN;
ALTER INDEX doc_paths SET (fastupdate = on);
ALTER INDEX doc_body_idx SET (gin_pending_list_limit = 128);
ALTER INDEX doc_name_idx SET (fillfactor = 60);
ALTER INDEX doc_during_host_note_idx RESET (buffering);
ALTER INDEX doc_made_price_during_name_host_idx SET (pages_per_range = 8);
SELECT relation::regclass::text, mode FROM pg_locks WHERE relation::regclass::text LIKE 'doc%' AND pid = pg_backend_pid() ORDER BY 1, 2;
> relation | mode
> doc_body_idx | AccessExclusiveLock
> doc_during_host_note_idx | AccessExclusiveLock
> doc_made_price_during_name_host_idx | AccessExclusiveLock
> doc_name_idx | ShareUpdateExclusiveLock
> doc_paths | AccessExclusiveLock
COMMIT;
BEGIN;
ALTER INDEX doc_made_price_during_name_host_idx SET (autosummarize = off);
SELECT mode FROM pg_locks WHERE relation::regclass::text LIKE 'doc%' AND pid = pg_backend_pid();
> mode
> AccessExclusiveLock
COMMIT;
ALTER INDEX doc_paths SET (deduplicate_items = on);
> ERROR 22023: unrecognized parameter "deduplicate_items"
ALTER TABLE doc ALTER body TYPE json;
> ERROR 42704: data type json has no default operator class for access method "gin"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
ALTER TABLE doc ALTER made TYPE date, ALTER tags TYPE text[];
REINDEX INDEX CONCURRENTLY doc_both;
REINDEX TABLE doc;
VACUUM FULL ANALYZE doc;
CREATE TABLE copy (LIKE doc INCLUDING INDEXES);
SELECT indexdef FROM pg_indexes WHERE tablename = 'copy' ORDER BY indexname;
> indexdef
> CREATE INDEX copy_body_idx ON public.copy USING gin (body) WITH (gin_pending_list_limit='128')
> CREATE INDEX copy_body_idx1 ON public.copy USING gin (body jsonb_path_ops) WITH (fastupdate='on') WHERE (id > 0)
> CREATE INDEX copy_during_host_note_idx ON public.copy USING gist (during, host inet_ops) INCLUDE (note)
> CREATE INDEX copy_feeling_idx ON public.copy USING hash (feeling)
> CREATE INDEX copy_kind_idx ON public.copy USING hash (kind text_pattern_ops)
> CREATE INDEX copy_made_price_during_name_host_idx ON public.copy USING brin (made, price numeric_minmax_multi_ops, during, name text_bloom_ops, host) WITH (pages_per_range='8', autosummarize=off)
> CREATE INDEX copy_name_id_idx ON public.copy USING spgist (name) INCLUDE (id)
> CREATE INDEX copy_name_id_idx1 ON public.copy USING btree (name varchar_ops, id)
> CREATE INDEX copy_name_idx ON public.copy USING hash (name) WITH (fillfactor='60')
> CREATE INDEX copy_net_idx ON public.copy USING spgist (net)
> CREATE UNIQUE INDEX copy_pkey ON public.copy USING btree (id)
> CREATE INDEX copy_tags_expr_idx ON public.copy USING gin (tags, ((body -> 'a'::text)))
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'doc_both'::regclass ORDER BY attnum;
> attname | format_type
> tags | text
> expr | text
CREATE INDEX ON doc USING hash ((1 / (id - 2)));
INSERT INTO doc (id) VALUES (2);
> ERROR 22012: division by zero

-- A partition's index is attached only if it has the same method.
CREATE TABLE log (at int, tags int[]) PARTITION BY RANGE (at);
CREATE TABLE log_1 PARTITION OF log FOR VALUES FROM (0) TO (10);
CREATE INDEX ordered ON log_1 (tags);
CREATE INDEX ON log USING gin (tags);
SELECT indexdef FROM pg_indexes WHERE tablename LIKE 'log%' ORDER BY indexname;
> indexdef
> CREATE INDEX log_1_tags_idx ON public.log_1 USING gin (tags)
> CREATE INDEX log_tags_idx ON ONLY public.log USING gin (tags)
> CREATE INDEX ordered ON public.log_1 USING btree (tags)

-- A summary of a range of pages does not stand in the way of a HOT update.
CREATE TABLE hot (summarized int, hashed int);
CREATE INDEX ON hot USING brin (summarized);
CREATE INDEX ON hot USING hash (hashed);
INSERT INTO hot VALUES (1, 1);
> (1)
UPDATE hot SET summarized = 2;
> (1)
UPDATE hot SET summarized = 3;
> (1)
UPDATE hot SET hashed = 2;
> (1)
SELECT pg_stat_force_next_flush();
> pg_stat_force_next_flush
>
SELECT n_tup_upd, n_tup_hot_upd FROM pg_stat_user_tables WHERE relname = 'hot';
> n_tup_upd | n_tup_hot_upd
> 3 | 2
