# GRANT takes only AccessShareLock, so two changes to one object meet on its catalog row. A role that something is
# about to refer to is locked against DROP ROLE.

setup { CREATE ROLE meet_a; CREATE ROLE meet_b; CREATE ROLE meet_group; CREATE TABLE t (id int); CREATE SCHEMA s; }
teardown { DROP TABLE IF EXISTS t; DROP SCHEMA s; DROP ROLE IF EXISTS meet_a, meet_b, meet_group; }

session one
setup { BEGIN; }
step grant1 { GRANT SELECT ON t TO meet_a; }
step schema1 { GRANT USAGE ON SCHEMA s TO meet_a; }
step alter1 { ALTER TABLE t ADD v int; }
step member1 { GRANT meet_group TO meet_a; }
step login1 { ALTER ROLE meet_a LOGIN; }
step comment1 { COMMENT ON SCHEMA s IS 'one'; }
step held {
    SELECT locktype, classid, mode FROM pg_locks
    WHERE pid = pg_backend_pid() AND (locktype = 'object' OR relation = 't'::regclass) ORDER BY 1, 2, 3;
}
step commit { COMMIT; }
step rollback { ROLLBACK; }

session two
step grant2 { GRANT UPDATE ON t TO meet_b; }
step schema2 { GRANT CREATE ON SCHEMA s TO meet_b; }
step tune2 { ALTER TABLE t SET (fillfactor = 50); }
step write2 { INSERT INTO t VALUES (1); }
step drop2 { DROP TABLE t; }
step member2 { GRANT meet_group TO meet_b; }
step limit2 { ALTER ROLE meet_a CONNECTION LIMIT 1; }
step comment2 { COMMENT ON SCHEMA s IS 'two'; }
step drop_role2 { DROP ROLE meet_a; }

permutation grant1 held write2 grant2 commit
permutation grant1 grant2 rollback
permutation grant1 tune2 commit
permutation grant1 drop2 commit
permutation alter1 grant2 commit
permutation schema1 held schema2 commit
permutation member1 held member2 commit
permutation login1 held limit2 commit
permutation comment1 held schema2 comment2 commit
permutation grant1 drop_role2 commit
permutation grant1 drop_role2 rollback
