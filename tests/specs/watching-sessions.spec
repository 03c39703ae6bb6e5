# What one session sees of another that waits, and how it ends that wait.

setup { CREATE SEQUENCE s CACHE 10; }
teardown { DROP SEQUENCE s; }

session holder
step alter { BEGIN; ALTER SEQUENCE s RESTART 100; }
step h_next { SELECT nextval('s'); }
step commit { COMMIT; }

session waiter
setup { SET application_name = 'the waiter'; }
step w_next { SELECT nextval('s'); }

session watcher
step begin { BEGIN; }
step look {
  SELECT state, wait_event_type, wait_event, cardinality(pg_blocking_pids(pid)) AS blockers
  FROM pg_stat_activity WHERE application_name = 'the waiter' AND datname = current_database();
}
step forget { SELECT pg_stat_clear_snapshot(); }
step cancel {
  SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'the waiter' AND datname = current_database();
}
step end { COMMIT; }

# Each session takes its own batch of values.
permutation h_next w_next h_next w_next

# nextval reads the definition after its wait, and drops what it had cached.
permutation w_next alter w_next commit

# The state is that of the transaction's first look, and the wait event is live.
permutation alter begin look w_next look forget look commit end

permutation alter w_next(cancel) cancel commit
