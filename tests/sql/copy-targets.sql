CREATE TABLE job (id int, note text);

-- A header that must match cannot be missing, or null.
COPY job FROM STDIN (FORMAT csv, HEADER match);
> ERROR 22P04: wrong number of fields in header line: got 1, expected 2
> CONTEXT: COPY job, line 1: ""
COPY job (id) FROM STDIN (HEADER match);
> ERROR 22P04: column name mismatch in header line field 1: got "", expected "id"
> CONTEXT: COPY job, line 1: ""
COPY job (id) FROM STDIN (FORMAT csv, HEADER match);
> ERROR 22P04: column name mismatch in header line field 1: got null value (""), expected "id"
> CONTEXT: COPY job, line 1: ""
COPY job FROM STDIN (HEADER);
> (0)
<id	\N
COPY job FROM STDIN (HEADER match);
> ERROR 22P04: column name mismatch in header line field 2: got null value ("\N"), expected "note"
> CONTEXT: COPY job, line 1: "id	\N"

-- A view takes rows through its INSTEAD OF trigger. Those that the trigger declines count too.
CREATE VIEW jobs AS SELECT id, note FROM job;
ALTER VIEW jobs ALTER note SET DEFAULT 'copied';
CREATE FUNCTION add_job() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.id < 0 THEN RETURN NULL; END IF; INSERT INTO job VALUES (100 / NEW.id, NEW.note); RETURN NEW; END $$;
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% %', TG_WHEN, TG_OP; RETURN NULL; END $$;
CREATE TRIGGER change_job INSTEAD OF UPDATE ON jobs FOR EACH ROW EXECUTE FUNCTION add_job();
CREATE TRIGGER add_job INSTEAD OF INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION add_job();
CREATE TRIGGER first BEFORE INSERT ON jobs EXECUTE FUNCTION announce();
CREATE TRIGGER last AFTER INSERT ON jobs EXECUTE FUNCTION announce();
<1
<-1
<2
<50
COPY jobs (id) FROM STDIN WHERE id < 50;
> NOTICE 00000: BEFORE INSERT
> CONTEXT: PL/pgSQL function announce() line 1 at RAISE
> NOTICE 00000: AFTER INSERT
> CONTEXT: PL/pgSQL function announce() line 1 at RAISE
> (3)
DROP TRIGGER first ON jobs;
<4	kept?
<0	no
COPY jobs FROM STDIN;
> ERROR 22012: division by zero
> CONTEXT: SQL statement "INSERT INTO job VALUES (100 / NEW.id, NEW.note)"
> PL/pgSQL function add_job() line 1 at SQL statement
> COPY jobs, line 2: "0	no"
SELECT * FROM job;
> id | note
> 100 | copied
> 50 | copied
DROP TRIGGER add_job ON jobs;
<1
COPY jobs (id) FROM STDIN;
> ERROR 42809: cannot copy to view "jobs"
> HINT: To enable copying to a view, provide an INSTEAD OF INSERT trigger.
