-- Policies: which rows a statement finds, which it may write, and what its functions get to see.
CREATE ROLE security_owner;
CREATE ROLE security_ann;
CREATE ROLE security_bob;
CREATE ROLE security_auditor BYPASSRLS;
CREATE ROLE security_staff ROLE security_ann;
GRANT CREATE ON SCHEMA public TO PUBLIC;
CREATE FUNCTION peek(text) RETURNS boolean COST 0.001 LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'saw %', $1; RETURN true; END $$;
SET ROLE security_owner;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC;
CREATE TABLE team (id int PRIMARY KEY, member name);
CREATE TABLE note (id int PRIMARY KEY, team int REFERENCES team ON DELETE CASCADE, body text CHECK (body <> ''), draft boolean DEFAULT false);
INSERT INTO team VALUES (1, 'security_ann'), (2, 'security_bob'), (3, 'security_bob');
> (3)
INSERT INTO note VALUES (1, 1, 'ann 1', false), (2, 1, 'ann 2', true), (3, 2, 'bob 3', false), (4, 3, 'bob 4', true);
> (4)
ALTER TABLE note ENABLE ROW LEVEL SECURITY;

-- With no policy, there are no rows.
SET ROLE security_ann;
SELECT count(*), row_security_active('note') FROM note;
> count | row_security_active
> 0 | t
INSERT INTO note VALUES (5, 1, 'new');
> ERROR 42501: new row violates row-level security policy for table "note"
CREATE POLICY mine ON note USING (true);
> ERROR 42501: must be owner of table note
SET ROLE security_owner;
CREATE POLICY own ON note USING (team IN (SELECT id FROM team WHERE member = current_user));
CREATE POLICY published ON note FOR SELECT TO security_staff USING (NOT draft);
CREATE POLICY short ON note AS RESTRICTIVE FOR INSERT WITH CHECK (length(body) < 10);
CREATE POLICY own ON note USING (true);
> ERROR 42710: policy "own" for table "note" already exists
CREATE POLICY odd ON note AS sometimes USING (true);
> ERROR 42601: unrecognized row security option "sometimes"
> HINT: Only PERMISSIVE or RESTRICTIVE policies are supported currently.
> POSITION: 30
CREATE POLICY odd ON note FOR INSERT USING (true);
> ERROR 42601: only WITH CHECK expression allowed for INSERT
CREATE POLICY odd ON note FOR DELETE WITH CHECK (true);
> ERROR 42601: WITH CHECK cannot be applied to SELECT or DELETE
CREATE POLICY odd ON note USING (id);
> ERROR 42804: argument of POLICY must be type boolean, not type integer
CREATE POLICY odd ON note USING (count(*) > 0);
> ERROR 42803: aggregate functions are not allowed in policy expressions
CREATE POLICY odd ON note USING (generate_series(1, 2) > 0);
> ERROR 0A000: set-returning functions are not allowed in policy expressions
CREATE POLICY odd ON note_pkey USING (true);
> ERROR 42809: "note_pkey" is not a table
CREATE POLICY odd ON note TO security_bob, PUBLIC USING (false);
> WARNING 22023: ignoring specified roles other than PUBLIC
> HINT: All roles are members of the PUBLIC role.
ALTER POLICY odd ON note RENAME TO own;
> ERROR 42710: policy "own" for table "note" already exists
ALTER POLICY odd ON note RENAME TO unused;
ALTER POLICY odd ON note USING (true);
> ERROR 42704: policy "odd" for table "note" does not exist
ALTER POLICY published ON note WITH CHECK (true);
> ERROR 42601: only USING expression allowed for SELECT, DELETE
ALTER POLICY unused ON note TO security_bob, security_ann WITH CHECK (note.id < (SELECT min(id) - 1 FROM team note));
COMMENT ON POLICY unused ON note IS 'for later';
SELECT policyname, permissive, roles, cmd, qual, with_check FROM pg_policies ORDER BY 1;
> policyname | permissive | roles | cmd | qual | with_check
> own | PERMISSIVE | {public} | ALL | (team IN ( SELECT team.id
>    FROM team
>   WHERE (team.member = CURRENT_USER))) | NULL
> published | PERMISSIVE | {security_staff} | SELECT | (NOT draft) | NULL
> short | RESTRICTIVE | {public} | INSERT | NULL | (length(body) < 10)
> unused | PERMISSIVE | {security_ann,security_bob} | ALL | false | (id < ( SELECT (min(note_1.id) - 1)
>    FROM team note_1))
SELECT polname, polcmd, polpermissive, polroles::regrole[], pg_get_expr(polqual, polrelid, true), obj_description(oid, 'pg_policy') FROM pg_policy ORDER BY 1;
> polname | polcmd | polpermissive | polroles | pg_get_expr | obj_description
> own | * | t | {-} | (team IN ( SELECT team.id
>    FROM team
>   WHERE team.member = CURRENT_USER)) | NULL
> published | r | t | {security_staff} | NOT draft | NULL
> short | a | f | {-} | NULL | NULL
> unused | * | t | {security_bob,security_ann} | false | for later
SELECT polname, refobjid::regclass, refobjsubid, deptype FROM pg_depend JOIN pg_policy p ON p.oid = objid WHERE polname <> 'unused' ORDER BY 1, 2, 3;
> polname | refobjid | refobjsubid | deptype
> own | team | 1 | n
> own | team | 2 | n
> own | note | 0 | a
> own | note | 2 | n
> published | note | 0 | a
> published | note | 4 | n
> short | note | 0 | a
> short | note | 3 | n
DROP POLICY unused ON note;
DROP POLICY unused ON note;
> ERROR 42704: policy "unused" for table "note" does not exist
DROP POLICY IF EXISTS unused ON note;
> NOTICE 00000: policy "unused" for relation "note" does not exist, skipping
DROP POLICY IF EXISTS unused ON nowhere;
> NOTICE 00000: relation "nowhere" does not exist, skipping

