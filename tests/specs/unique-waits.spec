# An insert waits for whoever is making or removing the same key.

setup { CREATE TABLE seat (n int PRIMARY KEY, who text); INSERT INTO seat VALUES (1, 'first'); }
teardown { DROP TABLE seat; }

session a
setup { BEGIN; SET deadlock_timeout = '10s'; }
step a_take { INSERT INTO seat VALUES (2, 'a'); }
step a_try { SAVEPOINT s; INSERT INTO seat VALUES (2, 'a'); }
step a_undo { ROLLBACK TO s; }
step a_free { DELETE FROM seat WHERE n = 1; }
step a_cross { INSERT INTO seat VALUES (3, 'a'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { BEGIN; SET deadlock_timeout = '10ms'; }
step b_take { INSERT INTO seat VALUES (2, 'b'); }
step b_other { INSERT INTO seat VALUES (3, 'b'); }
step b_reuse { INSERT INTO seat VALUES (1, 'b'); }
step b_upsert { INSERT INTO seat VALUES (2, 'b') ON CONFLICT (n) DO UPDATE SET who = seat.who || 'b' RETURNING *; }
step b_repeatable { SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; INSERT INTO seat VALUES (2, 'b') ON CONFLICT DO NOTHING; }
step b_commit { COMMIT; }

permutation a_take b_take a_commit b_commit
permutation a_take b_take a_rollback b_commit
permutation a_try b_take a_undo b_commit a_commit
permutation a_free b_reuse a_commit b_commit
permutation a_free b_reuse a_rollback b_commit
permutation a_take b_upsert a_commit b_commit
permutation a_take b_upsert a_rollback b_commit
permutation a_take b_repeatable a_commit b_commit
permutation a_take b_other a_cross(b_take) b_take(*) a_commit b_commit
