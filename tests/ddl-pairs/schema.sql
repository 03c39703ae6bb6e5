-- What each pair of transactions starts from.
SET client_min_messages = error;
DROP SCHEMA IF EXISTS s, s2, other, fresh CASCADE;
DROP EXTENSION IF EXISTS citext;
DO $$ DECLARE name text; BEGIN
  FOR name IN SELECT rolname FROM pg_roles WHERE rolname LIKE 'pair\_%' LOOP
    EXECUTE format('DROP OWNED BY %I; DROP ROLE %1$I', name);
  END LOOP;
END $$;
ALTER DATABASE test_ddl_pairs RESET ALL;
ALTER DATABASE test_ddl_pairs CONNECTION LIMIT -1;
COMMENT ON DATABASE test_ddl_pairs IS NULL;
CREATE ROLE pair_ann;
CREATE ROLE pair_bob;
CREATE ROLE pair_idle;
CREATE SCHEMA s;
CREATE SCHEMA other;
SET search_path = s;
CREATE TABLE t (id int PRIMARY KEY, v int, note text);
CREATE INDEX t_v ON t (v);
CREATE TABLE u (id int PRIMARY KEY, t int, n int);
ALTER TABLE u ADD CONSTRAINT u_n CHECK (n > 0) NOT VALID;
INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b');
INSERT INTO u VALUES (1, 1, 1);
CREATE TABLE p (k int, v int) PARTITION BY LIST (k);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE loose (k int, v int);
CREATE TABLE base (k int);
CREATE VIEW w AS SELECT id, v FROM t;
CREATE MATERIALIZED VIEW m AS SELECT id FROM u;
CREATE UNIQUE INDEX m_id ON m (id);
CREATE SEQUENCE q;
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN size AS int;
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION noop() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