-- A function sees no hidden row, wherever it stands.
SET ROLE security_ann;
SELECT id FROM note WHERE peek(body) ORDER BY id;
> NOTICE 00000: saw ann 1
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw ann 2
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw bob 3
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> id
> 1
> 2
> 3
SET ROLE security_bob;
SELECT id FROM note WHERE peek(body) AND id < 4;
> NOTICE 00000: saw bob 3
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> id
> 3
SELECT id FROM note WHERE 1 / (id - 1) >= 0 ORDER BY id;
> id
> 3
> 4
SELECT t.id, n.id FROM team t LEFT JOIN note n ON n.team = t.id AND peek(n.body) ORDER BY 1;
> NOTICE 00000: saw bob 3
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw bob 4
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> id | id
> 1 | NULL
> 2 | 3
> 3 | 4
SELECT t.id, n.id FROM team t FULL JOIN note n ON n.team = t.id ORDER BY 1;
> id | id
> 1 | NULL
> 2 | 3
> 3 | 4
SELECT id FROM team t WHERE NOT EXISTS (SELECT FROM note WHERE team = t.id AND peek(body));
> NOTICE 00000: saw bob 3
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw bob 4
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> id
> 1
SELECT id FROM (SELECT id, body FROM note UNION ALL SELECT 0, 'none') s WHERE peek(body);
> NOTICE 00000: saw bob 3
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw bob 4
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw none
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> id
> 3
> 4
> 0
SELECT a.id FROM note a JOIN note b USING (id) WHERE peek(b.body) ORDER BY 1;
> NOTICE 00000: saw bob 3
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw bob 4
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> id
> 3
> 4
SELECT min(id), max(id) FROM note WHERE peek(body);
> NOTICE 00000: saw bob 3
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw bob 4
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> min | max
> 3 | 4
SELECT id FROM note WHERE ctid = '(0,1)' AND peek(body);
> id
SELECT t.id, (SELECT body FROM note WHERE id = t.id) FROM team t ORDER BY 1;
> id | body
> 1 | NULL
> 2 | NULL
> 3 | bob 3
SELECT t.id, n.body FROM team t, LATERAL (SELECT body FROM note WHERE id = t.id AND peek(body)) n;
> NOTICE 00000: saw bob 3
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw bob 4
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> id | body
> 3 | bob 3
WITH RECURSIVE r(id) AS (SELECT min(id) FROM note UNION SELECT n.id FROM r JOIN note n ON abs(n.id - r.id) = 1) SELECT * FROM r ORDER BY 1;
> id
> 3
> 4
SELECT id FROM note TABLESAMPLE bernoulli (100) WHERE peek(body);
> NOTICE 00000: saw bob 3
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw bob 4
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> id
> 3
> 4
COPY note TO STDOUT;
> 3	2	bob 3	f
> 4	3	bob 4	t
SELECT attname FROM pg_stats WHERE tablename = 'note';
> attname

