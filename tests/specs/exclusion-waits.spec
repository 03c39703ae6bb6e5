# Whom the check of an exclusion constraint waits for, and which rows a foreign key with a period locks.

setup
{
  CREATE TABLE slot (
    id int PRIMARY KEY, during int4range, late int4range, note text,
    EXCLUDE USING gist (during WITH &&), EXCLUDE USING gist (late WITH &&) INITIALLY DEFERRED);
  INSERT INTO slot VALUES (0, '[100,110)');
  CREATE TABLE price (item int4range, valid int4range, PRIMARY KEY (item, valid WITHOUT OVERLAPS));
  CREATE TABLE sale (item int4range, valid int4range, FOREIGN KEY (item, PERIOD valid) REFERENCES price);
  INSERT INTO price VALUES ('[1,2)', '[1,5)'), ('[1,2)', '[5,9)');
  INSERT INTO sale VALUES ('[1,2)', '[1,4)');
}
teardown { DROP TABLE slot, sale, price; }

session a
setup { BEGIN; SET deadlock_timeout = '10s'; }
step a_book { INSERT INTO slot VALUES (1, '[1,5)'); }
step a_more { INSERT INTO slot VALUES (3, '[20,25)'); }
step a_late { INSERT INTO slot VALUES (1, NULL, '[1,5)'); }
step a_note { UPDATE slot SET note = 'x' WHERE id = 0; }
step a_delete { DELETE FROM slot WHERE id = 0; }
step a_lock { SELECT id FROM slot FOR UPDATE; }
step a_sell { INSERT INTO sale VALUES ('[1,2)', '[4,6)'); }
step a_shrink { UPDATE sale SET valid = '[2,3)'; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { BEGIN; SET deadlock_timeout = '10ms'; }
step b_book { INSERT INTO slot VALUES (2, '[4,8)'); }
step b_more { INSERT INTO slot VALUES (4, '[24,28)'); }
step b_try { INSERT INTO slot VALUES (2, '[4,8)') ON CONFLICT DO NOTHING RETURNING id; }
step b_late { INSERT INTO slot VALUES (2, NULL, '[4,8)'); }
step b_over { INSERT INTO slot VALUES (2, '[105,115)'); }
step b_repeatable { SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step b_withdraw { DELETE FROM price WHERE valid = '[5,9)'; }
step b_lock { SELECT valid FROM price ORDER BY 1 FOR UPDATE SKIP LOCKED; }
step b_commit { COMMIT; }

permutation a_book b_book a_commit b_commit
permutation a_book b_book a_rollback b_commit
permutation a_book b_more a_more b_book(*) b_commit a_commit
permutation a_book b_try a_commit b_commit
permutation a_book b_try a_rollback b_commit
permutation b_repeatable a_book a_commit b_try b_commit
permutation a_late b_late b_commit a_rollback
permutation a_late b_late a_commit b_commit
permutation a_note b_over a_commit b_commit
permutation a_delete b_over a_commit b_commit
permutation a_lock b_over a_commit b_commit
permutation a_sell b_lock b_withdraw a_commit b_commit
permutation a_shrink b_lock a_commit b_commit
