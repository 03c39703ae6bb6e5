# Most commands refuse a user without the privilege at once, so that such a user cannot queue for a lock and block
# others. Queries, COMMENT and GRANT check only once they hold the lock.

setup { CREATE ROLE stranger; CREATE TABLE t (id int PRIMARY KEY); CREATE SEQUENCE s; }
teardown { DROP TABLE t; DROP SEQUENCE s; DROP ROLE stranger; }

session owner
setup { BEGIN; DROP TABLE t; DROP SEQUENCE s; }
step release { ROLLBACK; }

session stranger
setup { SET ROLE stranger; }
step lock { BEGIN; LOCK t; }
step end { ROLLBACK; }
step truncate { TRUNCATE t; }
step alter { ALTER TABLE t ADD v int; }
step rename { ALTER TABLE t RENAME TO u; }
step alter_sequence { ALTER SEQUENCE s RESTART; }
step drop { DROP TABLE t; }
step drop_index { DROP INDEX t_pkey; }
step index { CREATE INDEX ON t (id); }
step reindex { REINDEX TABLE t; }
step cluster { CLUSTER t USING t_pkey; }
step vacuum { VACUUM FULL t; }
step select { SELECT * FROM t; }
step update { UPDATE t SET id = 1; }
step comment { COMMENT ON TABLE t IS 'mine'; }
step grant { GRANT SELECT ON t TO stranger; }
teardown { RESET ROLE; }

permutation lock end truncate alter rename alter_sequence drop drop_index index reindex cluster release
permutation vacuum release
permutation select release
permutation update release
permutation comment release
permutation grant release
