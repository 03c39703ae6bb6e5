CREATE TABLE sale (id int PRIMARY KEY, city int, zip int, note text);
CREATE TABLE audit (tag text);
INSERT INTO sale VALUES (1, 1, 1, 'a'), (2, 1, 2, 'b');
CREATE SCHEMA aside;
CREATE TYPE level AS ENUM ('low', 'high');
CREATE FUNCTION step(int, int) RETURNS int LANGUAGE plpgsql AS 'BEGIN PERFORM FROM audit; RETURN $1 + $2; END';
CREATE FUNCTION weight(level) RETURNS int RETURN 1;
CREATE FUNCTION log_tag() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit VALUES (tg_tag); END';
CREATE AGGREGATE total (int) (sfunc = step, stype = int, initcond = 0);
CREATE OPERATOR ## (leftarg = int, rightarg = int, function = step);
CREATE CAST (level AS int) WITH FUNCTION weight;
CREATE STATISTICS place ON city, zip FROM sale;
CREATE VIEW totals AS SELECT total(id) FROM sale;
CREATE EVENT TRIGGER logging ON ddl_command_end WHEN TAG IN ('CREATE SEQUENCE') EXECUTE FUNCTION log_tag();
-- statements
SELECT total(id) FROM sale
SELECT id ## 1 FROM sale
CREATE AGGREGATE aside.most (int) (sfunc = int4larger, stype = int)
CREATE OR REPLACE AGGREGATE total (int) (sfunc = int4pl, stype = int)
ALTER AGGREGATE total (int) RENAME TO added
ALTER AGGREGATE total (int) SET SCHEMA aside
COMMENT ON AGGREGATE total (int) IS 'adds'
DROP AGGREGATE total (int) CASCADE
CREATE OPERATOR aside.+ (leftarg = text, rightarg = text, function = textcat)
ALTER OPERATOR ## (int, int) SET SCHEMA aside
COMMENT ON OPERATOR ## (int, int) IS 'adds'
DROP OPERATOR ## (int, int)
CREATE CAST (varchar AS level) WITH INOUT AS IMPLICIT
COMMENT ON CAST (level AS int) IS 'weighs'
DROP CAST (level AS int)
DROP FUNCTION step CASCADE
CREATE STATISTICS ON id, lower(note) FROM sale
CREATE STATISTICS aside.pair (mcv) ON id, zip FROM sale
ALTER STATISTICS place SET STATISTICS 10
ALTER STATISTICS place RENAME TO address
DROP STATISTICS place
ANALYZE sale
ALTER TABLE sale DROP zip
ALTER TABLE sale ALTER zip TYPE bigint
CREATE TABLE copied (LIKE sale INCLUDING STATISTICS)
CREATE SEQUENCE counter
CREATE EVENT TRIGGER dropping ON sql_drop EXECUTE FUNCTION log_tag()
ALTER EVENT TRIGGER logging DISABLE
ALTER EVENT TRIGGER logging RENAME TO noting
DROP EVENT TRIGGER logging
