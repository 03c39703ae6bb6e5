# What VACUUM and ANALYZE wait for, what they skip, and what an old snapshot keeps.
setup
{
  CREATE TABLE a (id int PRIMARY KEY);
  CREATE TABLE b (id int);
  INSERT INTO a VALUES (3), (2), (1);
}
teardown { DROP TABLE IF EXISTS a, b; }

session holder
step share_b { BEGIN; LOCK b IN SHARE MODE; }
step lock_b { BEGIN; LOCK b; }
step drop_b { DROP TABLE b; }
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM b; }
step read { SELECT ctid, * FROM a; }
step write { BEGIN; INSERT INTO a VALUES (4); }
step commit { COMMIT; }

session janitor
step skip { VACUUM (SKIP_LOCKED, ANALYZE) a, b; }
step skip_analyze { ANALYZE (SKIP_LOCKED) b; }
step vacuum { VACUUM a, b; }
step analyze { ANALYZE a, b; }
step analyze_in_block { BEGIN; ANALYZE a, b; }
step full { VACUUM FULL a; }
step cluster { CLUSTER a USING a_pkey; }
step change { DELETE FROM a WHERE id = 2; UPDATE a SET id = 0 WHERE id = 3; }
step end { COMMIT; }

session watcher
step held
{
  SELECT relation::regclass::text, mode, granted FROM pg_locks
  WHERE relation IN ('a'::regclass, 'b'::regclass) AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
  ORDER BY 1, 2;
}
step rows { SELECT ctid, * FROM a; }

permutation share_b skip skip_analyze commit
permutation lock_b skip vacuum held commit
permutation share_b vacuum held drop_b commit
permutation share_b analyze held commit
permutation share_b analyze_in_block held commit end
permutation write vacuum analyze full commit rows
permutation snapshot change vacuum cluster read commit full rows
