# DETACH CONCURRENTLY waits for those who use the parent. Who then still sees the partition depends on the snapshot.
setup
{
  CREATE TABLE shelf (id int PRIMARY KEY) PARTITION BY LIST (id);
  CREATE TABLE shelf_1 PARTITION OF shelf FOR VALUES IN (1);
  CREATE TABLE shelf_2 PARTITION OF shelf FOR VALUES IN (2, 3);
  CREATE TABLE book (shelf int REFERENCES shelf);
  INSERT INTO shelf VALUES (1), (2);
}
teardown { DROP TABLE IF EXISTS book, shelf, shelf_2; }

session a
step a_begin { BEGIN; }
step a_stable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step a_read { SELECT * FROM shelf; }
step a_insert { INSERT INTO shelf VALUES (3); }
step a_refer { INSERT INTO book VALUES (2); }
step a_refer_other { INSERT INTO book VALUES (1); }
step a_unrefer { DELETE FROM shelf_2; }
step a_commit { COMMIT; }

session b
step b_detach { ALTER TABLE shelf DETACH PARTITION shelf_2 CONCURRENTLY; }
step b_detach_now { ALTER TABLE shelf DETACH PARTITION shelf_2; }
step b_impatient { SET lock_timeout = '10ms'; }
step b_patient { RESET lock_timeout; }
step b_finalize { ALTER TABLE shelf DETACH PARTITION shelf_2 FINALIZE; }

session c
step c_read { SELECT * FROM shelf; }
step c_refer { INSERT INTO book VALUES (2); }
step c_links { SELECT inhrelid::regclass, inhdetachpending FROM pg_inherits WHERE inhparent = 'shelf'::regclass ORDER BY 1; }

permutation a_begin a_read b_detach c_read c_links c_refer a_read a_insert a_commit c_links
permutation a_stable a_read b_detach a_read a_insert a_refer a_commit
permutation a_begin a_refer b_detach a_commit c_links
permutation a_begin a_refer b_detach_now a_commit
permutation a_begin a_refer_other b_detach a_commit c_refer
permutation a_begin a_unrefer c_refer a_commit
permutation a_begin a_read b_impatient b_detach(*) b_patient a_commit c_links b_detach_now b_finalize c_links
