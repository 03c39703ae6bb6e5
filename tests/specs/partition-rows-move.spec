# A row that an update moves to another partition cannot be followed there.
setup
{
  CREATE TABLE job (state text, id int, tries int, PRIMARY KEY (id, state)) PARTITION BY LIST (state);
  CREATE TABLE job_new (tries int, id int NOT NULL, state text NOT NULL);
  ALTER TABLE job ATTACH PARTITION job_new FOR VALUES IN ('new');
  CREATE TABLE job_done PARTITION OF job FOR VALUES IN ('done');
  CREATE TABLE step (id int, state text, FOREIGN KEY (id, state) REFERENCES job);
  INSERT INTO job VALUES ('new', 1, 0);
}
teardown { DROP TABLE step, job; }

session a
setup { BEGIN; }
step a_move { UPDATE job SET state = 'done'; }
step a_retry { UPDATE job SET tries = tries + 1; }
step a_delete { DELETE FROM job; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_stable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM job; }
step b_move { UPDATE job SET state = 'done', tries = tries + 10 RETURNING tableoid::regclass, *; }
step b_delete { DELETE FROM job; }
step b_lock { SELECT * FROM job FOR UPDATE; }
step b_refer { INSERT INTO step VALUES (1, 'new'); }
step b_insert { INSERT INTO job VALUES ('new', 1, 5), ('done', 1, 5) ON CONFLICT DO NOTHING RETURNING *; }
step b_upsert { INSERT INTO job VALUES ('new', 1, 5) ON CONFLICT (id, state) DO UPDATE SET tries = 9 RETURNING *; }
step b_merge
{
  MERGE INTO job USING (VALUES (1)) v (id) ON job.id = v.id
  WHEN MATCHED AND tries = 0 THEN UPDATE SET tries = 20
  WHEN MATCHED THEN UPDATE SET state = 'done'
  WHEN NOT MATCHED THEN INSERT VALUES ('done', 2, 0) RETURNING merge_action(), job.*;
}
step b_merge_move { MERGE INTO job USING (VALUES (1)) v (id) ON job.id = v.id WHEN MATCHED AND tries = 0 THEN UPDATE SET state = 'done' RETURNING job.*; }
step b_end { ROLLBACK; }

permutation a_move b_move a_commit
permutation a_move b_move a_rollback
permutation a_retry b_move a_commit
permutation a_delete b_move a_commit
permutation a_move b_delete a_commit
permutation a_retry a_move b_lock a_commit
permutation a_retry b_lock a_commit
permutation a_move b_refer a_commit
permutation a_retry a_move b_refer a_commit
permutation a_move b_insert a_commit
permutation a_move b_upsert a_commit
permutation a_move b_merge a_commit
permutation a_retry b_merge a_commit
permutation a_delete b_merge a_commit
permutation a_retry b_merge_move a_commit
permutation b_stable a_move b_delete a_commit b_end
permutation b_stable a_move b_insert a_commit b_end
