-- information_schema, and the catalogs of functions, triggers and dependencies.
CREATE SCHEMA app;
CREATE TABLE app.a (
    id serial PRIMARY KEY, n varchar(20) NOT NULL UNIQUE DEFAULT 'x', c text COLLATE "C", p numeric(8,2) CHECK (p > 0),
    g int GENERATED ALWAYS AS (id * 2) STORED, gone int, t timestamptz(3), i interval day to second(2), list int[]);
ALTER TABLE app.a DROP gone;
CREATE TABLE b (
    id bigint GENERATED ALWAYS AS IDENTITY (START 5), a int REFERENCES app.a ON DELETE SET NULL DEFERRABLE, x real,
    UNIQUE NULLS NOT DISTINCT (x, a));
CREATE INDEX by_name ON app.a (n COLLATE "C", c, lower(c COLLATE "POSIX") DESC);
CREATE VIEW plain AS SELECT id, upper(n) FROM app.a;
CREATE VIEW grouped AS SELECT a, count(*) FROM b GROUP BY a;
CREATE SEQUENCE s AS smallint INCREMENT -2 CYCLE;
GRANT SELECT ON b TO PUBLIC;
GRANT UPDATE ON b TO pg_monitor WITH GRANT OPTION;

SELECT schema_name, schema_owner FROM information_schema.schemata WHERE schema_name !~ '^pg_' ORDER BY 1;
> schema_name | schema_owner
> app | postgres
> information_schema | postgres
> public | pg_database_owner
SELECT table_schema, table_name, table_type, is_insertable_into FROM information_schema.tables
WHERE table_schema IN ('app', 'public') ORDER BY 1, 2;
> table_schema | table_name | table_type | is_insertable_into
> app | a | BASE TABLE | YES
> public | b | BASE TABLE | YES
> public | grouped | VIEW | NO
> public | plain | VIEW | YES
SELECT * FROM information_schema.columns WHERE table_name IN ('a', 'b', 'plain') ORDER BY table_name, ordinal_position;
> table_catalog | table_schema | table_name | column_name | ordinal_position | column_default | is_nullable | data_type | character_maximum_length | character_octet_length | numeric_precision | numeric_precision_radix | numeric_scale | datetime_precision | interval_type | interval_precision | character_set_catalog | character_set_schema | character_set_name | collation_catalog | collation_schema | collation_name | domain_catalog | domain_schema | domain_name | udt_catalog | udt_schema | udt_name | scope_catalog | scope_schema | scope_name | maximum_cardinality | dtd_identifier | is_self_referencing | is_identity | identity_generation | identity_start | identity_increment | identity_maximum | identity_minimum | identity_cycle | is_generated | generation_expression | is_updatable
> test_information_schema | app | a | id | 1 | nextval('app.a_id_seq'::regclass) | NO | integer | NULL | NULL | 32 | 2 | 0 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | int4 | NULL | NULL | NULL | NULL | 1 | NO | NO | NULL | NULL | NULL | NULL | NULL | NO | NEVER | NULL | YES
> test_information_schema | app | a | n | 2 | 'x'::character varying | NO | character varying | 20 | 80 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | varchar | NULL | NULL | NULL | NULL | 2 | NO | NO | NULL | NULL | NULL | NULL | NULL | NO | NEVER | NULL | YES
> test_information_schema | app | a | c | 3 | NULL | YES | text | NULL | 1073741824 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | C | NULL | NULL | NULL | test_information_schema | pg_catalog | text | NULL | NULL | NULL | NULL | 3 | NO | NO | NULL | NULL | NULL | NULL | NULL | NO | NEVER | NULL | YES
> test_information_schema | app | a | p | 4 | NULL | YES | numeric | NULL | NULL | 8 | 10 | 2 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | numeric | NULL | NULL | NULL | NULL | 4 | NO | NO | NULL | NULL | NULL | NULL | NULL | NO | NEVER | NULL | YES
> test_information_schema | app | a | g | 5 | NULL | YES | integer | NULL | NULL | 32 | 2 | 0 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | int4 | NULL | NULL | NULL | NULL | 5 | NO | NO | NULL | NULL | NULL | NULL | NULL | NO | ALWAYS | (id * 2) | YES
> test_information_schema | app | a | t | 7 | NULL | YES | timestamp with time zone | NULL | NULL | NULL | NULL | NULL | 3 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | timestamptz | NULL | NULL | NULL | NULL | 7 | NO | NO | NULL | NULL | NULL | NULL | NULL | NO | NEVER | NULL | YES
> test_information_schema | app | a | i | 8 | NULL | YES | interval | NULL | NULL | NULL | NULL | NULL | 2 | DAY TO SECOND(2) | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | interval | NULL | NULL | NULL | NULL | 8 | NO | NO | NULL | NULL | NULL | NULL | NULL | NO | NEVER | NULL | YES
> test_information_schema | app | a | list | 9 | NULL | YES | ARRAY | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | _int4 | NULL | NULL | NULL | NULL | 9 | NO | NO | NULL | NULL | NULL | NULL | NULL | NO | NEVER | NULL | YES
> test_information_schema | public | b | id | 1 | NULL | NO | bigint | NULL | NULL | 64 | 2 | 0 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | int8 | NULL | NULL | NULL | NULL | 1 | NO | YES | ALWAYS | 5 | 1 | 9223372036854775807 | 1 | NO | NEVER | NULL | YES
> test_information_schema | public | b | a | 2 | NULL | YES | integer | NULL | NULL | 32 | 2 | 0 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | int4 | NULL | NULL | NULL | NULL | 2 | NO | NO | NULL | NULL | NULL | NULL | NULL | NO | NEVER | NULL | YES
> test_information_schema | public | b | x | 3 | NULL | YES | real | NULL | NULL | 24 | 2 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | float4 | NULL | NULL | NULL | NULL | 3 | NO | NO | NULL | NULL | NULL | NULL | NULL | NO | NEVER | NULL | YES
> test_information_schema | public | plain | id | 1 | NULL | YES | integer | NULL | NULL | 32 | 2 | 0 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | int4 | NULL | NULL | NULL | NULL | 1 | NO | NO | NULL | NULL | NULL | NULL | NULL | NO | NEVER | NULL | YES
> test_information_schema | public | plain | upper | 2 | NULL | YES | text | NULL | 1073741824 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | text | NULL | NULL | NULL | NULL | 2 | NO | NO | NULL | NULL | NULL | NULL | NULL | NO | NEVER | NULL | NO
SELECT * FROM information_schema.views WHERE table_schema = 'public' ORDER BY 3;
> table_catalog | table_schema | table_name | view_definition | check_option | is_updatable | is_insertable_into | is_trigger_updatable | is_trigger_deletable | is_trigger_insertable_into
> test_information_schema | public | grouped |  SELECT a,
>     count(*) AS count
>    FROM b
>   GROUP BY a; | NONE | NO | NO | NO | NO | NO
> test_information_schema | public | plain |  SELECT id,
>     upper((n)::text) AS upper
>    FROM app.a; | NONE | YES | YES | NO | NO | NO
SELECT * FROM information_schema.sequences ORDER BY 3;
> sequence_catalog | sequence_schema | sequence_name | data_type | numeric_precision | numeric_precision_radix | numeric_scale | start_value | minimum_value | maximum_value | increment | cycle_option
> test_information_schema | app | a_id_seq | integer | 32 | 2 | 0 | 1 | 1 | 2147483647 | 1 | NO
> test_information_schema | public | s | smallint | 16 | 2 | 0 | -1 | -32768 | -1 | -2 | YES
SELECT * FROM information_schema.table_constraints WHERE table_schema IN ('app', 'public') ORDER BY 3;
> constraint_catalog | constraint_schema | constraint_name | table_catalog | table_schema | table_name | constraint_type | is_deferrable | initially_deferred | enforced | nulls_distinct
> test_information_schema | app | a_id_not_null | test_information_schema | app | a | CHECK | NO | NO | YES | NULL
> test_information_schema | app | a_n_key | test_information_schema | app | a | UNIQUE | NO | NO | YES | YES
> test_information_schema | app | a_n_not_null | test_information_schema | app | a | CHECK | NO | NO | YES | NULL
> test_information_schema | app | a_p_check | test_information_schema | app | a | CHECK | NO | NO | YES | NULL
> test_information_schema | app | a_pkey | test_information_schema | app | a | PRIMARY KEY | NO | NO | YES | NULL
> test_information_schema | public | b_a_fkey | test_information_schema | public | b | FOREIGN KEY | YES | NO | YES | NULL
> test_information_schema | public | b_id_not_null | test_information_schema | public | b | CHECK | NO | NO | YES | NULL
> test_information_schema | public | b_x_a_key | test_information_schema | public | b | UNIQUE | NO | NO | YES | NO
SELECT * FROM information_schema.key_column_usage WHERE table_schema IN ('app', 'public') ORDER BY 3, 8;
> constraint_catalog | constraint_schema | constraint_name | table_catalog | table_schema | table_name | column_name | ordinal_position | position_in_unique_constraint
> test_information_schema | app | a_n_key | test_information_schema | app | a | n | 1 | NULL
> test_information_schema | app | a_pkey | test_information_schema | app | a | id | 1 | NULL
> test_information_schema | public | b_a_fkey | test_information_schema | public | b | a | 1 | 1
> test_information_schema | public | b_x_a_key | test_information_schema | public | b | x | 1 | NULL
> test_information_schema | public | b_x_a_key | test_information_schema | public | b | a | 2 | NULL
SELECT * FROM information_schema.referential_constraints;
> constraint_catalog | constraint_schema | constraint_name | unique_constraint_catalog | unique_constraint_schema | unique_constraint_name | match_option | update_rule | delete_rule
> test_information_schema | public | b_a_fkey | test_information_schema | app | a_pkey | NONE | NO ACTION | SET NULL
SELECT * FROM information_schema.check_constraints WHERE constraint_schema = 'app' ORDER BY 3;
> constraint_catalog | constraint_schema | constraint_name | check_clause
> test_information_schema | app | a_id_not_null | id IS NOT NULL
> test_information_schema | app | a_n_not_null | n IS NOT NULL
> test_information_schema | app | a_p_check | (p > (0)::numeric)
SELECT * FROM information_schema.constraint_column_usage WHERE table_name = 'a' ORDER BY 7;
> table_catalog | table_schema | table_name | column_name | constraint_catalog | constraint_schema | constraint_name
> test_information_schema | app | a | id | test_information_schema | app | a_id_not_null
> test_information_schema | app | a | n | test_information_schema | app | a_n_key
> test_information_schema | app | a | n | test_information_schema | app | a_n_not_null
> test_information_schema | app | a | p | test_information_schema | app | a_p_check
> test_information_schema | app | a | id | test_information_schema | app | a_pkey
> test_information_schema | app | a | id | test_information_schema | public | b_a_fkey
SELECT * FROM information_schema.constraint_table_usage WHERE table_name = 'a' ORDER BY 6;
> table_catalog | table_schema | table_name | constraint_catalog | constraint_schema | constraint_name
> test_information_schema | app | a | test_information_schema | app | a_n_key
> test_information_schema | app | a | test_information_schema | app | a_pkey
> test_information_schema | app | a | test_information_schema | public | b_a_fkey
SELECT * FROM information_schema.column_column_usage;
> table_catalog | table_schema | table_name | column_name | dependent_column
> test_information_schema | app | a | id | g
SELECT * FROM information_schema.element_types WHERE object_name = 'a';
> object_catalog | object_schema | object_name | object_type | collection_type_identifier | data_type | character_maximum_length | character_octet_length | character_set_catalog | character_set_schema | character_set_name | collation_catalog | collation_schema | collation_name | numeric_precision | numeric_precision_radix | numeric_scale | datetime_precision | interval_type | interval_precision | udt_catalog | udt_schema | udt_name | scope_catalog | scope_schema | scope_name | maximum_cardinality | dtd_identifier
> test_information_schema | app | a | TABLE | 9 | integer | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | test_information_schema | pg_catalog | int4 | NULL | NULL | NULL | NULL | a9
SELECT * FROM information_schema.view_table_usage WHERE view_schema = 'public' ORDER BY 3;
> view_catalog | view_schema | view_name | table_catalog | table_schema | table_name
> test_information_schema | public | grouped | test_information_schema | public | b
> test_information_schema | public | plain | test_information_schema | app | a
SELECT * FROM information_schema.view_column_usage WHERE view_schema = 'public' ORDER BY 3, 7;
> view_catalog | view_schema | view_name | table_catalog | table_schema | table_name | column_name
> test_information_schema | public | grouped | test_information_schema | public | b | a
> test_information_schema | public | plain | test_information_schema | app | a | id
> test_information_schema | public | plain | test_information_schema | app | a | n
SELECT * FROM information_schema.table_privileges WHERE table_name = 'b' ORDER BY 2, 6;
> grantor | grantee | table_catalog | table_schema | table_name | privilege_type | is_grantable | with_hierarchy
> postgres | PUBLIC | test_information_schema | public | b | SELECT | NO | YES
> postgres | pg_monitor | test_information_schema | public | b | UPDATE | YES | NO
> postgres | postgres | test_information_schema | public | b | DELETE | YES | NO
> postgres | postgres | test_information_schema | public | b | INSERT | YES | NO
> postgres | postgres | test_information_schema | public | b | REFERENCES | YES | NO
> postgres | postgres | test_information_schema | public | b | SELECT | YES | YES
> postgres | postgres | test_information_schema | public | b | TRIGGER | YES | NO
> postgres | postgres | test_information_schema | public | b | TRUNCATE | YES | NO
> postgres | postgres | test_information_schema | public | b | UPDATE | YES | NO
SELECT (information_schema._pg_expandarray(indkey)).x, (information_schema._pg_expandarray(indkey)).n
FROM pg_index WHERE indexrelid = 'app.by_name'::regclass;
> x | n
> 2 | 1
> 3 | 2
> 0 | 3

