CREATE TABLE parent (id int PRIMARY KEY, code int UNIQUE DEFERRABLE);
CREATE TABLE child (id int REFERENCES parent ON DELETE CASCADE DEFERRABLE);
CREATE TABLE parted (id int REFERENCES parent ON UPDATE SET NULL) PARTITION BY LIST (id);
CREATE TABLE part PARTITION OF parted DEFAULT;
CREATE VIEW internal AS SELECT t.oid, tgrelid::regclass AS tab, conname, tgname, tgfoid::regproc::text AS function, tgtype, tgenabled, tgconstrrelid::regclass,
        tgconstrindid::regclass, tgdeferrable, tgparentid <> 0 AS is_copy
    FROM pg_trigger t JOIN pg_constraint c ON c.oid = tgconstraint WHERE tgisinternal;
SELECT tab, conname, rtrim(tgname, '0123456789'), function, tgtype, tgconstrrelid, tgconstrindid, tgdeferrable, is_copy FROM internal ORDER BY 1, 2, 4;
> tab | conname | rtrim | function | tgtype | tgconstrrelid | tgconstrindid | tgdeferrable | is_copy
> parent | child_id_fkey | RI_ConstraintTrigger_a_ | "RI_FKey_cascade_del" | 9 | child | parent_pkey | f | f
> parent | child_id_fkey | RI_ConstraintTrigger_a_ | "RI_FKey_noaction_upd" | 17 | child | parent_pkey | t | f
> parent | parent_code_key | Unique_ConstraintTrigger_ | unique_key_recheck | 21 | - | parent_code_key | t | f
> parent | parted_id_fkey | RI_ConstraintTrigger_a_ | "RI_FKey_noaction_del" | 9 | parted | parent_pkey | f | f
> parent | parted_id_fkey | RI_ConstraintTrigger_a_ | "RI_FKey_setnull_upd" | 17 | parted | parent_pkey | f | f
> child | child_id_fkey | RI_ConstraintTrigger_c_ | "RI_FKey_check_ins" | 5 | parent | parent_pkey | t | f
> child | child_id_fkey | RI_ConstraintTrigger_c_ | "RI_FKey_check_upd" | 17 | parent | parent_pkey | t | f
> parted | parted_id_fkey | RI_ConstraintTrigger_c_ | "RI_FKey_check_ins" | 5 | parent | parent_pkey | f | f
> parted | parted_id_fkey | RI_ConstraintTrigger_c_ | "RI_FKey_check_upd" | 17 | parent | parent_pkey | f | f
> part | parted_id_fkey | RI_ConstraintTrigger_c_ | "RI_FKey_check_ins" | 5 | parent | parent_pkey | f | t
> part | parted_id_fkey | RI_ConstraintTrigger_c_ | "RI_FKey_check_upd" | 17 | parent | parent_pkey | f | t
SELECT regexp_replace(pg_get_triggerdef(oid), '\d+', 'N') FROM pg_trigger WHERE tgrelid = 'parent'::regclass ORDER BY 1;
> regexp_replace
> CREATE CONSTRAINT TRIGGER "RI_ConstraintTrigger_a_N" AFTER DELETE ON public.parent FROM child NOT DEFERRABLE INITIALLY IMMEDIATE FOR EACH ROW EXECUTE FUNCTION "RI_FKey_cascade_del"()
> CREATE CONSTRAINT TRIGGER "RI_ConstraintTrigger_a_N" AFTER DELETE ON public.parent FROM parted NOT DEFERRABLE INITIALLY IMMEDIATE FOR EACH ROW EXECUTE FUNCTION "RI_FKey_noaction_del"()
> CREATE CONSTRAINT TRIGGER "RI_ConstraintTrigger_a_N" AFTER UPDATE ON public.parent FROM child DEFERRABLE INITIALLY IMMEDIATE FOR EACH ROW EXECUTE FUNCTION "RI_FKey_noaction_upd"()
> CREATE CONSTRAINT TRIGGER "RI_ConstraintTrigger_a_N" AFTER UPDATE ON public.parent FROM parted NOT DEFERRABLE INITIALLY IMMEDIATE FOR EACH ROW EXECUTE FUNCTION "RI_FKey_setnull_upd"()
> CREATE CONSTRAINT TRIGGER "Unique_ConstraintTrigger_N" AFTER INSERT OR UPDATE ON public.parent DEFERRABLE INITIALLY IMMEDIATE FOR EACH ROW EXECUTE FUNCTION unique_key_recheck()
SELECT count(*) FROM pg_depend WHERE classid = 'pg_trigger'::regclass AND deptype = 'i';
> count
> 11
CREATE PROCEDURE switch(action text, tab regclass, function text) LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('ALTER TABLE %s %s TRIGGER %I', tab, action, (SELECT tgname FROM pg_trigger WHERE tgrelid = tab AND tgfoid = quote_ident(function)::regproc)); END $$;
-- One trigger is one check.
CALL switch('DISABLE', 'child', 'RI_FKey_check_ins');
INSERT INTO child VALUES (1);
> (1)
UPDATE child SET id = 2;
> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_id_fkey"
> DETAIL: Key (id)=(2) is not present in table "parent".
> NAMES: public, child, child_id_fkey
INSERT INTO parent VALUES (1, 1), (2, 2);
> (2)
CALL switch('ENABLE REPLICA', 'parent', 'RI_FKey_cascade_del');
DELETE FROM parent WHERE id = 1;
> (1)
TABLE child;
> id
> 1
INSERT INTO child VALUES (2);
> (1)
SET session_replication_role = replica;
DELETE FROM parent;
> (1)
TABLE child;
> id
> 1
RESET session_replication_role;
-- The copies on partitions follow, unless the statement says ONLY.
ALTER TABLE parted DISABLE TRIGGER ALL;
INSERT INTO parted VALUES (7);
> (1)
ALTER TABLE ONLY parted ENABLE TRIGGER ALL;
ALTER TABLE parent DISABLE TRIGGER USER;
SELECT tab, function, tgenabled FROM internal WHERE tgenabled <> 'O' ORDER BY 1, 2;
> tab | function | tgenabled
> parent | "RI_FKey_cascade_del" | R
> child | "RI_FKey_check_ins" | D
> part | "RI_FKey_check_ins" | D
> part | "RI_FKey_check_upd" | D
ALTER TABLE parent DISABLE TRIGGER ALL;
INSERT INTO parent VALUES (3, 3), (4, 3);
> (2)
ALTER TABLE parent ENABLE TRIGGER ALL;
INSERT INTO parent VALUES (5, 3);
> ERROR 23505: duplicate key value violates unique constraint "parent_code_key"
> DETAIL: Key (code)=(3) already exists.
> NAMES: public, parent, parent_code_key
DO $$ BEGIN EXECUTE format('DROP TRIGGER %I ON child', (SELECT min(tgname) FROM internal WHERE tab = 'child'::regclass)); EXCEPTION WHEN dependent_objects_still_exist THEN RAISE NOTICE '%', regexp_replace(SQLERRM, '\d+', 'N'); END $$;
> NOTICE 00000: cannot drop trigger RI_ConstraintTrigger_c_N on table child because constraint child_id_fkey on table child requires it
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
ALTER TABLE child ALTER CONSTRAINT child_id_fkey NOT ENFORCED;
SELECT count(*) FROM internal WHERE conname = 'child_id_fkey';
> count
> 0

