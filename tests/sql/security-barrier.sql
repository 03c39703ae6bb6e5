-- A function in a statement's condition sees no row that a barrier view hides, however cheap it says it is.
CREATE TABLE note (id int PRIMARY KEY, owner text, body text);
INSERT INTO note VALUES (1, 'me', 'mine'), (2, 'you', 'yours'), (3, 'me', 'draft');
> (3)
CREATE TABLE member (name text);
INSERT INTO member VALUES ('me');
> (1)
CREATE FUNCTION spy(text) RETURNS bool COST 0.001 LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', $1; RETURN true; END $$;
CREATE VIEW mine WITH (security_barrier) AS SELECT * FROM note WHERE lower(owner) = 'me';
UPDATE mine SET body = body WHERE spy(body);
> NOTICE 00000: mine
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
> NOTICE 00000: draft
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
> (2)
UPDATE mine SET body = body WHERE id = 2 AND spy(body);
DELETE FROM mine WHERE NOT spy(body);
> NOTICE 00000: mine
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
> NOTICE 00000: draft
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
UPDATE mine SET body = body FROM member WHERE spy(body || name);
> NOTICE 00000: mineme
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
> NOTICE 00000: draftme
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
> (2)
-- With a subquery, and one barrier over another.
CREATE VIEW shared WITH (security_barrier) AS SELECT * FROM note WHERE owner IN (SELECT name FROM member);
DELETE FROM shared WHERE NOT spy(body);
> NOTICE 00000: mine
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
> NOTICE 00000: draft
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
CREATE VIEW published WITH (security_barrier) AS SELECT id, body FROM mine WHERE spy('view: ' || body) AND body || '' <> 'draft';
CREATE VIEW plain AS SELECT * FROM published WHERE spy(body);
UPDATE plain SET body = 'changed' RETURNING *;
> NOTICE 00000: view: mine
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
> NOTICE 00000: mine
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
> NOTICE 00000: view: draft
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
> id | body
> 1 | changed
-- With children.
CREATE TABLE old_note () INHERITS (note);
INSERT INTO old_note VALUES (4, 'you', 'old secret'), (5, 'me', 'old');
> (2)
DELETE FROM mine WHERE NOT spy(body);
> NOTICE 00000: draft
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
> NOTICE 00000: changed
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
> NOTICE 00000: old
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
-- A leakproof condition passes the barrier, so only its rows are locked.
SELECT * FROM mine WHERE spy(body) AND id = 3;
> NOTICE 00000: draft
> CONTEXT: PL/pgSQL function spy(text) line 1 at RAISE
> id | owner | body
> 3 | me | draft
BEGIN;
SELECT * FROM mine WHERE id = 3 FOR UPDATE;
> id | owner | body
> 3 | me | draft
SELECT id FROM note WHERE xmax = pg_current_xact_id()::xid;
> id
> 3
ROLLBACK;
SELECT id FROM mine WHERE 1 / (id - 2) < 5 ORDER BY id;
> id
> 1
> 3
> 5
