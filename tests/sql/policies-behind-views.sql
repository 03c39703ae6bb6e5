-- Policies and privileges on columns, for statements that reach a table through a view or a rule.
CREATE ROLE security_keeper;
CREATE ROLE security_guest;
GRANT CREATE ON SCHEMA public TO PUBLIC;
CREATE TABLE note (id int PRIMARY KEY, owner name DEFAULT current_user, body text, secret text);
INSERT INTO note VALUES (1, 'security_guest', 'mine', 'a'), (2, 'security_keeper', 'theirs', 'b'), (3, 'nobody', 'lost', 'c');
> (3)
ALTER TABLE note ENABLE ROW LEVEL SECURITY;
CREATE POLICY guest ON note TO security_guest USING (owner = 'security_guest');
CREATE POLICY keeper ON note TO security_keeper USING (owner LIKE 'security%');
GRANT ALL ON note TO security_keeper;
GRANT SELECT (id, body), INSERT (id, body), UPDATE (body) ON note TO security_guest;
SET ROLE security_keeper;
CREATE VIEW kept AS SELECT id, body, secret FROM note WHERE id < 10;
CREATE VIEW own WITH (security_invoker) AS SELECT id, body FROM note WHERE id < 10;
GRANT SELECT (id, body), INSERT (id, body), UPDATE (body) ON kept TO security_guest;
GRANT ALL ON own TO security_guest;

SET ROLE security_guest;
INSERT INTO kept (id, body) VALUES (2, 'taken') ON CONFLICT (id) DO UPDATE SET body = excluded.body RETURNING id, body;
> id | body
> 2 | taken
INSERT INTO kept (id, body) VALUES (2, 'taken') ON CONFLICT (id) DO UPDATE SET body = kept.secret;
> ERROR 42501: permission denied for view kept
INSERT INTO kept (id, body) VALUES (3, 'taken') ON CONFLICT (id) DO UPDATE SET body = excluded.body;
> ERROR 42501: new row violates row-level security policy (USING expression) for table "note"
INSERT INTO own VALUES (2, 'again') ON CONFLICT (id) DO UPDATE SET body = excluded.body;
> ERROR 42501: new row violates row-level security policy (USING expression) for table "note"
INSERT INTO own VALUES (1, 'again') ON CONFLICT (id) DO UPDATE SET body = excluded.body RETURNING *;
> id | body
> 1 | again
MERGE INTO own USING (VALUES (1), (2)) s(id) ON own.id = s.id WHEN MATCHED THEN UPDATE SET body = 'merged'
WHEN NOT MATCHED THEN INSERT VALUES (s.id + 4, 'added') RETURNING merge_action(), own.*;
> merge_action | id | body
> UPDATE | 1 | merged
> INSERT | 6 | added
MERGE INTO own USING (VALUES (1)) s(id) ON own.id = s.id WHEN MATCHED THEN DELETE;
> ERROR 42501: permission denied for table note
MERGE INTO kept USING (VALUES (1)) s(id) ON kept.id = s.id WHEN NOT MATCHED BY SOURCE THEN UPDATE SET body = 'rest' RETURNING kept.id;
> id
> 2
> 6
MERGE INTO kept USING (VALUES (1)) s(id) ON kept.id = s.id WHEN MATCHED THEN UPDATE SET secret = 'known';
> ERROR 42501: permission denied for view kept

-- A rule's action runs with the privileges and policies of the owner of its table.
SET ROLE security_keeper;
CREATE TABLE request (id int, body text, urgent boolean);
CREATE RULE filed AS ON INSERT TO request DO ALSO UPDATE note SET secret = new.body WHERE id = new.id;
CREATE RULE removed AS ON DELETE TO request DO INSTEAD INSERT INTO note (id, owner) VALUES (old.id + 20, 'nobody');
GRANT INSERT (id, body), SELECT (id), DELETE ON request TO security_guest;
SET ROLE security_guest;
INSERT INTO request (id, body) VALUES (2, 'filed'), (3, 'filed');
> (2)
INSERT INTO request VALUES (2, 'urgent', true);
> ERROR 42501: permission denied for table request
DELETE FROM request WHERE urgent;
> ERROR 42501: permission denied for table request
DELETE FROM request WHERE id = 2;
> ERROR 42501: new row violates row-level security policy for table "note"

-- It sees only those rows of its own table that the statement's user sees.
RESET ROLE;
CREATE TABLE log (id int, secret text);
CREATE RULE logged AS ON UPDATE TO note DO ALSO INSERT INTO log VALUES (old.id, old.secret);
SET ROLE security_guest;
UPDATE note SET body = 'logged' WHERE id < 5;
> (1)
UPDATE own SET body = 'logged' WHERE id > 5;
> (1)
RESET ROLE;
SELECT * FROM log ORDER BY id;
> id | secret
> 1 | a
> 6 | NULL
SELECT * FROM note ORDER BY id;
> id | owner | body | secret
> 1 | security_guest | logged | a
> 2 | security_keeper | rest | filed
> 3 | nobody | lost | c
> 6 | security_guest | logged | NULL
SET client_min_messages = warning;
DROP OWNED BY security_keeper, security_guest CASCADE;
DROP ROLE security_keeper, security_guest;