-- A partition that is detached and attached again has the keys that it had before.
CREATE TABLE node (id int PRIMARY KEY, up int REFERENCES node DEFERRABLE INITIALLY DEFERRED) PARTITION BY LIST (id);
CREATE TABLE node_1 PARTITION OF node FOR VALUES IN (1);
CREATE TABLE node_2 PARTITION OF node FOR VALUES IN (2);
ALTER TABLE node DETACH PARTITION node_2;
ALTER TABLE node ATTACH PARTITION node_2 FOR VALUES IN (2);
SELECT conrelid::regclass::text, conname, confrelid::regclass FROM pg_constraint WHERE conname LIKE 'node_up%' ORDER BY 1, 2;
> conrelid | conname | confrelid
> node | node_up_fkey | node
> node | node_up_fkey_1 | node_1
> node | node_up_fkey_2 | node_2
> node_1 | node_up_fkey | node
> node_2 | node_up_fkey | node
BEGIN;
INSERT INTO node VALUES (1, 1);
> (1)
ALTER TABLE node DROP CONSTRAINT node_up_fkey;
> ERROR 55006: cannot ALTER TABLE "node_1" because it has pending trigger events
ROLLBACK;

-- A constraint trigger is a constraint too.
CREATE TABLE audited (n int);
CREATE CONSTRAINT TRIGGER audit AFTER UPDATE ON audited INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
SELECT conname, contype, condeferred, connoinherit, conkey, conbin, pg_get_constraintdef(c.oid) FROM pg_trigger t JOIN pg_constraint c ON c.oid = tgconstraint WHERE tgname = 'audit';
> conname | contype | condeferred | connoinherit | conkey | conbin | pg_get_constraintdef
> audit | t | t | t | NULL | NULL | TRIGGER DEFERRABLE INITIALLY DEFERRED
SELECT conname FROM pg_constraint WHERE conrelid = 'audited'::regclass;
> conname
> audit
SELECT DISTINCT regexp_replace(pg_describe_object(tableoid, oid, 0), '\d+', '') FROM pg_trigger WHERE tgrelid = 'node'::regclass ORDER BY 1;
> regexp_replace
> trigger RI_ConstraintTrigger_a_ on table node
> trigger RI_ConstraintTrigger_c_ on table node
