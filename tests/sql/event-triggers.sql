CREATE FUNCTION announce() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE '% %', tg_event, tg_tag; END$$;
CREATE FUNCTION list_commands() RETURNS event_trigger LANGUAGE plpgsql AS $$DECLARE r record; BEGIN FOR r IN SELECT * FROM pg_event_trigger_ddl_commands() LOOP RAISE NOTICE '%', (r.classid::regclass, r.objsubid, r.command_tag, r.object_type, r.schema_name, r.object_identity, r.in_extension); END LOOP; END$$;
CREATE FUNCTION list_drops() RETURNS event_trigger LANGUAGE plpgsql AS $$DECLARE r record; BEGIN FOR r IN SELECT * FROM pg_event_trigger_dropped_objects() ORDER BY object_identity, object_type LOOP RAISE NOTICE '%', (r.classid::regclass, r.original, r.normal, r.is_temporary, r.object_type, r.schema_name, r.object_name, r.object_identity, r.address_names, r.address_args); END LOOP; END$$;
CREATE FUNCTION no_rewrite() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'rewrites % for reason %', pg_event_trigger_table_rewrite_oid()::regclass, pg_event_trigger_table_rewrite_reason(); END$$;

-- Tags, firing modes and the setting decide whether a trigger fires.
CREATE EVENT TRIGGER starting ON ddl_command_start WHEN TAG IN ('create table', 'DROP TABLE') EXECUTE FUNCTION announce();
CREATE TABLE first (a int);
> NOTICE 00000: ddl_command_start CREATE TABLE
> CONTEXT: PL/pgSQL function announce() line 1 at RAISE
CREATE INDEX ON first (a);
DROP TABLE absent;
> NOTICE 00000: ddl_command_start DROP TABLE
> CONTEXT: PL/pgSQL function announce() line 1 at RAISE
> ERROR 42P01: table "absent" does not exist
ALTER EVENT TRIGGER starting ENABLE REPLICA;
CREATE TABLE second (a int);
SET session_replication_role = replica;
DROP TABLE second;
> NOTICE 00000: ddl_command_start DROP TABLE
> CONTEXT: PL/pgSQL function announce() line 1 at RAISE
SET event_triggers = off;
DROP TABLE first;
RESET ALL;
ALTER EVENT TRIGGER starting RENAME TO before;
COMMENT ON EVENT TRIGGER before IS 'announces';
SELECT evtname, evtevent, evtfoid::regproc, evtenabled, evttags, obj_description(oid, 'pg_event_trigger') FROM pg_event_trigger;
> evtname | evtevent | evtfoid | evtenabled | evttags | obj_description
> before | ddl_command_start | announce | R | {"CREATE TABLE","DROP TABLE"} | announces
DROP FUNCTION announce;
> ERROR 2BP01: cannot drop function announce() because other objects depend on it
> DETAIL: event trigger before depends on function announce()
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER EVENT TRIGGER before DISABLE;

