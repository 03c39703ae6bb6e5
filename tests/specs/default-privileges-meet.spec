# Default privileges are a row of a catalog, and keep their schema from being dropped.

setup { CREATE SCHEMA app; }
teardown { DROP SCHEMA IF EXISTS app CASCADE; }

session a
step a_early { ALTER DEFAULT PRIVILEGES IN SCHEMA app GRANT DELETE ON TABLES TO PUBLIC; }
step a_grant { BEGIN; ALTER DEFAULT PRIVILEGES IN SCHEMA app GRANT SELECT ON TABLES TO PUBLIC; }
step a_drop { BEGIN; DROP SCHEMA app; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_grant { ALTER DEFAULT PRIVILEGES IN SCHEMA app GRANT INSERT ON TABLES TO PUBLIC; }
step b_drop { DROP SCHEMA app; }
step b_create { CREATE TABLE app.t (); SELECT relacl FROM pg_class WHERE oid = 'app.t'::regclass; }
step b_count { SELECT count(*) FROM pg_default_acl; }

permutation a_grant b_grant a_rollback b_create
permutation a_early a_grant b_grant a_commit b_create
permutation a_grant b_create a_commit
permutation a_grant b_drop a_commit b_count
permutation a_drop b_grant a_commit b_count
