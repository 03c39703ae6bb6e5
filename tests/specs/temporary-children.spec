# A parent's scan passes over the temporary children of other sessions, but TRUNCATE and LOCK still meet on the parent.

setup { CREATE TABLE event (id int); INSERT INTO event VALUES (1), (2); }
teardown { DROP TABLE event; }

session a
setup { CREATE TEMP TABLE event_a () INHERITS (event); INSERT INTO event_a VALUES (10), (11); }
step a_begin { BEGIN; }
step a_empty_all { TRUNCATE event; }
step a_empty_own { TRUNCATE event_a; }
step a_change { UPDATE event SET id = id + 100 WHERE id IN (1, 10, 20); }
step a_read { SELECT id FROM event ORDER BY id; }
step a_commit { COMMIT; }
teardown { DROP TABLE event_a; }

session b
setup { CREATE TEMP TABLE event_b () INHERITS (event); INSERT INTO event_b VALUES (20), (21); }
step b_read { SELECT id FROM event ORDER BY id; }
step b_read_own { SELECT id FROM event_b ORDER BY id; }
step b_delete { DELETE FROM event WHERE id IN (2, 11, 21); }
step b_analyze { ANALYZE event; }
teardown { DROP TABLE event_b; }

permutation a_change b_delete a_read b_read
permutation a_begin a_empty_own b_delete a_commit b_read a_read
permutation a_begin a_empty_own b_analyze a_commit a_read
permutation a_begin a_empty_all b_read_own b_read a_commit a_read
