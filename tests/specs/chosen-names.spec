# A name that the server chooses avoids those that other transactions have yet to commit, so nobody waits.

setup { CREATE TABLE t (v int); }
teardown { DROP TABLE t; }

session a
step a_index { BEGIN; CREATE INDEX ON t (v); }
step a_end { COMMIT; }

session b
step b_index { CREATE INDEX ON t (v); }
step b_names { SELECT indexrelid::regclass::text FROM pg_index WHERE indrelid = 't'::regclass ORDER BY 1; }

permutation a_index b_index a_end b_names
