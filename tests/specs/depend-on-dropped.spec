# A default and the drop of the sequence that it names wait for each other.

setup { CREATE TABLE t (id int); CREATE SEQUENCE s; }
teardown { DROP TABLE t; DROP SEQUENCE IF EXISTS s; }

session a
setup { BEGIN; }
step use { ALTER TABLE t ALTER id SET DEFAULT nextval('s'); }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step drop { DROP SEQUENCE s; }
step b_commit { COMMIT; }

permutation use drop a_commit b_commit
permutation drop use b_commit a_commit
