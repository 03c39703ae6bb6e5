# A command has a snapshot while it waits for a lock, so a concurrent index build waits for it. LOCK has none.
setup { CREATE TABLE item (id int PRIMARY KEY); }
teardown { DROP TABLE item; }

session writer
step write { BEGIN; INSERT INTO item VALUES (1); }
step commit { COMMIT; }

session builder
setup { SET deadlock_timeout = '300ms'; }
step build { CREATE INDEX CONCURRENTLY ON item (id); }

session admin
# PostgreSQL also takes a snapshot to look up a name that the session has not cached.
setup { SET deadlock_timeout = '100s'; BEGIN; LOCK item; COMMIT; }
step alter { ALTER TABLE item ADD note text; }
step analyze { ANALYZE item; }
step vacuum { VACUUM item; }
step lock { BEGIN; LOCK item IN SHARE MODE; COMMIT; }
step state { SELECT indisvalid FROM pg_index WHERE indexrelid = 'item_id_idx'::regclass; }

permutation write build alter(build) commit state
permutation write build analyze(build) commit state
permutation write build vacuum(build) commit state
permutation write build lock(build) commit state
