# DROP INDEX CONCURRENTLY and REINDEX CONCURRENTLY wait twice for all who use the table before an index goes.
setup
{
  CREATE TABLE item (id int, code int);
  CREATE UNIQUE INDEX item_code ON item (code);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE item; }

session admin
step drop { DROP INDEX CONCURRENTLY item_code; }
step reindex { REINDEX INDEX CONCURRENTLY item_code; }
step blocking { BEGIN; REINDEX TABLE item; }
step commit { COMMIT; }

session first
step f_read { BEGIN; SELECT count(*) FROM item; }
step f_write { BEGIN; UPDATE item SET code = 11 WHERE id = 1; }
step f_commit { COMMIT; }

session second
step s_read { BEGIN; SELECT count(*) FROM item; }
step s_commit { COMMIT; }

session watcher
step duplicate { INSERT INTO item VALUES (3, 20); }
step state
{
  SELECT indexrelid::regclass, indislive, indisready, indisvalid FROM pg_index
  WHERE indrelid = 'item'::regclass ORDER BY indexrelid;
}
step locks
{
  SELECT locktype, relation::regclass::text, mode, granted FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE query LIKE '%INDEX CONCURRENTLY item_code;' AND datname = current_database() ORDER BY 1, 2, 3;
}
step cancel
{
  SELECT pg_cancel_backend(pid) FROM pg_stat_activity
  WHERE query LIKE '%INDEX CONCURRENTLY item_code;' AND state = 'active' AND datname = current_database();
}

permutation f_read drop state locks duplicate s_read f_commit state duplicate s_commit state
permutation f_write reindex state locks s_read f_commit state duplicate s_commit state
permutation f_read reindex(cancel) cancel state f_commit duplicate
# A plain REINDEX stops even a reader, at the index.
permutation blocking f_read commit f_commit
