DO $$ BEGIN CREATE ROLE security_tenant; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
CREATE TABLE member (team int, name name, PRIMARY KEY (team, name));
CREATE TABLE quota (team int PRIMARY KEY, notes int);
CREATE TABLE banned (name name PRIMARY KEY);
CREATE VIEW outcasts AS SELECT name FROM banned;
CREATE TABLE note (id int PRIMARY KEY, team int, body text);
CREATE TABLE reply (note int REFERENCES note);
CREATE POLICY reading ON note FOR SELECT USING (team IN (SELECT team FROM member WHERE name = current_user));
CREATE POLICY adding ON note FOR INSERT WITH CHECK (EXISTS (SELECT FROM quota WHERE quota.team = note.team FOR SHARE));
CREATE POLICY changing ON note FOR UPDATE USING (current_user NOT IN (SELECT name FROM outcasts));
ALTER TABLE note ENABLE ROW LEVEL SECURITY;
INSERT INTO quota VALUES (1, 10);
INSERT INTO note VALUES (1, 1, 'first');
CREATE TYPE mood AS ENUM ('ok');
GRANT ALL ON ALL TABLES IN SCHEMA public TO PUBLIC;
-- statements
CREATE POLICY p ON quota USING (true)
CREATE POLICY p ON quota USING (team IN (SELECT team FROM member)) WITH CHECK (EXISTS (SELECT FROM outcasts))
ALTER POLICY reading ON note TO security_tenant
ALTER POLICY reading ON note USING (team IN (SELECT team FROM quota))
ALTER POLICY reading ON note RENAME TO seeing
COMMENT ON POLICY reading ON note IS 'members'
DROP POLICY reading ON note
DROP POLICY IF EXISTS absent ON note
DROP TABLE member CASCADE
ALTER TABLE quota ENABLE ROW LEVEL SECURITY
ALTER TABLE note FORCE ROW LEVEL SECURITY
SELECT * FROM note
SET LOCAL ROLE security_tenant; SELECT * FROM note
SET LOCAL ROLE security_tenant; SELECT * FROM note FOR UPDATE
SET LOCAL ROLE security_tenant; INSERT INTO note VALUES (2, 1, 'second')
SET LOCAL ROLE security_tenant; UPDATE note SET body = 'all'
SET LOCAL ROLE security_tenant; UPDATE note SET body = 'one' WHERE id = 1
SET LOCAL ROLE security_tenant; DELETE FROM note WHERE id = 1
SET LOCAL ROLE security_tenant; MERGE INTO note USING (VALUES (1)) s(id) ON note.id = s.id WHEN MATCHED THEN DELETE
SET LOCAL ROLE security_tenant; INSERT INTO reply VALUES (1)
SET LOCAL ROLE security_tenant; COPY note TO STDOUT
SELECT pg_get_expr(polqual, polrelid) FROM pg_policy
GRANT SELECT (body) ON note TO security_tenant
REVOKE USAGE ON TYPE note FROM PUBLIC
CREATE SCHEMA extra CREATE TABLE t (note int REFERENCES note) CREATE VIEW v AS SELECT * FROM quota
SELECT * FROM note TABLESAMPLE system (50)
