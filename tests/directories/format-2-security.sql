-- What made the directory beside this file: policies, grants on columns, types and languages, large objects, and a
-- sample. The server was then killed. `format-2-security.answers.sql` has what PostgreSQL 18 says after the same
-- statements.

CREATE ROLE security_kept;
CREATE TABLE allowed (team int);
CREATE TABLE note (id int, team int, secret text);
INSERT INTO allowed VALUES (1);
INSERT INTO note VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 1, 'c');
ALTER TABLE note ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own ON note TO security_kept USING (team IN (SELECT team FROM allowed));
CREATE POLICY early ON note AS RESTRICTIVE FOR SELECT USING (id < 3);
CREATE POLICY positive ON note AS RESTRICTIVE FOR INSERT WITH CHECK (id > 0);
COMMENT ON POLICY own ON note IS 'by team';
GRANT SELECT ON allowed TO security_kept;
GRANT SELECT (id), INSERT (id, team) ON note TO security_kept;
CREATE DOMAIN amount AS int;
REVOKE USAGE ON TYPE amount, note FROM PUBLIC;
REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC;
CREATE EXTENSION citext;
REVOKE USAGE ON TYPE citext FROM PUBLIC;
REVOKE EXECUTE ON FUNCTION strpos(citext, citext) FROM PUBLIC;
ALTER DEFAULT PRIVILEGES GRANT USAGE ON TYPES TO security_kept;
ALTER DEFAULT PRIVILEGES GRANT SELECT ON LARGE OBJECTS TO security_kept;
SELECT lo_from_bytea(100, 'start');
SELECT lo_put(100, 5000, 'end');
CREATE VIEW sampled AS SELECT id FROM note TABLESAMPLE bernoulli (50) REPEATABLE (1);
BEGIN;
CREATE POLICY pending ON allowed USING (true);
SELECT lo_from_bytea(101, 'pending');
PREPARE TRANSACTION 'security_pending';
