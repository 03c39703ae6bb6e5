CREATE TABLE t (id int PRIMARY KEY, v text, n int DEFAULT 0);
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% % % % on %: % -> % %', tg_name, tg_when, tg_level, tg_op, tg_table_name, old, new, tg_argv; RETURN coalesce(new, old); END $$;
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF new.v = 'skip' THEN RETURN NULL; END IF; new.v := upper(new.v); RETURN new; END $$;
CREATE TRIGGER b_row BEFORE INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION tell('x', 1);
CREATE TRIGGER a_shout BEFORE INSERT OR UPDATE OF v ON t FOR EACH ROW EXECUTE FUNCTION shout();
CREATE TRIGGER after_row AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER before_all BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON t EXECUTE FUNCTION tell();
CREATE TRIGGER after_all AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON t EXECUTE PROCEDURE tell();

-- The order of firing, for each statement.
INSERT INTO t VALUES (1, 'a'), (2, 'skip'), (3, 'c') RETURNING *;
> NOTICE 00000: before_all BEFORE STATEMENT INSERT on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: b_row BEFORE ROW INSERT on t: <NULL> -> (1,A,0) [0:1]={x,1}
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: b_row BEFORE ROW INSERT on t: <NULL> -> (3,C,0) [0:1]={x,1}
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_row AFTER ROW INSERT on t: <NULL> -> (1,A,0) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_row AFTER ROW INSERT on t: <NULL> -> (3,C,0) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_all AFTER STATEMENT INSERT on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> id | v | n
> 1 | A | 0
> 3 | C | 0
UPDATE t SET n = 1 WHERE id = 1;
> NOTICE 00000: before_all BEFORE STATEMENT UPDATE on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: b_row BEFORE ROW UPDATE on t: (1,A,0) -> (1,A,1) [0:1]={x,1}
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_row AFTER ROW UPDATE on t: (1,A,0) -> (1,A,1) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_all AFTER STATEMENT UPDATE on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> (1)
DELETE FROM t WHERE false;
> NOTICE 00000: before_all BEFORE STATEMENT DELETE on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_all AFTER STATEMENT DELETE on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
INSERT INTO t VALUES (1, 'b'), (4, 'd') ON CONFLICT (id) DO UPDATE SET v = excluded.v || 'x';
> NOTICE 00000: before_all BEFORE STATEMENT INSERT on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: before_all BEFORE STATEMENT UPDATE on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: b_row BEFORE ROW INSERT on t: <NULL> -> (1,B,0) [0:1]={x,1}
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: b_row BEFORE ROW UPDATE on t: (1,A,1) -> (1,BX,1) [0:1]={x,1}
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: b_row BEFORE ROW INSERT on t: <NULL> -> (4,D,0) [0:1]={x,1}
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_row AFTER ROW UPDATE on t: (1,A,1) -> (1,BX,1) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_row AFTER ROW INSERT on t: <NULL> -> (4,D,0) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_all AFTER STATEMENT UPDATE on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_all AFTER STATEMENT INSERT on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> (2)
MERGE INTO t USING (VALUES (1), (3), (5)) s (id) ON s.id = t.id WHEN MATCHED AND t.id = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET v = 'skip' WHEN NOT MATCHED THEN INSERT VALUES (s.id);
> NOTICE 00000: before_all BEFORE STATEMENT INSERT on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: before_all BEFORE STATEMENT UPDATE on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: before_all BEFORE STATEMENT DELETE on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: b_row BEFORE ROW DELETE on t: (1,BX,1) -> <NULL> [0:1]={x,1}
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: b_row BEFORE ROW INSERT on t: <NULL> -> (5,,0) [0:1]={x,1}
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_row AFTER ROW DELETE on t: (1,BX,1) -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_row AFTER ROW INSERT on t: <NULL> -> (5,,0) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_all AFTER STATEMENT DELETE on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_all AFTER STATEMENT UPDATE on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_all AFTER STATEMENT INSERT on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> (2)
ALTER TABLE t DISABLE TRIGGER b_row;
<6	f	0
<7	skip	0
COPY t FROM STDIN;
> NOTICE 00000: before_all BEFORE STATEMENT INSERT on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_row AFTER ROW INSERT on t: <NULL> -> (6,F,0) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_all AFTER STATEMENT INSERT on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> (1)
TRUNCATE t;
> NOTICE 00000: before_all BEFORE STATEMENT TRUNCATE on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_all AFTER STATEMENT TRUNCATE on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE

-- Turning them off.
ALTER TABLE t DISABLE TRIGGER USER, ENABLE REPLICA TRIGGER after_row, ENABLE ALWAYS TRIGGER after_all;
INSERT INTO t VALUES (1, 'a');
> NOTICE 00000: after_all AFTER STATEMENT INSERT on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> (1)
SET session_replication_role = replica;
INSERT INTO t VALUES (2, 'b');
> NOTICE 00000: after_row AFTER ROW INSERT on t: <NULL> -> (2,b,0) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: after_all AFTER STATEMENT INSERT on t: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> (1)
RESET session_replication_role;
ALTER TABLE t DISABLE TRIGGER nothing;
> ERROR 42704: trigger "nothing" for table "t" does not exist
ALTER TRIGGER after_all ON t RENAME TO b_row;
> ERROR 42710: trigger "b_row" for relation "t" already exists
DROP TRIGGER after_all ON t;
DROP TRIGGER IF EXISTS after_all ON t;
> NOTICE 00000: trigger "after_all" for relation "t" does not exist, skipping

-- WHEN, which sees columns that are added later.
CREATE TRIGGER changed AFTER UPDATE ON t FOR EACH ROW WHEN (old.* IS DISTINCT FROM new.*) EXECUTE FUNCTION tell();
CREATE TRIGGER big BEFORE UPDATE ON t FOR EACH ROW WHEN (new.n > 5) EXECUTE FUNCTION tell();
ALTER TABLE t ADD extra int;
UPDATE t SET extra = nullif(id, 1);
> NOTICE 00000: changed AFTER ROW UPDATE on t: (2,b,0,) -> (2,b,0,2) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> (2)
UPDATE t SET n = 3 * id;
> NOTICE 00000: big BEFORE ROW UPDATE on t: (2,b,0,2) -> (2,b,6,2) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: changed AFTER ROW UPDATE on t: (1,a,0,) -> (1,a,3,) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: changed AFTER ROW UPDATE on t: (2,b,0,2) -> (2,b,6,2) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> (2)
ALTER TABLE t DROP n;
> ERROR 2BP01: cannot drop column n of table t because other objects depend on it
> DETAIL: trigger big on table t depends on column n of table t
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER TABLE t ALTER n TYPE bigint;
> ERROR 0A000: cannot alter type of a column used in a trigger definition
> DETAIL: trigger big on table t depends on column "n"
ALTER TABLE t DROP n CASCADE;
> NOTICE 00000: drop cascades to trigger big on table t
DROP TRIGGER changed ON t;
DROP FUNCTION shout;
> ERROR 2BP01: cannot drop function shout() because other objects depend on it
> DETAIL: trigger a_shout on table t depends on function shout()
> HINT: Use DROP ... CASCADE to drop the dependent objects too.

-- What cannot be declared.
CREATE TRIGGER b_row AFTER INSERT ON t EXECUTE FUNCTION tell();
> ERROR 42710: trigger "b_row" for relation "t" already exists
CREATE TRIGGER bad AFTER INSERT ON t EXECUTE FUNCTION nothing();
> ERROR 42883: function nothing() does not exist
CREATE TRIGGER bad INSTEAD OF INSERT ON t FOR EACH ROW EXECUTE FUNCTION tell();
> ERROR 42809: "t" is a table
> DETAIL: Tables cannot have INSTEAD OF triggers.
CREATE TRIGGER bad AFTER TRUNCATE ON t FOR EACH ROW EXECUTE FUNCTION tell();
> ERROR 0A000: TRUNCATE FOR EACH ROW triggers are not supported
CREATE TRIGGER bad AFTER INSERT ON t FOR EACH ROW WHEN (old.id = 1) EXECUTE FUNCTION tell();
> ERROR 42P17: INSERT trigger's WHEN condition cannot reference OLD values
> POSITION: 57
CREATE TRIGGER bad BEFORE INSERT ON t REFERENCING NEW TABLE n EXECUTE FUNCTION tell();
> ERROR 42P17: transition table name can only be specified for an AFTER trigger
SELECT tell();
> ERROR 0A000: trigger functions can only be called as triggers
> CONTEXT: compilation of PL/pgSQL function "tell" near line 1

