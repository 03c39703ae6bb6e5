-- What made the directory beside this file. The server was then stopped.
-- `format-2-rules.answers.sql` has what PostgreSQL 18 says after the same statements.

CREATE TYPE pair AS (a int, b text);
CREATE TABLE holder (p pair);
CREATE TABLE typed OF pair;
INSERT INTO holder VALUES ('(1,one)');
ALTER TYPE pair DROP ATTRIBUTE a CASCADE, ADD ATTRIBUTE c int CASCADE;
CREATE RULE copied AS ON INSERT TO typed WHERE new.c > 0 DO INSTEAD INSERT INTO holder VALUES (ROW(new.b, new.c)::pair);
CREATE RULE told AS ON DELETE TO typed DO NOTIFY gone, 'a row';
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE child (id int REFERENCES parent);
ALTER TABLE child DISABLE TRIGGER ALL;
CREATE VIEW ring AS WITH RECURSIVE r (n) AS (SELECT 0 UNION ALL SELECT 1 - n FROM r)
    SEARCH BREADTH FIRST BY n SET place CYCLE n SET again TO 'y' DEFAULT 'n' USING path SELECT n, again FROM r;
CREATE VIEW field AS SELECT (r).f2 FROM (SELECT ROW(1, 2) AS r) s;
CREATE RULE once AS ON UPDATE TO child DO INSERT INTO parent VALUES (1) ON CONFLICT (id int4_ops) DO NOTHING;
CREATE TABLE spare ();
BEGIN;
CREATE RULE pending AS ON DELETE TO spare DO INSTEAD NOTHING;
PREPARE TRANSACTION 'rule';
