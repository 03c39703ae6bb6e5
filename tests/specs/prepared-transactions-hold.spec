# A prepared transaction has no session, and is waited for like any other.

setup
{
  CREATE TABLE stock (id int PRIMARY KEY, units int);
  INSERT INTO stock VALUES (1, 10);
  CREATE TABLE audit (n int);
}
teardown { DROP TABLE stock, audit; }

session seller
step sell_checked { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM audit; UPDATE stock SET units = units - 1; }
step prepare { PREPARE TRANSACTION 'sale'; }

session other
step review { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT units FROM stock; INSERT INTO audit VALUES (1); }
step reviewed { PREPARE TRANSACTION 'review'; }
step report { BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY DEFERRABLE; SELECT units FROM stock; COMMIT; }

session manager
step blockers
{
  SELECT wait_event, pg_blocking_pids(pid), pg_safe_snapshot_blocking_pids(pid) FROM pg_stat_activity
  WHERE datname = current_database() AND wait_event_type IN ('Lock', 'IPC');
}
step commit { COMMIT PREPARED 'sale'; }

permutation sell_checked review prepare reviewed commit
permutation sell_checked prepare report blockers commit
