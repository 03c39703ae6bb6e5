# Statistics objects lock their table, and the functions of aggregates and event triggers wait as any statement does.

setup {
  CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 1), (2, 2); CREATE TABLE audit (tag text);
  CREATE STATISTICS old ON a, b FROM t;
  CREATE FUNCTION step(int, int) RETURNS int LANGUAGE plpgsql AS 'BEGIN PERFORM FROM audit; RETURN $1 + $2; END';
  CREATE AGGREGATE total (int) (sfunc = step, stype = int, initcond = 0);
  CREATE FUNCTION log_tag() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit VALUES (tg_tag); END';
  CREATE EVENT TRIGGER logging ON ddl_command_end WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION log_tag();
}
teardown { DROP EVENT TRIGGER logging; DROP TABLE t, audit; DROP AGGREGATE IF EXISTS total (int); DROP FUNCTION step, log_tag; }

session a
setup { BEGIN; SET deadlock_timeout = '10s'; }
step analyze { ANALYZE t; }
step lock_audit { LOCK audit; }
step write { UPDATE t SET b = 0; }
step drop_total { DROP AGGREGATE total (int); }
step a_commit { COMMIT; }

session b
setup { SET deadlock_timeout = '10s'; }
step create_statistics { CREATE STATISTICS new ON a, b FROM t; }
step drop_statistics { DROP STATISTICS old; }
step sum { SELECT total(a) FROM t; }
step index { CREATE INDEX ON t (a); }
step rename_total { ALTER AGGREGATE total (int) RENAME TO added; }
step tags { TABLE audit; }

permutation analyze create_statistics a_commit
permutation analyze drop_statistics a_commit
permutation write create_statistics drop_statistics a_commit
permutation lock_audit sum a_commit
permutation lock_audit index a_commit tags
permutation drop_total rename_total a_commit
