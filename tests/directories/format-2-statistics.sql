-- What made the directory beside this file: statistics of every kind. The server was then stopped.
-- `format-2-statistics.answers.sql` has what PostgreSQL 18 says after the same statements.

SET default_statistics_target = 3;
CREATE TABLE parent (n int, list text[], span int4range) WITH (autovacuum_enabled = off);
CREATE TABLE child () INHERITS (parent) WITH (autovacuum_enabled = off);
CREATE INDEX halved ON parent ((n / 2));
INSERT INTO parent SELECT nullif(20 / g, 4), ARRAY['e' || g % 3], int4range(g, g * 2) FROM generate_series(1, 20) g;
INSERT INTO child VALUES (100, '{}', 'empty');
ANALYZE parent;
SELECT pg_restore_relation_stats('schemaname', 'public', 'relname', 'child', 'relpages', 70, 'reltuples', 9000::real, 'relallvisible', 60, 'relallfrozen', 50);