-- What a command has done.
CREATE EVENT TRIGGER ending ON ddl_command_end EXECUTE PROCEDURE list_commands();
CREATE EVENT TRIGGER dropping ON sql_drop EXECUTE FUNCTION list_drops();
CREATE TABLE parent (id serial PRIMARY KEY, n int DEFAULT 1);
> NOTICE 00000: (pg_class,0,"CREATE SEQUENCE",sequence,public,public.parent_id_seq,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
> NOTICE 00000: (pg_class,0,"CREATE TABLE",table,public,public.parent,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
> NOTICE 00000: (pg_class,0,"CREATE INDEX",index,public,public.parent_pkey,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
> NOTICE 00000: (pg_class,0,"ALTER SEQUENCE",sequence,public,public.parent_id_seq,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
CREATE TABLE child (id int REFERENCES parent, body text);
> NOTICE 00000: (pg_class,0,"CREATE TABLE",table,public,public.child,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
> NOTICE 00000: (pg_class,0,"ALTER TABLE",table,public,public.child,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
CREATE TABLE IF NOT EXISTS child (id int);
> NOTICE 42P07: relation "child" already exists, skipping
CREATE TEMP TABLE scratch AS SELECT 1 AS a;
> NOTICE 00000: (pg_class,0,"CREATE TABLE AS",table,pg_temp,pg_temp.scratch,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
> (1)
CREATE INDEX ON child (body);
> NOTICE 00000: (pg_class,0,"CREATE INDEX",index,public,public.child_body_idx,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
ALTER TABLE child RENAME body TO "Body";
> NOTICE 00000: (pg_class,2,"ALTER TABLE","table column",public,"public.child.""Body""",f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
ALTER TABLE child ADD extra int CHECK (extra > 0);
> NOTICE 00000: (pg_class,0,"ALTER TABLE",table,public,public.child,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
COMMENT ON COLUMN child.extra IS 'more';
> NOTICE 00000: (pg_class,3,COMMENT,"table column",public,public.child.extra,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
GRANT SELECT ON child TO PUBLIC;
> NOTICE 00000: (,,GRANT,TABLE,,,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
CREATE SCHEMA aside;
> NOTICE 00000: (pg_namespace,0,"CREATE SCHEMA",schema,,aside,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
CREATE TYPE aside.pair AS (a int);
> NOTICE 00000: (pg_type,0,"CREATE TYPE",type,aside,aside.pair,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
CREATE VIEW aside.plain AS SELECT 1 AS one;
> NOTICE 00000: (pg_class,0,"CREATE VIEW",view,aside,aside.plain,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
CREATE FUNCTION aside.f(int, text, aside.pair[]) RETURNS int RETURN 1;
> NOTICE 00000: (pg_proc,0,"CREATE FUNCTION",function,aside,"aside.f(integer,pg_catalog.text,aside.pair[])",f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
CREATE OPERATOR aside.+ (leftarg = text, rightarg = text, function = textcat);
> NOTICE 00000: (pg_operator,0,"CREATE OPERATOR",operator,aside,"aside.+(pg_catalog.text,pg_catalog.text)",f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
DO $$BEGIN CREATE SEQUENCE aside.counter; END$$;
> NOTICE 00000: (pg_class,0,"CREATE SEQUENCE",sequence,aside,aside.counter,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
> SQL statement "CREATE SEQUENCE aside.counter"
> PL/pgSQL function inline_code_block line 1 at SQL statement
ALTER TABLE parent ALTER n DROP DEFAULT;
> NOTICE 00000: (pg_attrdef,t,f,f,"default value",public,,"for public.parent.n","{public,parent,n}",{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_class,0,"ALTER TABLE",table,public,public.parent,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
ALTER TABLE parent RENAME CONSTRAINT parent_pkey TO parent_key;
> NOTICE 00000: (pg_constraint,0,"ALTER TABLE","table constraint",public,"parent_key on public.parent",f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
ALTER TYPE aside.pair ADD ATTRIBUTE b int;
> NOTICE 00000: (pg_class,0,"ALTER TYPE","composite type",aside,aside.pair,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
CREATE DOMAIN small AS int CONSTRAINT below CHECK (VALUE < 9);
> NOTICE 00000: (pg_type,0,"CREATE DOMAIN",type,public,public.small,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
ALTER DOMAIN small ADD CONSTRAINT above CHECK (VALUE > 0);
> NOTICE 00000: (pg_type,0,"ALTER DOMAIN",type,public,public.small,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
ALTER DOMAIN small DROP CONSTRAINT below;
> NOTICE 00000: (pg_constraint,t,f,f,"domain constraint",public,,"below on public.small",{public.small},{below})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_type,0,"ALTER DOMAIN",type,public,public.small,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
CREATE TABLE whole (id int PRIMARY KEY) PARTITION BY LIST (id);
> NOTICE 00000: (pg_class,0,"CREATE TABLE",table,public,public.whole,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
> NOTICE 00000: (pg_class,0,"CREATE INDEX",index,public,public.whole_pkey,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
CREATE TABLE piece PARTITION OF whole DEFAULT;
> NOTICE 00000: (pg_class,0,"CREATE TABLE",table,public,public.piece,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
CREATE INDEX spare ON parent (n);
> NOTICE 00000: (pg_class,0,"CREATE INDEX",index,public,public.spare,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
DROP INDEX CONCURRENTLY spare;
> NOTICE 00000: (pg_class,t,f,f,index,public,spare,public.spare,"{public,spare}",{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
ALTER DEFAULT PRIVILEGES IN SCHEMA aside GRANT SELECT ON TABLES TO PUBLIC;
> NOTICE 00000: (,,"ALTER DEFAULT PRIVILEGES",TABLES,,,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
TRUNCATE child;
ALTER TABLE child DROP "Body";
> NOTICE 00000: (pg_class,t,f,f,"table column",public,,"public.child.""Body""","{public,child,Body}",{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_class,f,f,f,index,public,child_body_idx,public.child_body_idx,"{public,child_body_idx}",{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_class,0,"ALTER TABLE",table,public,public.child,f)
> CONTEXT: PL/pgSQL function list_commands() line 1 at RAISE
DROP TABLE scratch;
> NOTICE 00000: (pg_class,t,f,t,table,pg_temp,scratch,pg_temp.scratch,"{pg_temp,scratch}",{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_type,f,f,t,type,pg_temp,scratch,pg_temp.scratch,{pg_temp.scratch},{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_type,f,f,t,type,pg_temp,_scratch,pg_temp.scratch[],{pg_temp.scratch[]},{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
DROP FUNCTION aside.f;
> NOTICE 00000: (pg_proc,t,f,f,function,aside,,"aside.f(integer,pg_catalog.text,aside.pair[])","{aside,f}","{integer,pg_catalog.text,aside.pair[]}")
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
DROP OPERATOR aside.+ (text, text);
> NOTICE 00000: (pg_operator,t,f,f,operator,aside,,"aside.+(pg_catalog.text,pg_catalog.text)","{aside,+}","{pg_catalog.text,pg_catalog.text}")
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
DROP VIEW aside.plain;
> NOTICE 00000: (pg_rewrite,f,f,f,rule,,,"""_RETURN"" on aside.plain","{aside,plain,_RETURN}",{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_type,f,f,f,type,aside,plain,aside.plain,{aside.plain},{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_class,t,f,f,view,aside,plain,aside.plain,"{aside,plain}",{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_type,f,f,f,type,aside,_plain,aside.plain[],{aside.plain[]},{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
DROP SCHEMA aside CASCADE;
> NOTICE 00000: drop cascades to 2 other objects
> DETAIL: drop cascades to type aside.pair
> drop cascades to sequence aside.counter
> NOTICE 00000: (pg_namespace,t,f,f,schema,,aside,aside,{aside},{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_class,f,t,f,sequence,aside,counter,aside.counter,"{aside,counter}",{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_class,f,f,f,"composite type",aside,pair,aside.pair,"{aside,pair}",{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_type,f,t,f,type,aside,pair,aside.pair,{aside.pair},{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_type,f,f,f,type,aside,_pair,aside.pair[],{aside.pair[]},{})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
> NOTICE 00000: (pg_default_acl,f,f,f,"default acl",,,"for role postgres in schema aside on tables","{postgres,aside}",{r})
> CONTEXT: PL/pgSQL function list_drops() line 1 at RAISE
DROP EVENT TRIGGER ending, dropping;

-- A trigger sees the new table, and its error undoes the command.
CREATE FUNCTION add_stamp() RETURNS event_trigger LANGUAGE plpgsql AS $$DECLARE made regclass; BEGIN SELECT objid INTO made FROM pg_event_trigger_ddl_commands(); IF NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = made AND attname = 'id') THEN RAISE '% has no id', made; END IF; EXECUTE format('ALTER TABLE %s ADD stamp date', made); END$$;
CREATE EVENT TRIGGER stamping ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION add_stamp();
CREATE TABLE stamped (id int);
CREATE TABLE unstamped (a int);
> ERROR P0001: unstamped has no id
> CONTEXT: PL/pgSQL function add_stamp() line 1 at RAISE
SELECT attrelid::regclass, attname FROM pg_attribute WHERE attrelid IN (to_regclass('stamped'), to_regclass('unstamped')) AND attnum > 0;
> attrelid | attname
> stamped | id
> stamped | stamp
CREATE EVENT TRIGGER guarding ON table_rewrite EXECUTE FUNCTION no_rewrite();
ALTER TABLE stamped ADD cheap int DEFAULT 1;
ALTER TABLE stamped ADD costly float8 DEFAULT random(), ALTER id TYPE bigint;
> ERROR P0001: rewrites stamped for reason 6
> CONTEXT: PL/pgSQL function no_rewrite() line 1 at RAISE
ALTER TABLE stamped SET UNLOGGED;
> ERROR P0001: rewrites stamped for reason 1
> CONTEXT: PL/pgSQL function no_rewrite() line 1 at RAISE

SELECT * FROM pg_identify_object('pg_class'::regclass, 'stamped'::regclass, 1);
> type | schema | name | identity
> table column | public | stamped | public.stamped.id
SELECT * FROM pg_identify_object('pg_proc'::regclass, 'lower(text)'::regprocedure, 0);
> type | schema | name | identity
> function | pg_catalog | NULL | pg_catalog.lower(pg_catalog.text)
SELECT pg_describe_object(classid, objid, objsubid), (pg_identify_object(classid, objid, objsubid)).identity FROM pg_depend WHERE refobjid = 'stamped'::regclass ORDER BY 1;
> pg_describe_object | identity
> default value for column cheap of table stamped | for public.stamped.cheap
> type stamped | public.stamped

-- Faults.
SELECT announce();
> ERROR 0A000: trigger functions can only be called as triggers
> CONTEXT: compilation of PL/pgSQL function "announce" near line 1
SELECT * FROM pg_event_trigger_dropped_objects();
> ERROR 39P03: pg_event_trigger_dropped_objects() can only be called in a sql_drop event trigger function
CREATE EVENT TRIGGER bad ON nothing EXECUTE FUNCTION announce();
> ERROR 42601: unrecognized event name "nothing"
CREATE EVENT TRIGGER bad ON sql_drop WHEN TAG IN ('nothing') EXECUTE FUNCTION announce();
> ERROR 42601: filter value "nothing" not recognized for filter variable "tag"
CREATE EVENT TRIGGER bad ON sql_drop WHEN TAG IN ('drop role') EXECUTE FUNCTION announce();
> ERROR 0A000: event triggers are not supported for drop role
CREATE EVENT TRIGGER bad ON login WHEN TAG IN ('drop table') EXECUTE FUNCTION announce();
> ERROR 0A000: tag filtering is not supported for login event triggers
CREATE EVENT TRIGGER bad ON sql_drop EXECUTE FUNCTION now();
> ERROR 42P17: function now must return type event_trigger
CREATE EVENT TRIGGER before ON sql_drop EXECUTE FUNCTION announce();
> ERROR 42710: event trigger "before" already exists
DROP EVENT TRIGGER IF EXISTS absent;
> NOTICE 00000: event trigger "absent" does not exist, skipping
