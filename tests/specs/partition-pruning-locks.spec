# A statement waits only for the partitions that it cannot rule out while it is planned.
setup
{
  CREATE TABLE meter (day int) PARTITION BY RANGE (day);
  CREATE TABLE meter_2 PARTITION OF meter FOR VALUES FROM (20) TO (30);
  CREATE TABLE meter_1 PARTITION OF meter FOR VALUES FROM (10) TO (20);
  CREATE TABLE meter_3 (day int);
  INSERT INTO meter VALUES (11), (21);
  INSERT INTO meter_3 VALUES (31);
}
teardown { DROP TABLE IF EXISTS meter, meter_3; }

session a
setup { BEGIN; }
step a_lock { LOCK meter_2; }
step a_lock_parent { LOCK ONLY meter; }
step a_attach { ALTER TABLE meter ATTACH PARTITION meter_3 FOR VALUES FROM (30) TO (40); }
step a_commit { COMMIT; }

session b
setup { PREPARE one (int) AS SELECT * FROM meter WHERE day = $1; }
step b_constant { SELECT * FROM meter WHERE day < 20; }
step b_subquery { SELECT * FROM meter WHERE day = (SELECT 11); }
step b_all { SELECT * FROM meter; }
step b_one { EXECUTE one (11); }
step b_again { EXECUTE one (11); }
step b_four { EXECUTE one (1); EXECUTE one (1); EXECUTE one (1); EXECUTE one (1); }
step b_generic { SET plan_cache_mode = force_generic_plan; }
step b_insert { INSERT INTO meter VALUES (12); }
step b_insert_both { INSERT INTO meter VALUES (12), (22); }
step b_direct { INSERT INTO meter_1 VALUES (12); }
teardown { DEALLOCATE one; RESET plan_cache_mode; }

session watch
step locks
{
  SELECT relation::regclass::text, mode, granted FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE application_name LIKE '%/b' AND datname = current_database() AND relation::regclass::text LIKE 'meter%' ORDER BY 1, 2;
}

permutation a_lock b_constant b_insert b_one b_subquery locks a_commit
permutation a_lock b_insert_both locks a_commit
permutation a_lock b_all a_attach a_commit b_all
permutation a_lock b_four b_one b_again a_commit
permutation b_four b_one b_again a_lock b_again a_commit
permutation b_generic b_one a_lock b_again a_attach a_commit
permutation a_lock_parent b_direct locks a_commit
permutation b_direct a_lock_parent b_direct a_commit
