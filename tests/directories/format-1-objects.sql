-- What made the directory beside this file. The server was then killed.
CREATE TYPE mood AS ENUM ('low', 'high');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE pair AS (a int, b text);
CREATE TABLE notes (id positive PRIMARY KEY, mood mood, pair pair, span int4range) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF notes FOR VALUES FROM (1) TO (10);
CREATE TABLE late PARTITION OF notes DEFAULT;
CREATE TABLE log (line text);
CREATE TABLE old_log (age int) INHERITS (log);
CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE RETURN n * 2;
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log VALUES ('got ' || NEW.id); RETURN NULL; END $$;
CREATE TRIGGER noted AFTER INSERT ON notes FOR EACH ROW WHEN (NEW.mood = 'high') EXECUTE FUNCTION note();
CREATE VIEW ranked AS SELECT twice(id), rank() OVER (ORDER BY mood DESC) FROM notes;
INSERT INTO notes VALUES (1, 'low', (1, 'x'), '[1,3)'), (20, 'high', NULL, NULL);
CHECKPOINT;
INSERT INTO old_log VALUES ('long ago', 9);
BEGIN;
INSERT INTO notes VALUES (2, 'low');
PREPARE TRANSACTION 'pending';
