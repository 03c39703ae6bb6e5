-- A cascade adds to its statement's transition table, until a trigger has read that.
CREATE TABLE folder (id int PRIMARY KEY, parent int REFERENCES folder ON DELETE CASCADE);
CREATE TABLE firing (number serial, what text);
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN INSERT INTO firing (what) VALUES ('before'); RETURN NULL; END $$;
CREATE FUNCTION list_gone() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN INSERT INTO firing (what) SELECT TG_LEVEL || array_agg(id ORDER BY id)::text FROM gone; RETURN NULL; END $$;
CREATE FUNCTION firings() RETURNS text LANGUAGE sql AS $$
  WITH seen AS (DELETE FROM firing RETURNING *) SELECT string_agg(what, ' ' ORDER BY number) FROM seen $$;
CREATE TRIGGER announce BEFORE DELETE ON folder EXECUTE FUNCTION announce();
CREATE TRIGGER whole AFTER DELETE ON folder REFERENCING OLD TABLE AS gone EXECUTE FUNCTION list_gone();
INSERT INTO folder VALUES (1, NULL), (2, 1), (3, 2), (4, 2), (5, 4);
> (5)
BEGIN;
DELETE FROM folder WHERE id = 1;
> (1)
SELECT firings();
> firings
> before STATEMENT{1,2,3,4,5}
ROLLBACK;
CREATE TRIGGER single AFTER DELETE ON folder REFERENCING OLD TABLE AS gone FOR EACH ROW EXECUTE FUNCTION list_gone();
DELETE FROM folder WHERE id = 1;
> (1)
SELECT firings();
> firings
> before ROW{1,2} before ROW{1,2} STATEMENT{1,2} ROW{3,4} before ROW{3,4} STATEMENT{3,4} ROW{5} STATEMENT{5}

-- So do the changes in a WITH.
INSERT INTO folder VALUES (1, NULL), (2, NULL);
> (2)
DROP TRIGGER announce ON folder;
WITH one AS (DELETE FROM folder WHERE id = 1) DELETE FROM folder WHERE id = 2;
> (1)
SELECT firings();
> firings
> ROW{1,2} ROW{1,2} STATEMENT{1,2}
