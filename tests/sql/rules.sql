-- An action is joined with the rows of the statement, and runs before an update and after an insert.
CREATE TABLE item (id int PRIMARY KEY, name text DEFAULT 'unnamed', price int, gross int GENERATED ALWAYS AS (price * 2) STORED);
CREATE TABLE log (n serial, what text, id int, amount int);
CREATE RULE added AS ON INSERT TO item DO ALSO INSERT INTO log (what, id, amount) SELECT 'added', new.id, count(*) FROM item GROUP BY 2;
CREATE RULE priced AS ON UPDATE TO item WHERE new.price <> old.price DO INSERT INTO log (what, id, amount) VALUES ('was', old.id, old.gross), ('is', new.id, new.gross);
INSERT INTO item VALUES (1, 'nail', 1), (2, DEFAULT, 5), (3, 'saw', 20);
> (3)
UPDATE item SET price = least(price, 10), name = upper(name);
> (3)
SELECT what, id, amount FROM log ORDER BY id, n;
> what | id | amount
> added | 1 | 3
> added | 2 | 3
> added | 3 | 3
> was | 3 | 40
> is | 3 | 20
EXPLAIN (COSTS OFF) UPDATE item SET price = 0 WHERE name = 'SAW';
> QUERY PLAN
> Insert on log
>   ->  Nested Loop
>         ->  Seq Scan on item
>               Filter: ((0 <> price) AND (name = 'SAW'::text))
>         ->  Values Scan on "*VALUES*"
>
> Update on item
>   ->  Seq Scan on item
>         Filter: (name = 'SAW'::text)
INSERT INTO item VALUES (1) ON CONFLICT DO NOTHING;
> ERROR 0A000: INSERT with ON CONFLICT clause cannot be used with table that has INSERT or UPDATE rules
MERGE INTO item USING log ON false WHEN MATCHED THEN DELETE;
> ERROR 0A000: cannot execute MERGE on relation "item"
> DETAIL: MERGE is not supported for relations with rules.
UPDATE item SET (price, name) = (SELECT 1, 'x');
> ERROR 0A000: NEW variables in ON UPDATE rules cannot reference columns that are part of a multiple assignment in the subject UPDATE command
WITH changed AS (UPDATE item SET price = 1) SELECT 1;
> ERROR 0A000: DO ALSO rules are not supported for data-modifying statements in WITH
WITH one AS (SELECT 1 AS id) UPDATE item SET price = 1 FROM one;
> ERROR 0A000: WITH cannot be used in a query that is rewritten by rules into multiple queries
COPY (UPDATE item SET price = 1 RETURNING id) TO STDOUT;
> ERROR 0A000: DO ALSO rules are not supported for COPY
-- A subquery that gives a new value runs once for each use.
UPDATE item SET price = (SELECT max(other.price) + item.id FROM item other) WHERE id < 3 RETURNING id, old.price, new.price;
> id | price | price
> 1 | 1 | 11
> 2 | 5 | 12
SELECT what, id, amount FROM log WHERE n > 5 ORDER BY id, n;
> what | id | amount
> was | 1 | 2
> is | 1 | 22
> was | 2 | 10
> is | 2 | 24
-- An action that reads neither row runs once, unless the statement's condition reads the table.
TRUNCATE log;
CREATE RULE gone AS ON DELETE TO item DO ALSO INSERT INTO log (what) VALUES ('delete');
BEGIN;
DELETE FROM item WHERE id < 3;
> (2)
DELETE FROM item;
> (1)
SELECT count(*) FROM log;
> count
> 3
ROLLBACK;
-- Deleting softly. The count is that of the last INSTEAD action of the same command.
CREATE TABLE account (id int PRIMARY KEY, is_closed bool DEFAULT false);
INSERT INTO account VALUES (1), (2), (3);
> (3)
CREATE RULE soft AS ON DELETE TO account DO INSTEAD UPDATE account SET is_closed = true WHERE id = old.id;
DELETE FROM account WHERE id = 1;
DELETE FROM account WHERE id = 1 RETURNING *;
> ERROR 0A000: cannot perform DELETE RETURNING on relation "account"
> HINT: You need an unconditional ON DELETE DO INSTEAD rule with a RETURNING clause.
PREPARE close(int) AS DELETE FROM account WHERE id = $1;
EXECUTE close(2);
SELECT * FROM account ORDER BY id;
> id | is_closed
> 1 | t
> 2 | t
> 3 | f
DO $$ DECLARE n int; BEGIN DELETE FROM account; GET DIAGNOSTICS n = ROW_COUNT; RAISE NOTICE '% %', n, FOUND; END $$;
> NOTICE 00000: 0 f
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
-- A prepared statement follows the rules that apply now.
SET session_replication_role = replica;
EXECUTE close(1);
> (1)
ALTER TABLE account ENABLE ALWAYS RULE soft;
EXECUTE close(2);
RESET session_replication_role;
ALTER TABLE account DISABLE RULE soft;
EXECUTE close(2);
> (1)
CREATE OR REPLACE RULE soft AS ON DELETE TO account DO INSTEAD NOTHING;
SELECT rulename, ev_type, ev_enabled, is_instead FROM pg_rewrite WHERE ev_class = 'account'::regclass;
> rulename | ev_type | ev_enabled | is_instead
> soft | 4 | D | t
ALTER TABLE account ENABLE RULE soft;
EXECUTE close(3);
EXPLAIN DELETE FROM account;
> QUERY PLAN
> Query rewrites to nothing
EXPLAIN (FORMAT JSON) DELETE FROM account;
> QUERY PLAN
> [
> ]
WITH closed AS (DELETE FROM account) SELECT 1;
> ERROR 0A000: DO INSTEAD NOTHING rules are not supported for data-modifying statements in WITH
-- A foreign key's action must not be rewritten away.
CREATE TABLE owner (id int PRIMARY KEY);
INSERT INTO owner VALUES (3);
> (1)
ALTER TABLE account ADD FOREIGN KEY (id) REFERENCES owner ON DELETE CASCADE;
DELETE FROM owner;
> ERROR XX000: referential integrity query on "owner" from constraint "account_id_fkey" on "account" gave unexpected result
> HINT: This is most likely due to a rule having rewritten the query.
-- Conditional INSTEAD rules route rows, and the statement keeps the rest.
CREATE TABLE reading (at int, value text DEFAULT '-');
CREATE TABLE early () INHERITS (reading);
CREATE RULE route AS ON INSERT TO reading WHERE at < 10 DO INSTEAD INSERT INTO early VALUES (new.*);
INSERT INTO reading VALUES (1, 'a'), (20, DEFAULT), (NULL, 'c'), (2, DEFAULT);
> (2)
INSERT INTO reading VALUES (3);
INSERT INTO reading SELECT generate_series(9, 10);
> (1)
INSERT INTO reading VALUES (4) RETURNING *;
> ERROR 0A000: cannot perform INSERT RETURNING on relation "reading"
> HINT: You need an unconditional ON INSERT DO INSTEAD rule with a RETURNING clause.
SELECT tableoid::regclass, * FROM reading ORDER BY at;
> tableoid | at | value
> early | 1 | a
> early | 2 | -
> early | 3 | -
> early | 9 | -
> reading | 10 | -
> reading | 20 | -
> reading | NULL | c
-- Rules make a view writable.
CREATE TABLE shelf (id serial, label text);
CREATE VIEW labels AS SELECT DISTINCT id, upper(label) AS label FROM shelf;
CREATE RULE put AS ON INSERT TO labels DO INSTEAD INSERT INTO shelf (label) VALUES (new.label) RETURNING id, upper(label);
SELECT pg_relation_is_updatable('labels', false), is_insertable_into, is_updatable FROM information_schema.views WHERE table_name = 'labels';
> pg_relation_is_updatable | is_insertable_into | is_updatable
> 8 | YES | NO
CREATE RULE change AS ON UPDATE TO labels DO INSTEAD UPDATE shelf SET label = new.label WHERE id = old.id RETURNING shelf.id, upper(shelf.label);
ALTER VIEW labels ALTER label SET DEFAULT 'blank';
INSERT INTO labels (label) VALUES ('top'), (DEFAULT) RETURNING *, old.label, labels;
> id | label | label | labels
> 1 | TOP | NULL | (1,TOP)
> 2 | BLANK | NULL | (2,BLANK)
WITH put AS (INSERT INTO labels DEFAULT VALUES RETURNING id + 100 AS id) SELECT * FROM put;
> id
> 103
UPDATE labels SET label = label || 'x' WHERE id = 1 RETURNING old.label, new.label, length(label);
> label | label | length
> TOP | TOPX | 4
DELETE FROM labels;
> ERROR 55000: cannot delete from view "labels"
> DETAIL: Views containing DISTINCT are not automatically updatable.
> HINT: To enable deleting from the view, provide an INSTEAD OF DELETE trigger or an unconditional ON DELETE DO INSTEAD rule.
CREATE VIEW outer_labels AS SELECT label AS text, id FROM labels WHERE id < 3;
UPDATE outer_labels SET text = 'low' RETURNING *;
> text | id
> LOW | 2
> LOW | 1
CREATE VIEW plain AS SELECT * FROM shelf;
CREATE RULE odd AS ON DELETE TO plain WHERE old.id = 1 DO INSTEAD NOTHING;
DELETE FROM plain;
> ERROR 55000: cannot delete from view "plain"
> DETAIL: Views with conditional DO INSTEAD rules are not automatically updatable.
> HINT: To enable deleting from the view, provide an INSTEAD OF DELETE trigger or an unconditional ON DELETE DO INSTEAD rule.
-- Several actions, and NOTIFY.
CREATE TABLE inbox (message text);
CREATE RULE fan AS ON INSERT TO inbox DO INSTEAD (NOTIFY inbox, 'it''s'; INSERT INTO shelf (label) VALUES (new.message); ; INSERT INTO log (what) SELECT label FROM shelf);
INSERT INTO inbox VALUES ('hello');
> (4)
EXPLAIN (COSTS OFF) INSERT INTO inbox VALUES ('hello');
> QUERY PLAN
> NOTIFY
>
> Insert on shelf
>   ->  Result
>
> Insert on log
>   ->  Seq Scan on shelf
CREATE RULE echo AS ON UPDATE TO shelf DO ALSO SELECT old.id, new.label;
UPDATE shelf SET label = 'seen' WHERE id = 1;
> id | label
> 1 | seen
DROP RULE echo ON shelf;
-- A whole row gets the columns that are added later.
CREATE TABLE audit (entry json);
CREATE RULE keep AS ON DELETE TO shelf DO INSERT INTO audit VALUES (to_json(old));
ALTER TABLE shelf ADD height int DEFAULT 7;
DELETE FROM shelf WHERE id = 1;
> (1)
TABLE audit;
> entry
> {"id":1,"label":"seen","height":7}
-- Recursion.
CREATE TABLE ping (n int);
CREATE TABLE pong (n int);
CREATE RULE bounce AS ON INSERT TO ping DO INSERT INTO pong VALUES (new.n);
CREATE RULE bounce AS ON INSERT TO pong DO INSTEAD INSERT INTO ping VALUES (new.n);
INSERT INTO ping VALUES (1);
> ERROR 42P17: infinite recursion detected in rules for relation "ping"
-- Definitions.
SELECT tablename, rulename, definition FROM pg_rules WHERE schemaname = 'public' ORDER BY 1, 2;
> tablename | rulename | definition
> account | soft | CREATE RULE soft AS
>     ON DELETE TO public.account DO INSTEAD NOTHING;
> inbox | fan | CREATE RULE fan AS
>     ON INSERT TO public.inbox DO INSTEAD (
>  NOTIFY inbox, 'it''s';
>  INSERT INTO shelf (label)
>   VALUES (new.message);
>  INSERT INTO log (what)  SELECT shelf.label
>            FROM shelf;
> );
> item | added | CREATE RULE added AS
>     ON INSERT TO public.item DO  INSERT INTO log (what, id, amount)  SELECT 'added',
>             new.id,
>             count(*) AS count
>            FROM item
>           GROUP BY new.id;
> item | gone | CREATE RULE gone AS
>     ON DELETE TO public.item DO  INSERT INTO log (what)
>   VALUES ('delete'::text);
> item | priced | CREATE RULE priced AS
>     ON UPDATE TO public.item
>    WHERE (new.price <> old.price) DO  INSERT INTO log (what, id, amount) VALUES ('was'::text,old.id,old.gross), ('is'::text,new.id,new.gross);
> labels | change | CREATE RULE change AS
>     ON UPDATE TO public.labels DO INSTEAD  UPDATE shelf SET label = new.label
>   WHERE (shelf.id = old.id)
>   RETURNING shelf.id,
>     upper(shelf.label) AS upper;
> labels | put | CREATE RULE put AS
>     ON INSERT TO public.labels DO INSTEAD  INSERT INTO shelf (label)
>   VALUES (new.label)
>   RETURNING shelf.id,
>     upper(shelf.label) AS upper;
> ping | bounce | CREATE RULE bounce AS
>     ON INSERT TO public.ping DO  INSERT INTO pong (n)
>   VALUES (new.n);
> plain | odd | CREATE RULE odd AS
>     ON DELETE TO public.plain
>    WHERE (old.id = 1) DO INSTEAD NOTHING;
> pong | bounce | CREATE RULE bounce AS
>     ON INSERT TO public.pong DO INSTEAD  INSERT INTO ping (n)
>   VALUES (new.n);
> reading | route | CREATE RULE route AS
>     ON INSERT TO public.reading
>    WHERE (new.at < 10) DO INSTEAD  INSERT INTO early (at, value)
>   VALUES (new.at, new.value);
> shelf | keep | CREATE RULE keep AS
>     ON DELETE TO public.shelf DO  INSERT INTO audit (entry)
>   VALUES (to_json(old.*));
SELECT pg_get_ruledef(oid, true) FROM pg_rewrite WHERE rulename IN ('priced', 'route') ORDER BY rulename;
> pg_get_ruledef
> CREATE RULE priced AS
>     ON UPDATE TO item
>    WHERE new.price <> old.price DO  INSERT INTO log (what, id, amount) VALUES ('was'::text,old.id,old.gross), ('is'::text,new.id,new.gross);
> CREATE RULE route AS
>     ON INSERT TO reading
>    WHERE new.at < 10 DO INSTEAD  INSERT INTO early (at, value)
>   VALUES (new.at, new.value);
SELECT relname, relhasrules FROM pg_class WHERE relname IN ('item', 'log') ORDER BY 1;
> relname | relhasrules
> item | t
> log | f
SELECT refobjid::regclass, refobjsubid, deptype FROM pg_depend WHERE objid = (SELECT oid FROM pg_rewrite WHERE rulename = 'priced') ORDER BY 1, 2, 3;
> refobjid | refobjsubid | deptype
> item | 0 | a
> item | 1 | n
> item | 3 | n
> item | 4 | n
> log | 2 | n
> log | 3 | n
> log | 4 | n
COMMENT ON RULE priced ON item IS 'for the accountants';
ALTER RULE priced ON item RENAME TO added;
> ERROR 42710: rule "added" for relation "item" already exists
ALTER RULE priced ON item RENAME TO repriced;
SELECT obj_description(oid, 'pg_rewrite') FROM pg_rewrite WHERE rulename = 'repriced';
> obj_description
> for the accountants
ALTER TABLE log ALTER amount TYPE bigint;
> ERROR 0A000: cannot alter type of a column used by a view or rule
> DETAIL: rule added on table item depends on column "amount"
ALTER TABLE item DROP gross;
> ERROR 2BP01: cannot drop column gross of table item because other objects depend on it
> DETAIL: rule repriced on table item depends on column gross of table item
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP TABLE log;
> ERROR 2BP01: cannot drop table log because other objects depend on it
> DETAIL: rule added on table item depends on table log
> rule repriced on table item depends on table log
> rule gone on table item depends on table log
> rule fan on table inbox depends on table log
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP TABLE log CASCADE;
> NOTICE 00000: drop cascades to 4 other objects
> DETAIL: drop cascades to rule added on table item
> drop cascades to rule repriced on table item
> drop cascades to rule gone on table item
> drop cascades to rule fan on table inbox
DROP TABLE ping, pong;
DROP RULE nothing ON item;
> ERROR 42704: rule "nothing" for relation "item" does not exist
DROP RULE IF EXISTS nothing ON item;
> NOTICE 00000: rule "nothing" for relation "item" does not exist, skipping
DROP RULE IF EXISTS nothing ON nowhere;
> NOTICE 00000: relation "nowhere" does not exist, skipping
-- What a rule cannot be.
CREATE RULE bad AS ON INSERT TO item DO DELETE FROM shelf WHERE id = old.id;
> ERROR 42P17: ON INSERT rule cannot use OLD
CREATE RULE bad AS ON DELETE TO item DO DELETE FROM shelf WHERE id = new.id;
> ERROR 42P17: ON DELETE rule cannot use NEW
CREATE RULE bad AS ON INSERT TO item WHERE id > 0 DO NOTIFY somebody;
> ERROR 42P17: rules with WHERE conditions can only have SELECT, INSERT, UPDATE, or DELETE actions
CREATE RULE bad AS ON INSERT TO item WHERE id > 0 DO (SELECT 1) UNION SELECT 2;
> ERROR 0A000: conditional UNION/INTERSECT/EXCEPT statements are not implemented
CREATE RULE bad AS ON INSERT TO item DO WITH fresh AS (SELECT new.id) SELECT * FROM fresh;
> ERROR 0A000: cannot refer to NEW within WITH query
CREATE RULE bad AS ON INSERT TO item DO DELETE FROM shelf RETURNING *;
> ERROR 0A000: RETURNING lists are not supported in non-INSTEAD rules
CREATE RULE bad AS ON INSERT TO item DO INSTEAD DELETE FROM shelf RETURNING id;
> ERROR 42P17: RETURNING list has too few entries
CREATE RULE bad AS ON INSERT TO item DO INSTEAD DELETE FROM shelf RETURNING label;
> ERROR 42P17: RETURNING list's entry 1 has different type from column "id"
> DETAIL: RETURNING list entry has type text, but column has type integer.
CREATE RULE bad AS ON INSERT TO shelf_id_seq DO NOTHING;
> ERROR 42809: relation "shelf_id_seq" cannot have rules
> DETAIL: This operation is not supported for sequences.
CREATE RULE "_RETURN" AS ON INSERT TO item DO NOTHING;
> ERROR 42P17: non-view rule for "item" must not be named "_RETURN"
-- The rule of a view, as pg_dump writes it.
CREATE VIEW later AS SELECT NULL::int AS id, NULL::text AS name;
CREATE OR REPLACE RULE "_RETURN" AS ON SELECT TO later DO INSTEAD SELECT id, name FROM item GROUP BY id;
SELECT * FROM later ORDER BY id;
> id | name
> 1 | NAIL
> 2 | UNNAMED
> 3 | SAW
CREATE RULE "_RETURN" AS ON SELECT TO later DO INSTEAD SELECT id, name FROM item;
> ERROR 55000: "later" is already a view
CREATE OR REPLACE RULE "_RETURN" AS ON SELECT TO later DO INSTEAD SELECT id, name AS other FROM item;
> ERROR 42P17: SELECT rule's target entry 2 has different column name from column "name"
> DETAIL: SELECT target entry is named "other".
CREATE RULE "_RETURN" AS ON SELECT TO item DO INSTEAD SELECT 1;
> ERROR 42809: relation "item" cannot have ON SELECT rules
> DETAIL: This operation is not supported for tables.
DROP RULE "_RETURN" ON later;
> ERROR 2BP01: cannot drop rule _RETURN on view later because view later requires it
> HINT: You can drop view later instead.
ALTER RULE "_RETURN" ON later RENAME TO other;
> ERROR 42P17: renaming an ON SELECT rule is not allowed
-- An action has the privileges of the table's owner, and the statement needs its own.
DROP ROLE IF EXISTS rule_clerk;
> NOTICE 00000: role "rule_clerk" does not exist, skipping
CREATE ROLE rule_clerk;
GRANT INSERT ON reading TO rule_clerk;
SET ROLE rule_clerk;
INSERT INTO reading VALUES (5);
INSERT INTO early VALUES (5);
> ERROR 42501: permission denied for table early
DELETE FROM account;
CREATE RULE mine AS ON INSERT TO reading DO NOTHING;
> ERROR 42501: must be owner of table reading
DROP RULE route ON reading;
> ERROR 42501: must be owner of relation reading
RESET ROLE;
DROP OWNED BY rule_clerk;
DROP ROLE rule_clerk;
BEGIN READ ONLY;
INSERT INTO reading VALUES (5);
> ERROR 25006: cannot execute INSERT in a read-only transaction
ROLLBACK;
