# The second session to create a name waits for the first, and fails if that commits, even with IF NOT EXISTS.

teardown { DROP SCHEMA IF EXISTS twin; DROP ROLE IF EXISTS twin; DROP EXTENSION IF EXISTS pgrowlocks; DROP TABLE IF EXISTS twin; }

session first
setup { BEGIN; }
step schema1 { CREATE SCHEMA twin; }
step role1 { CREATE ROLE twin; }
step extension1 { CREATE EXTENSION pgrowlocks; }
step table1 { CREATE TABLE twin (); }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session second
step schema2 { CREATE SCHEMA IF NOT EXISTS twin; }
step role2 { CREATE ROLE twin; }
step extension2 { CREATE EXTENSION IF NOT EXISTS pgrowlocks; }
step table2 { CREATE TABLE IF NOT EXISTS twin (); }

permutation schema1 schema2 commit
permutation schema1 schema2 rollback
permutation schema1 commit schema2
permutation role1 role2 commit
permutation role1 role2 rollback
permutation extension1 extension2 commit
permutation table1 table2 commit
permutation table1 table2 rollback