-- A role sees only what it has a privilege on.
SET ROLE pg_checkpoint;
SELECT table_name FROM information_schema.tables WHERE table_schema IN ('app', 'public');
> table_name
> b
SELECT constraint_name FROM information_schema.table_constraints WHERE table_name = 'b';
> constraint_name
SELECT grantee, privilege_type FROM information_schema.table_privileges WHERE table_name = 'b';
> grantee | privilege_type
> PUBLIC | SELECT
SELECT grantee FROM information_schema.role_table_grants WHERE table_name = 'b';
> grantee
SELECT * FROM information_schema.enabled_roles;
> role_name
> pg_checkpoint
SELECT has_column_privilege('b', 'x', 'SELECT'), has_any_column_privilege('b', 'UPDATE'),
    has_column_privilege('b', 9::int2, 'SELECT'), has_function_privilege('lower(text)', 'EXECUTE');
> has_column_privilege | has_any_column_privilege | has_column_privilege | has_function_privilege
> t | f | NULL | t
RESET ROLE;

SELECT classid::regclass, CASE WHEN classid = 'pg_class'::regclass THEN objid::regclass END, refobjid::regclass,
    refobjsubid, deptype
FROM pg_depend
WHERE refobjid IN ('b'::regclass, 'app.a_id_seq'::regclass, 'plain'::regclass) AND classid <> 'pg_trigger'::regclass
ORDER BY 1, 2, 3, 4, 5;
> classid | case | refobjid | refobjsubid | deptype
> pg_type | NULL | b | 0 | i
> pg_type | NULL | plain | 0 | i
> pg_class | b_id_seq | b | 1 | i
> pg_attrdef | NULL | app.a_id_seq | 0 | n
> pg_constraint | NULL | b | 1 | a
> pg_constraint | NULL | b | 2 | a
> pg_constraint | NULL | b | 2 | a
> pg_constraint | NULL | b | 3 | a
> pg_rewrite | NULL | b | 2 | n
> pg_rewrite | NULL | plain | 0 | i
SELECT pg_get_ruledef(oid) FROM pg_rewrite WHERE ev_class = 'plain'::regclass;
> pg_get_ruledef
> CREATE RULE "_RETURN" AS
>     ON SELECT TO public.plain DO INSTEAD  SELECT id,
>     upper((n)::text) AS upper
>    FROM app.a;
SELECT grantee::regrole, privilege_type, is_grantable FROM pg_class, aclexplode(relacl) WHERE relname = 'b' ORDER BY 1, 2;
> grantee | privilege_type | is_grantable
> - | SELECT | f
> postgres | DELETE | f
> postgres | INSERT | f
> postgres | MAINTAIN | f
> postgres | REFERENCES | f
> postgres | SELECT | f
> postgres | TRIGGER | f
> postgres | TRUNCATE | f
> postgres | UPDATE | f
> pg_monitor | UPDATE | t
SELECT acldefault('r', 10), acldefault('d', 10), acldefault('f', 10);
> acldefault | acldefault | acldefault
> {postgres=arwdDxtm/postgres} | {=Tc/postgres,postgres=CTc/postgres} | {=X/postgres,postgres=X/postgres}
SELECT pg_get_indexdef(indexrelid), indcollation, pg_index_column_has_property(indexrelid, 3, 'nulls_first')
FROM pg_index WHERE indexrelid = 'app.by_name'::regclass;
> pg_get_indexdef | indcollation | pg_index_column_has_property
> CREATE INDEX by_name ON app.a USING btree (n COLLATE "C", c, lower((c COLLATE "POSIX")) DESC) | 950 950 951 | t
SELECT 1 COLLATE "C";
> ERROR 42804: collations are not supported by type integer
> POSITION: 10
SELECT typname, typname[0], typinput, typreceive, tableoid::regclass FROM pg_type WHERE oid IN (23, 1007, 1082) ORDER BY 1;
> typname | typname | typinput | typreceive | tableoid
> _int4 | _ | array_in | array_recv | pg_type
> date | d | date_in | date_recv | pg_type
> int4 | i | int4in | int4recv | pg_type
SELECT 'pg_backend_pid'::regproc, 'substr(text, int)'::regprocedure, to_regproc('substr'), '"C"'::regcollation;
> regproc | regprocedure | to_regproc | regcollation
> pg_backend_pid | substr(text,integer) | NULL | "C"
SELECT 'substr(int)'::regprocedure;
> ERROR 42883: function "substr(int)" does not exist
> POSITION: 8
SELECT pg_relation_is_updatable('plain', false), pg_column_is_updatable('plain', 2::int2, false);
> pg_relation_is_updatable | pg_column_is_updatable
> 28 | f
SELECT nextval('s'), pg_sequence_last_value('s');
> nextval | pg_sequence_last_value
> -1 | -1
SELECT * FROM pg_get_sequence_data('s'), pg_options_to_table('{a=b=c,d}');
> last_value | is_called | option_name | option_value
> -1 | t | a | b=c
> -1 | t | d | NULL
SELECT * FROM pg_get_keywords() WHERE word IN ('select', 'day', 'left', 'int');
> word | catcode | barelabel | catdesc | baredesc
> day | U | f | unreserved | requires AS
> int | C | t | unreserved (cannot be function or type name) | can be bare label
> left | T | t | reserved (can be function or type name) | can be bare label
> select | R | t | reserved | can be bare label
SELECT * FROM pg_timezone_names WHERE name = 'Asia/Kolkata';
> name | abbrev | utc_offset | is_dst
> Asia/Kolkata | IST | 05:30:00 | f
EXPLAIN (VERBOSE, COSTS OFF) SELECT id, upper(n) FROM app.a WHERE g = 2;
> QUERY PLAN
> Seq Scan on app.a
>   Output: id, upper((n)::text)
>   Filter: (a.g = 2)

