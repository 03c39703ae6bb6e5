# Commands on a parent reach its children one by one, and pass over those that are gone or belong to another session.
setup
{
  CREATE TABLE base (n int);
  CREATE TABLE heir () INHERITS (base);
  INSERT INTO heir VALUES (1);
  CREATE TABLE whole (n int) PARTITION BY LIST (n);
  CREATE TABLE piece_1 PARTITION OF whole FOR VALUES IN (1);
  CREATE TABLE piece_2 PARTITION OF whole FOR VALUES IN (2);
  CREATE INDEX whole_n ON whole (n);
  CREATE ROLE keeper_of_pieces;
  ALTER TABLE whole OWNER TO keeper_of_pieces;
}
teardown { DROP TABLE base, whole CASCADE; DROP ROLE keeper_of_pieces; }

session a
step a_temp { CREATE TEMP TABLE own () INHERITS (base); INSERT INTO own VALUES (2); }
step a_read { SELECT * FROM base; }
step a_hold { BEGIN; LOCK piece_1 IN SHARE MODE; }
step a_hold_parent { BEGIN; LOCK ONLY whole IN SHARE UPDATE EXCLUSIVE MODE; }
step a_truncate { BEGIN; TRUNCATE base; }
step a_drop { DROP TABLE piece_2; }
step a_commit { COMMIT; }

session b
step b_read { SELECT * FROM base; }
step b_update { UPDATE base SET n = n + 10; }
step b_truncate { TRUNCATE base; }
step b_vacuum { VACUUM ANALYZE whole; }
step b_vacuum_named { VACUUM piece_1, piece_2; }
step b_analyze { ANALYZE whole; }
step b_keeper { SET ROLE keeper_of_pieces; }
step b_cluster { CLUSTER whole USING whole_n; }
step b_reindex { REINDEX INDEX whole_n; }
teardown { RESET ROLE; }

permutation a_temp b_update b_read a_read b_truncate a_read
permutation a_temp a_truncate b_read a_commit
permutation a_hold b_vacuum a_drop a_commit
permutation a_hold b_vacuum_named a_drop a_commit
permutation a_hold b_analyze a_drop a_commit
permutation a_hold b_cluster a_commit
permutation a_hold b_keeper b_cluster a_commit
permutation a_hold_parent b_keeper b_cluster a_commit
permutation a_hold_parent b_reindex a_commit
