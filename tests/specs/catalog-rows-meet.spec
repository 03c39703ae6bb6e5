# Commands whose table locks do not conflict still meet on the rows of system catalogs.

setup
{
  CREATE TABLE t (id int PRIMARY KEY, v int);
  CREATE TABLE p (k int) PARTITION BY RANGE (k);
  CREATE MATERIALIZED VIEW m AS SELECT id FROM t;
  CREATE UNIQUE INDEX ON m (id);
  CREATE SEQUENCE q;
  CREATE TYPE mood AS ENUM ('sad');
  CREATE DOMAIN size AS int;
}

teardown
{
  DROP TABLE t, p CASCADE;
  DROP SEQUENCE q;
  DROP TYPE IF EXISTS mood, temper;
  DROP DOMAIN size;
}

session a
setup { BEGIN; SET LOCAL deadlock_timeout = '10ms'; }
step a_grant { GRANT SELECT ON t, p, m, q TO PUBLIC; }
step a_lock { SELECT relname FROM pg_class WHERE oid = 't'::regclass FOR UPDATE; }
step a_update { UPDATE t SET v = 1; }
step a_create_type { CREATE TYPE temper AS (a int); }
step a_drop_type { DROP TYPE mood; }
step a_default { ALTER DOMAIN size SET DEFAULT 1; }
step a_commit { COMMIT; }

session b
setup { SET deadlock_timeout = '100s'; }
step b_index { CREATE INDEX ON t (v); }
step b_index_parent { CREATE INDEX ON ONLY p (k); }
step b_option { ALTER TABLE t SET (fillfactor = 50); }
step b_refresh { REFRESH MATERIALIZED VIEW CONCURRENTLY m; }
step b_restart { ALTER SEQUENCE q RESTART; }
step b_rename_type { ALTER TYPE mood RENAME TO temper; }
step b_add_value { ALTER TYPE mood ADD VALUE 'calm'; }
step b_not_null { ALTER DOMAIN size SET NOT NULL; }
step b_analyze { ANALYZE t; }

permutation a_grant b_index a_update(*) a_commit
permutation a_grant b_index a_grant a_commit
permutation a_grant b_option a_grant a_commit
permutation a_grant b_index_parent a_commit
permutation a_grant b_refresh a_commit
permutation a_grant b_restart a_commit
permutation a_lock b_analyze a_commit
permutation a_create_type b_rename_type a_commit
permutation a_drop_type b_add_value a_commit
permutation a_default b_not_null a_commit
