# A policy's tables are locked after those under the statement's views. A row that changed during a wait must pass the
# policy again, and a statement that waited for the table heeds the policies that it finds afterwards.

setup {
    CREATE ROLE security_member;
    CREATE TABLE allowed (team int);
    CREATE TABLE other (id int);
    CREATE VIEW over_other AS SELECT * FROM other;
    CREATE TABLE note (id int PRIMARY KEY, team int, body text);
    INSERT INTO allowed VALUES (1);
    INSERT INTO note VALUES (1, 1, 'one'), (2, 2, 'two');
    CREATE POLICY own ON note USING (team IN (SELECT team FROM allowed));
    ALTER TABLE note ENABLE ROW LEVEL SECURITY;
    GRANT ALL ON allowed, over_other, note TO security_member;
}
teardown { DROP TABLE note, allowed, other CASCADE; DROP ROLE security_member; }

session admin
setup { BEGIN; }
step hide { UPDATE note SET team = 2 WHERE id = 1; }
step swap { ALTER POLICY own ON note USING (team = 2); }
step lock_allowed { LOCK allowed; }
step held {
    SELECT relation::regclass::text, mode, granted FROM pg_locks
    WHERE pid <> pg_backend_pid() AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND relation > 16384 ORDER BY 1;
}
step commit { COMMIT; }

session member
setup { SET ROLE security_member; PREPARE notes AS SELECT id FROM note; }
step read { EXECUTE notes; }
step join { SELECT count(*) FROM note, over_other; }
step change { UPDATE note SET body = 'mine' RETURNING id; }
step lock_rows { SELECT id FROM note FOR UPDATE; }
step upsert { INSERT INTO note VALUES (1, 1, 'new') ON CONFLICT (id) DO UPDATE SET body = 'mine'; }
step merge { MERGE INTO note USING (VALUES (1)) s(id) ON note.id = s.id WHEN MATCHED THEN DELETE; }
step merge_or_add {
    MERGE INTO note USING (VALUES (1)) s(id) ON note.id = s.id
    WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (3, 1, 'three') RETURNING merge_action(), note.id;
}
teardown { RESET ROLE; DEALLOCATE notes; }

permutation hide change commit
permutation hide lock_rows commit
permutation hide upsert commit
permutation hide merge commit
permutation hide merge_or_add commit
permutation read swap read commit
permutation lock_allowed join held commit
permutation read lock_allowed read commit
