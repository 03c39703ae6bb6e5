-- What made the directory beside this file: values and objects of the extensions. The server was then stopped.
-- `format-2-extensions.answers.sql` has what PostgreSQL 18 with pgvector says after the same statements.

CREATE SCHEMA x;
CREATE EXTENSION citext;
CREATE EXTENSION ltree;
CREATE EXTENSION hstore;
CREATE EXTENSION intarray;
CREATE EXTENSION earthdistance CASCADE;
CREATE EXTENSION vector;
CREATE EXTENSION pg_trgm SCHEMA x;
CREATE EXTENSION moddatetime SCHEMA x;
CREATE TABLE t (
  name citext PRIMARY KEY, path ltree UNIQUE, pattern lquery, words ltxtquery, pairs hstore UNIQUE, query query_int,
  box cube UNIQUE, place earth, v vector(2) UNIQUE, h halfvec(1)[], at timestamptz
);
CREATE INDEX trigrams ON t USING gist (name x.gist_trgm_ops (siglen = 8));
CREATE INDEX neighbours ON t USING hnsw (v vector_l2_ops) WITH (m = 4);
CREATE TRIGGER stamp BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION x.moddatetime(at);
CREATE VIEW seen AS SELECT max(name), avg(v) FROM t WHERE path ~ pattern AND pairs['a'] = '1';
INSERT INTO t VALUES
  ('Ada', 'a.b-c', 'a.*{1}', 'a & !z', 'a=>1, b=>NULL', '1|!2', '(1,2),(0,3)', ll_to_earth(0, 0), '[1,-2.5]', '{[0.1]}');