-- Changes.
UPDATE note SET body = body || '!' WHERE peek(body) RETURNING id;
> NOTICE 00000: saw bob 3
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw bob 4
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> id
> 3
> 4
UPDATE note SET team = 1;
> ERROR 42501: new row violates row-level security policy for table "note"
INSERT INTO note VALUES (1, 1, '');
> ERROR 42501: new row violates row-level security policy for table "note"
INSERT INTO note VALUES (1, 2, 'again');
> ERROR 23505: duplicate key value violates unique constraint "note_pkey"
> NAMES: public, note, note_pkey
INSERT INTO note VALUES (5, 2, '');
> ERROR 23514: new row for relation "note" violates check constraint "note_body_check"
> NAMES: public, note, note_body_check
INSERT INTO note VALUES (5, 2, 'far too long');
> ERROR 42501: new row violates row-level security policy "short" for table "note"
INSERT INTO note VALUES (1, 2, 'again') ON CONFLICT DO NOTHING;
INSERT INTO note VALUES (1, 2, 'again') ON CONFLICT (id) DO UPDATE SET body = 'taken';
> ERROR 42501: new row violates row-level security policy (USING expression) for table "note"
INSERT INTO note VALUES (3, 2, 'again') ON CONFLICT (id) DO UPDATE SET team = 1;
> ERROR 42501: new row violates row-level security policy for table "note"
INSERT INTO note VALUES (3, 2, 'again') ON CONFLICT (id) DO UPDATE SET body = excluded.body RETURNING old.body, new.body;
> body | body
> bob 3! | again
INSERT INTO note VALUES (1, 2, 'again') ON CONFLICT (id) DO UPDATE SET body = 'taken' WHERE note.id = 0;
DELETE FROM note WHERE id = 1;
SET ROLE security_ann;
SELECT id FROM note ORDER BY id FOR UPDATE;
> id
> 1
> 2
MERGE INTO note USING (VALUES (3)) s(id) ON note.id = s.id WHEN MATCHED THEN UPDATE SET body = 'taken';
> ERROR 42501: target row violates row-level security policy (USING expression) for table "note"
MERGE INTO note USING (VALUES (3)) s(id) ON note.id = s.id WHEN MATCHED THEN DELETE;
> ERROR 42501: target row violates row-level security policy (USING expression) for table "note"
MERGE INTO note USING (VALUES (4)) s(id) ON note.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (6, 2, 'other');
> ERROR 42501: new row violates row-level security policy for table "note"
MERGE INTO note USING (VALUES (1), (4)) s(id) ON note.id = s.id WHEN MATCHED THEN UPDATE SET body = 'merged' WHEN NOT MATCHED THEN INSERT VALUES (6, 1, 'six') RETURNING merge_action(), note.id;
> merge_action | id
> UPDATE | 1
> INSERT | 6
WITH gone AS (DELETE FROM note WHERE id > 2 RETURNING id) SELECT * FROM gone;
> id
> 6

