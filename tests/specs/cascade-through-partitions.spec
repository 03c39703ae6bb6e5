# A cascading delete reaches a partition, whose trigger updates a counter that another session holds.

setup
{
  CREATE TABLE owner (id int PRIMARY KEY);
  CREATE TABLE tally (n int);
  CREATE TABLE item (id int, owner int REFERENCES owner ON DELETE CASCADE) PARTITION BY RANGE (id);
  CREATE TABLE item_low PARTITION OF item FOR VALUES FROM (0) TO (10);
  CREATE TABLE item_high PARTITION OF item FOR VALUES FROM (10) TO (20);
  CREATE FUNCTION count_down() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE tally SET n = n - 1; RETURN OLD; END $$;
  CREATE TRIGGER counted AFTER DELETE ON item_high FOR EACH ROW EXECUTE FUNCTION count_down();
  INSERT INTO owner VALUES (1), (2);
  INSERT INTO tally VALUES (2);
  INSERT INTO item VALUES (1, 1), (11, 1), (12, 2);
}

teardown { DROP TABLE item, owner, tally; DROP FUNCTION count_down; }

session a
setup { BEGIN; SET deadlock_timeout = '100s'; }
step a_delete { DELETE FROM owner WHERE id = 1; }
step a_commit { COMMIT; }

session b
setup { BEGIN; SET deadlock_timeout = '10ms'; }
step b_save { SAVEPOINT s; }
step b_tally { UPDATE tally SET n = n + 10; }
step b_undo { ROLLBACK TO s; }
step b_move { UPDATE item SET id = 13 WHERE id = 1; }
step b_insert { INSERT INTO item VALUES (2, 1); }
step b_commit { COMMIT; }

session c
step c_locks
{
  SELECT relname, mode, granted FROM pg_locks JOIN pg_class c ON c.oid = relation
  WHERE relname ~ '^(item|owner|tally)' ORDER BY relname COLLATE "C", mode COLLATE "C", granted;
}
step c_rows { SELECT id, owner, n FROM item, tally ORDER BY id; }

permutation b_save b_tally a_delete c_locks b_undo a_commit b_commit c_rows
permutation b_tally a_delete(b_insert) b_insert(*) b_commit a_commit c_rows
permutation b_move a_delete b_commit a_commit c_rows
permutation a_delete b_move a_commit b_commit c_rows
