# The planner locks the tables of an SQL function before the statement takes its snapshot. So after a wait for one, the
# statement sees what the holder committed. A function in PL/pgSQL waits only when it is called, which is too late.

setup
{
  CREATE TABLE t (id int);
  CREATE FUNCTION all_rows() RETURNS SETOF int LANGUAGE sql STABLE AS 'SELECT id FROM t';
  CREATE FUNCTION counted(int) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM t';
  CREATE FUNCTION opaque() RETURNS bigint LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
}
teardown { DROP TABLE t; DROP FUNCTION all_rows, counted, opaque; }

session holder
step fill { BEGIN; LOCK t; INSERT INTO t VALUES (1); }
step commit { COMMIT; }

session caller
step inlined { SELECT * FROM all_rows(); }
step bound { SELECT counted(0); }
step uncalled { SELECT counted(n) FROM generate_series(1, 0) n; }
step called { SELECT opaque(); }

permutation fill inlined commit
permutation fill bound commit
permutation fill uncalled commit
permutation fill called commit