-- The check comes after the triggers, and sees generated columns.
SET ROLE security_owner;
CREATE TABLE part (k int, twice int GENERATED ALWAYS AS (k * 2) STORED, thrice int GENERATED ALWAYS AS (k * 3), v text) PARTITION BY RANGE (k);
CREATE TABLE low PARTITION OF part FOR VALUES FROM (0) TO (10);
CREATE TABLE high (v text, thrice int GENERATED ALWAYS AS (k * 3), twice int GENERATED ALWAYS AS (k * 2) STORED, k int);
ALTER TABLE part ATTACH PARTITION high FOR VALUES FROM (10) TO (100);
CREATE FUNCTION lower_v() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.v := lower(NEW.v); RETURN NEW; END $$;
CREATE TRIGGER lower_v BEFORE INSERT ON high FOR EACH ROW EXECUTE FUNCTION lower_v();
ALTER TABLE part ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY p ON part USING (twice < 60 AND thrice <> 3) WITH CHECK (twice < 60 AND thrice <> 3 AND v = lower(v));
INSERT INTO part (k, v) VALUES (2, 'a'), (20, 'B') RETURNING *;
> k | twice | thrice | v
> 2 | 4 | 6 | a
> 20 | 40 | 60 | b
INSERT INTO part (k, v) VALUES (2, 'C');
> ERROR 42501: new row violates row-level security policy for table "part"
INSERT INTO part (k, v) VALUES (1, 'c');
> ERROR 42501: new row violates row-level security policy for table "part"
INSERT INTO part (k, v) VALUES (30, 'c');
> ERROR 42501: new row violates row-level security policy for table "part"
INSERT INTO high (k, v) VALUES (30, 'c');
> (1)
UPDATE part SET k = 40 WHERE k = 2;
> ERROR 42501: new row violates row-level security policy for table "part"
UPDATE part SET k = 12, v = 'MOVED' WHERE k = 2 RETURNING *;
> k | twice | thrice | v
> 12 | 24 | 36 | moved
SELECT k FROM part WHERE peek(v) ORDER BY k;
> NOTICE 00000: saw b
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw moved
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> k
> 12
> 20
SELECT relrowsecurity, relforcerowsecurity, row_security_active(oid) FROM pg_class WHERE relname = 'part';
> relrowsecurity | relforcerowsecurity | row_security_active
> t | t | t
SET row_security = off;
SELECT count(*) FROM part;
> ERROR 42501: query would be affected by row-level security policy for table "part"
> HINT: To disable the policy for the table's owner, use ALTER TABLE NO FORCE ROW LEVEL SECURITY.
SELECT count(*) FROM note;
> count
> 4
RESET row_security;

-- A view reads as its owner, unless it is the invoker's.
CREATE VIEW as_owner AS SELECT id, body FROM note;
CREATE VIEW as_invoker WITH (security_invoker) AS SELECT id, team, body FROM note;
CREATE FUNCTION all_notes() RETURNS SETOF note STABLE LANGUAGE sql AS 'SELECT * FROM note';
CREATE FUNCTION count_notes() RETURNS bigint SECURITY DEFINER LANGUAGE sql AS 'SELECT count(*) FROM note';
SET ROLE security_bob;
SELECT (SELECT count(*) FROM as_owner), (SELECT count(*) FROM as_invoker), (SELECT count(*) FROM all_notes()), count_notes();
> count | count | count | count_notes
> 4 | 2 | 2 | 4
UPDATE as_invoker SET body = 'seen' WHERE peek(body);
> NOTICE 00000: saw bob 4!
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> NOTICE 00000: saw again
> CONTEXT: PL/pgSQL function peek(text) line 1 at RAISE
> (2)
INSERT INTO as_invoker VALUES (7, 1, 'no');
> ERROR 42501: new row violates row-level security policy for table "note"

-- A plan follows the role and the setting.
PREPARE visible AS SELECT string_agg(id::text, ' ' ORDER BY id) FROM note;
EXECUTE visible;
> string_agg
> 3 4
SET ROLE security_ann;
EXECUTE visible;
> string_agg
> 1 2 3
SET row_security = off;
EXECUTE visible;
> ERROR 42501: query would be affected by row-level security policy for table "note"
SET ROLE security_auditor;
EXECUTE visible;
> string_agg
> 1 2 3 4
RESET row_security;
SET ROLE security_ann;
EXECUTE visible;
> string_agg
> 1 2 3
RESET ROLE;
REVOKE security_staff FROM security_ann;
SET ROLE security_ann;
EXECUTE visible;
> string_agg
> 1 2

-- Foreign keys see every row, and their errors show none.
SET ROLE security_owner;
ALTER TABLE note FORCE ROW LEVEL SECURITY;
INSERT INTO team VALUES (9, 'security_owner');
> (1)
CREATE TABLE reply (note int REFERENCES note);
INSERT INTO reply VALUES (1);
> (1)
DELETE FROM team WHERE id = 1;
> ERROR 23503: update or delete on table "note" violates foreign key constraint "reply_note_fkey" on table "reply"
> DETAIL: Key is still referenced from table "reply".
> NAMES: public, reply, reply_note_fkey
DELETE FROM team WHERE id = 3;
> (1)
ALTER TABLE note NO FORCE ROW LEVEL SECURITY;
SELECT id FROM note ORDER BY id;
> id
> 1
> 2
> 3