-- The counters.
CREATE TABLE counted (id int PRIMARY KEY, v int) WITH (autovacuum_enabled = off);
INSERT INTO counted SELECT g, 0 FROM generate_series(1, 5) g;
> (5)
UPDATE counted SET v = 1 WHERE id = 1;
> (1)
UPDATE counted SET id = 9 WHERE id = 2;
> (1)
DELETE FROM counted WHERE v = 1;
> (1)
ANALYZE counted;
SELECT pg_stat_force_next_flush();
> pg_stat_force_next_flush
>
SELECT seq_tup_read, idx_scan, idx_tup_fetch, n_tup_ins, n_tup_upd, n_tup_hot_upd, n_tup_del, analyze_count,
    last_analyze IS NULL AS never_analyzed, last_vacuum IS NULL AS never_vacuumed
FROM pg_stat_user_tables WHERE relname = 'counted';
> seq_tup_read | idx_scan | idx_tup_fetch | n_tup_ins | n_tup_upd | n_tup_hot_upd | n_tup_del | analyze_count | never_analyzed | never_vacuumed
> 5 | 2 | 2 | 5 | 2 | 1 | 1 | 1 | f | t
SELECT indexrelname, idx_scan FROM pg_stat_user_indexes WHERE relname = 'counted';
> indexrelname | idx_scan
> counted_pkey | 2
SELECT pg_stat_reset_single_table_counters('counted'::regclass);
> pg_stat_reset_single_table_counters
>
SELECT seq_scan, n_tup_ins FROM pg_stat_user_tables WHERE relname = 'counted';
> seq_scan | n_tup_ins
> 0 | 0

-- The fields of a subquery's record column.
SELECT (keys).x, (keys).n FROM (SELECT information_schema._pg_expandarray('{7,8}'::int[]) AS keys) AS expanded;
> x | n
> 7 | 1
> 8 | 2
