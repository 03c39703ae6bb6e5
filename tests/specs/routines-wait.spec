# A routine waits at any depth. Its volatility decides what it sees afterwards, and a handler frees its block's locks.

setup
{
  CREATE TABLE t (id int PRIMARY KEY, n int);
  INSERT INTO t SELECT id, 0 FROM generate_series(1, 12) id;
  CREATE FUNCTION fresh() RETURNS int LANGUAGE sql VOLATILE AS $$ SELECT pg_advisory_xact_lock(1); SELECT n FROM t WHERE id = 1 $$;
  CREATE FUNCTION stale() RETURNS int LANGUAGE sql STABLE AS $$ SELECT pg_advisory_xact_lock(1); SELECT n FROM t WHERE id = 1 $$;
  CREATE FUNCTION bump(depth int) RETURNS int LANGUAGE plpgsql AS $$
    DECLARE after int;
    BEGIN
      IF depth > 0 THEN RETURN bump(depth - 1); END IF;
      UPDATE t SET n = n + 1 WHERE id = 1 RETURNING n INTO after;
      RETURN after;
    END $$;
}
teardown { DROP TABLE t; DROP FUNCTION IF EXISTS fresh, stale, bump; }

session holder
setup { BEGIN; }
step change { SELECT pg_advisory_xact_lock(1); UPDATE t SET n = 5 WHERE id = 1; }
step undone { DO $$ BEGIN UPDATE t SET n = 5; LOCK t; RAISE 'undo'; EXCEPTION WHEN OTHERS THEN NULL; END $$; }
step first_row { DO $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM t FOR UPDATE LOOP EXIT; END LOOP; END $$; }
step depend { ALTER TABLE t ALTER n SET DEFAULT fresh(); }
step replace { CREATE OR REPLACE FUNCTION fresh() RETURNS int RETURN 1; }
step commit { COMMIT; }

session caller
step both { SELECT stale(), fresh(); }
step deep { SELECT bump(50); }
step busy { DO $$ BEGIN PERFORM FROM t FOR UPDATE NOWAIT; EXCEPTION WHEN lock_not_available THEN RAISE NOTICE '%', sqlerrm; END $$; }
step unlocked { SELECT id FROM t FOR UPDATE SKIP LOCKED; }
step batches { DO $$ BEGIN UPDATE t SET n = 1 WHERE id = 2; COMMIT; UPDATE t SET n = 1 WHERE id = 1; END $$; }
step drop { DROP FUNCTION fresh; }
step replace_too { CREATE OR REPLACE FUNCTION fresh() RETURNS int RETURN 2; }

session reader
step second { SELECT n FROM t WHERE id = 2 FOR UPDATE; }

permutation change both commit
permutation change deep commit
permutation change busy commit
permutation undone deep commit
permutation first_row unlocked commit
permutation change batches second commit
permutation depend drop commit
permutation replace replace_too commit