-- Among foreign key checks, by name. A cascade fires a statement trigger once, for all its rows.
CREATE TABLE child (id int, parent int REFERENCES t ON DELETE CASCADE);
CREATE TRIGGER "Early" AFTER INSERT ON child FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER late AFTER INSERT ON child FOR EACH ROW EXECUTE FUNCTION tell();
INSERT INTO child VALUES (1, 99);
> NOTICE 00000: Early AFTER ROW INSERT on child: <NULL> -> (1,99) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_parent_fkey"
> DETAIL: Key (parent)=(99) is not present in table "t".
> NAMES: public, child, child_parent_fkey
ALTER TABLE child DISABLE TRIGGER ALL;
INSERT INTO child VALUES (1, 99), (2, 1), (3, 2);
> (3)
ALTER TABLE child ENABLE TRIGGER ALL;
CREATE FUNCTION gone() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'gone: %, at depth %', (SELECT array_agg(g) FROM g), pg_trigger_depth(); RETURN NULL; END $$;
CREATE TRIGGER gone AFTER DELETE ON child REFERENCING OLD TABLE AS g EXECUTE FUNCTION gone();
CREATE SEQUENCE firings;
CREATE FUNCTION going() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('firings'); RETURN NULL; END $$;
CREATE TRIGGER going BEFORE DELETE ON child EXECUTE FUNCTION going();
DELETE FROM t;
> NOTICE 00000: gone: {"(2,1)","(3,2)"}, at depth 1
> CONTEXT: PL/pgSQL function gone() line 1 at RAISE
> (2)
SELECT currval('firings');
> currval
> 1
CREATE FUNCTION moved() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE s text; BEGIN EXECUTE 'SELECT string_agg(o.id || ''>'' || n.id, '' '') FROM o, n' INTO s; RAISE NOTICE '%', s; RETURN NULL; END $$;
CREATE TRIGGER moved AFTER UPDATE ON child REFERENCING OLD TABLE o NEW TABLE n FOR EACH ROW EXECUTE FUNCTION moved();
UPDATE child SET id = id + 1;
> NOTICE 00000: 1>2
> CONTEXT: PL/pgSQL function moved() line 1 at RAISE
> (1)

-- Constraint triggers wait for the commit.
CREATE CONSTRAINT TRIGGER at_end AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION tell();
BEGIN;
INSERT INTO t VALUES (1);
> (1)
SAVEPOINT s;
INSERT INTO t VALUES (2);
> (1)
ALTER TABLE t ADD more int;
> ERROR 55006: cannot ALTER TABLE "t" because it has pending trigger events
ROLLBACK TO s;
SET CONSTRAINTS at_end IMMEDIATE;
> NOTICE 00000: at_end AFTER ROW INSERT on t: <NULL> -> (1,,) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
SET CONSTRAINTS ALL DEFERRED;
INSERT INTO t VALUES (3);
> (1)
COMMIT;
> NOTICE 00000: at_end AFTER ROW INSERT on t: <NULL> -> (3,,) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE

-- A trigger may not change a row that its statement is yet to.
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE t SET v = 'meddled'; RETURN old; END $$;
CREATE TRIGGER meddle BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION meddle();
DELETE FROM t;
> ERROR 27000: tuple to be deleted was already modified by an operation triggered by the current command
> HINT: Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows.
CREATE OR REPLACE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN ROW(1, 2); END $$;
DELETE FROM t;
> ERROR 42804: returned row structure does not match the structure of the triggering table
> DETAIL: Returned type integer does not match expected type text in column "v" (position 2).
> CONTEXT: PL/pgSQL function meddle() during function exit

-- INSTEAD OF.
CREATE VIEW counts AS SELECT v, count(*) FROM t GROUP BY v;
CREATE TRIGGER instead INSTEAD OF INSERT OR UPDATE OR DELETE ON counts FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER around AFTER UPDATE ON counts EXECUTE FUNCTION tell();
INSERT INTO counts VALUES ('new') RETURNING *;
> NOTICE 00000: instead INSTEAD OF ROW INSERT on counts: <NULL> -> (new,) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> v | count
> new | NULL
UPDATE counts SET count = count + 1 RETURNING old.count, new.count;
> NOTICE 00000: instead INSTEAD OF ROW UPDATE on counts: (,2) -> (,3) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: around AFTER STATEMENT UPDATE on counts: <NULL> -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> count | count
> 2 | 3
DELETE FROM counts WHERE count = 2 RETURNING *;
> NOTICE 00000: instead INSTEAD OF ROW DELETE on counts: (,2) -> <NULL> <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> v | count
> NULL | 2
