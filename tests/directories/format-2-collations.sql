-- What made the directory beside this file: collations, and indexes in their order. The server was then killed.
-- `format-2-collations.answers.sql` has what PostgreSQL 18 says after the same statements.

CREATE COLLATION no_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE COLLATION full_case (provider = builtin, locale = 'PG_UNICODE_FAST');
CREATE DOMAIN word AS text COLLATE "sv-x-icu";
CREATE TABLE t (name text COLLATE no_case PRIMARY KEY, w word, u text COLLATE full_case);
CREATE INDEX ON t (lower(w));
INSERT INTO t VALUES ('Bob', 'Öl', 'ß'), ('ann', 'zon', 'é'), ('Cy', 'År', 'x');
CREATE TABLE parts (w text) PARTITION BY RANGE (w COLLATE "en-x-icu");
CREATE TABLE early PARTITION OF parts FOR VALUES FROM ('a') TO ('N');
CHECKPOINT;
INSERT INTO t VALUES ('dee', 'Äng', 'y');
BEGIN;
CREATE COLLATION pending FROM "C";
PREPARE TRANSACTION 'pending';
