# A referencing row and the deletion of its key wait for each other, when each is checked.

setup
{
  CREATE TABLE parent (id int PRIMARY KEY, note text);
  CREATE TABLE child (
    plain int REFERENCES parent,
    follows int REFERENCES parent ON DELETE CASCADE,
    late int REFERENCES parent INITIALLY DEFERRED,
    seat int UNIQUE INITIALLY DEFERRED);
  INSERT INTO parent VALUES (1);
}
teardown { DROP TABLE child, parent; }

session a
setup { BEGIN; }
step refer { INSERT INTO child (plain) VALUES (1); }
step follow { INSERT INTO child (follows) VALUES (1); }
step refer_late { INSERT INTO child (late) VALUES (1); }
step a_seat { INSERT INTO child (seat) VALUES (1); }
step a_repeatable { SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step note { UPDATE parent SET note = 'x'; }
step delete { DELETE FROM parent; }
step b_seat { INSERT INTO child (seat) VALUES (1); }
step b_repeatable { SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step count { SELECT count(*) FROM child; }
step b_commit { COMMIT; }
step b_rollback { ROLLBACK; }

permutation refer note delete a_commit b_commit
permutation follow delete a_commit count b_commit
permutation delete refer b_commit a_commit
permutation delete refer b_rollback a_commit
permutation refer_late delete a_commit b_commit
permutation a_repeatable delete b_commit refer a_commit
permutation b_repeatable refer a_commit delete b_commit
permutation b_repeatable follow a_commit delete b_commit
# Only the second to insert has a check queued.
permutation a_seat b_seat b_commit a_commit
