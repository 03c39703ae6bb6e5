# A report can see a state that no serial order of the two writers has, but only if it began after the first commit.

setup
{
  CREATE TABLE tab (who text PRIMARY KEY, owed int);
  INSERT INTO tab VALUES ('x', 0), ('y', 0);
}
teardown { DROP TABLE tab; }

session payer
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step pay { UPDATE tab SET owed = 20 WHERE who = 'y'; }
step paid { COMMIT; }

session biller
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step look { SELECT owed FROM tab WHERE who IN ('x', 'y') ORDER BY who; }
step bill { UPDATE tab SET owed = -11 WHERE who = 'x'; }
step billed { COMMIT; }
step cancel { ROLLBACK; }

session report
step plain { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1; }
step read_only { BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY; SELECT 1; }
step deferred { BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY DEFERRABLE; }
step print { SELECT * FROM tab ORDER BY who; }
step locks { SELECT count(*) > 0 AS locks FROM pg_locks WHERE mode = 'SIReadLock' AND pid = pg_backend_pid(); }
step printed { COMMIT; }

permutation look pay paid read_only print printed bill billed
permutation look pay paid read_only bill billed print printed
permutation look pay read_only paid print printed bill billed
permutation look pay read_only paid bill billed print printed
permutation look pay plain paid bill billed print printed
permutation look pay plain paid print printed bill billed
# The snapshot turns out safe, and its locks go.
permutation look paid read_only print locks bill billed print locks printed
# The first snapshot turns out unsafe, so it takes another.
permutation look pay paid deferred print bill billed locks printed
permutation look pay paid deferred print bill cancel locks printed
permutation pay look deferred print bill billed paid locks printed