-- Only leakproof conditions may search an index.
CREATE TABLE item (tenant int, id int, price numeric, PRIMARY KEY (tenant, id));
CREATE INDEX ON item (price);
INSERT INTO item SELECT n % 20, n, n FROM generate_series(1, 5000) n;
> (5000)
ANALYZE item;
ALTER TABLE item ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON item USING (tenant = current_setting('app.tenant')::int);
SET ROLE security_ann;
SET app.tenant = 3;
EXPLAIN (COSTS OFF) SELECT * FROM item WHERE id = 23;
> QUERY PLAN
> Index Scan using item_pkey on item
>   Index Cond: ((tenant = (current_setting('app.tenant'::text))::integer) AND (id = 23))
EXPLAIN (COSTS OFF) SELECT * FROM item ORDER BY id LIMIT 3 FOR UPDATE;
> QUERY PLAN
> Limit
>   ->  LockRows
>         ->  Index Scan using item_pkey on item
>               Index Cond: (tenant = (current_setting('app.tenant'::text))::integer)
EXPLAIN (COSTS OFF) SELECT * FROM item WHERE price = 23;
> QUERY PLAN
> Bitmap Heap Scan on item
>   Recheck Cond: (tenant = (current_setting('app.tenant'::text))::integer)
>   Filter: (price = '23'::numeric)
>   ->  Bitmap Index Scan on item_pkey
>         Index Cond: (tenant = (current_setting('app.tenant'::text))::integer)
EXPLAIN (COSTS OFF) UPDATE item SET price = 0 WHERE tenant = 4 AND id = 24;
> QUERY PLAN
> Update on item
>   ->  Result
>         One-Time Filter: ((current_setting('app.tenant'::text))::integer = 4)
>         ->  Index Scan using item_pkey on item
>               Index Cond: ((tenant = 4) AND (id = 24))
EXPLAIN (COSTS OFF) SELECT * FROM note WHERE peek(body) AND id > 1;
> QUERY PLAN
> Bitmap Heap Scan on note
>   Recheck Cond: (id > 1)
>   Filter: ((ANY (team = (hashed SubPlan 1).col1)) AND peek(body))
>   ->  Bitmap Index Scan on note_pkey
>         Index Cond: (id > 1)
>   SubPlan 1
>     ->  Seq Scan on team
>           Filter: (member = CURRENT_USER)
SELECT * FROM item WHERE tenant = 4;
> tenant | id | price
SELECT count(*) FROM item a JOIN item b ON a.tenant = b.tenant + 1;
> count
> 0

-- What a policy depends on.
SET ROLE security_owner;
CREATE POLICY circle ON team USING (EXISTS (SELECT FROM note WHERE note.team = team.id));
ALTER TABLE team ENABLE ROW LEVEL SECURITY;
SET ROLE security_bob;
SELECT * FROM note;
> ERROR 42P17: infinite recursion detected in policy for relation "note"
RESET ROLE;
ALTER TABLE note ALTER draft TYPE text;
> ERROR 0A000: cannot alter type of a column used in a policy definition
> DETAIL: policy published on table note depends on column "draft"
ALTER TABLE team DROP COLUMN member;
> ERROR 2BP01: cannot drop column member of table team because other objects depend on it
> DETAIL: policy own on table note depends on column member of table team
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER TABLE team DROP COLUMN member CASCADE;
> NOTICE 00000: drop cascades to policy own on table note
DROP ROLE security_staff;
> ERROR 2BP01: role "security_staff" cannot be dropped because some objects depend on it
> DETAIL: target of policy published on table note
DROP OWNED BY security_staff;
SELECT polname FROM pg_policy ORDER BY 1;
> polname
> circle
> p
> short
> tenant
SET client_min_messages = warning;
DROP OWNED BY security_owner CASCADE;
DROP ROLE security_owner, security_ann, security_bob, security_auditor, security_staff;
