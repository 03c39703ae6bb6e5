# A statement that waited for a table looks its name up again, and reads what the holder committed.

setup { CREATE TABLE live (v text); INSERT INTO live VALUES ('old'); }
teardown { DROP TABLE IF EXISTS live, retired; }

session deploy
setup { BEGIN; }
step swap { ALTER TABLE live RENAME TO retired; CREATE TABLE live (v text, n int); INSERT INTO live VALUES ('new', 1); }
step drop { DROP TABLE live; }
step write { LOCK live; INSERT INTO live VALUES ('more'); }
step empty { TRUNCATE live; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session reader
step begin { BEGIN; }
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step read { SELECT * FROM live; }
step lock { LOCK live IN SHARE MODE; }
step held { SELECT relation::regclass, mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation::regclass::text IN ('live', 'retired'); }
teardown { ROLLBACK; }

permutation swap begin read commit held
permutation swap begin lock commit held
permutation swap read rollback
permutation drop read commit
permutation write read commit
permutation write snapshot read commit
permutation write snapshot lock commit read
permutation empty snapshot read commit
