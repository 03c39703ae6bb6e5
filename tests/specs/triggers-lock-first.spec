# A BEFORE trigger locks its row before it fires, so it sees only the version that is changed.

setup
{
  CREATE TABLE t (id int PRIMARY KEY, n int);
  INSERT INTO t VALUES (1, 0);
  CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE NOTICE '% % -> %', tg_op, old, new; RETURN nullif(coalesce(new, old), ROW(1, -1)::t); END $$;
  CREATE TRIGGER tell BEFORE UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION tell();
}
teardown { DROP TABLE t; DROP FUNCTION tell; }

session first
setup { BEGIN; }
step update { UPDATE t SET n = 5; }
step skipped { UPDATE t SET n = -1; }
step share_key { SELECT id FROM t FOR KEY SHARE; }
step disable { ALTER TABLE t DISABLE TRIGGER tell; }
step commit { COMMIT; }

session second
step add { UPDATE t SET n = n + 1 RETURNING n; }
step delete_zero { DELETE FROM t WHERE n = 0; }
step merge { MERGE INTO t USING (SELECT 1) s ON true WHEN MATCHED AND n = 5 THEN DELETE WHEN MATCHED THEN UPDATE SET n = 9; }
step same_key { UPDATE t SET id = id; }
step read { SELECT n FROM t; }

permutation update add commit
permutation update delete_zero commit
permutation update merge commit
permutation skipped add commit
permutation share_key add same_key commit
permutation disable read add commit
