# ALTER TABLE reads the latest rows whatever its snapshot. A rewrite hides them all from older snapshots.

setup { CREATE TABLE t (id int, code text); INSERT INTO t VALUES (1, 'a '); CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1); }
teardown { DROP TABLE t, parent; }

session old
setup { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step read { SELECT * FROM t; }
step old_check { ALTER TABLE t ADD CHECK (id < 2); }
step old_key { ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES parent; }
step old_rewrite { ALTER TABLE t ALTER id TYPE bigint; }
teardown { ROLLBACK; }

session other
step insert { INSERT INTO t VALUES (2, 'b'); }
step add_constant { ALTER TABLE t ADD n int DEFAULT 7; }
step relabel { ALTER TABLE t ALTER code TYPE bpchar; }
step rewrite { ALTER TABLE t ALTER id TYPE bigint; }

permutation add_constant relabel read
permutation rewrite read
permutation insert old_check
permutation insert old_key
permutation insert old_rewrite read
