-- What made the directory beside this file. The server was then stopped.
CREATE FUNCTION fold(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';
CREATE FUNCTION key_of(t text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN public.fold(t); END';
CREATE TABLE people (mail text);
CREATE UNIQUE INDEX people_mail ON people (key_of(mail));
INSERT INTO people VALUES ('a');
ALTER FUNCTION fold RENAME TO gone;
