# CREATE INDEX CONCURRENTLY waits twice for writers and once for older snapshots, and blocks none of them.
setup
{
  CREATE TABLE item (id int PRIMARY KEY, code int);
  CREATE TABLE other (id int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE item, other; }

session builder
step build { CREATE UNIQUE INDEX CONCURRENTLY item_code ON item (code); }

session early
setup { PREPARE recode (int) AS UPDATE item SET code = $1 WHERE id = 1; }
step e_write { BEGIN; EXECUTE recode (11); }
step e_duplicate { EXECUTE recode (20); }
step e_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM other; }
step e_read { BEGIN; SELECT * FROM item WHERE id = 2; }
step e_commit { COMMIT; }
teardown { DEALLOCATE recode; }

session late
setup { SET deadlock_timeout = '10ms'; }
step l_write { BEGIN; UPDATE item SET code = 21 WHERE id = 2; INSERT INTO item VALUES (3, 30); }
step l_duplicate { INSERT INTO item VALUES (4, 11); }
step l_commit { COMMIT; }

session watcher
step state { SELECT indisready, indisvalid FROM pg_index WHERE indexrelid = 'item_code'::regclass; }
step locks
{
  SELECT locktype, relation::regclass, mode, granted FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE query LIKE 'CREATE UNIQUE INDEX%' AND datname = current_database() ORDER BY 1, 3;
}
step lookup { BEGIN; SET LOCAL enable_seqscan = off; SELECT * FROM item WHERE code > 0 ORDER BY code; COMMIT; }

# What the late writer does while the index is only live is added by the second pass.
permutation e_write build state locks l_write e_commit state l_commit state lookup
# A duplicate that comes before the first pass, between the passes, and after the index is ready.
permutation e_write build e_duplicate e_commit state
permutation e_write build l_write l_duplicate e_commit l_commit state
permutation e_snapshot build state locks e_duplicate e_commit state
# A reader with no snapshot is not waited for.
permutation e_read build e_commit state
