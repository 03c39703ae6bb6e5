-- A join has no system columns, so a bare name means those of the other table.
CREATE TABLE job (id int, state text);
CREATE TABLE worker (id int, job int);
INSERT INTO job VALUES (1, 'new');
> (1)
INSERT INTO worker VALUES (7, 1);
> (1)
SELECT ctid FROM job JOIN (SELECT 1) one ON true;
> ERROR 42703: column "ctid" does not exist
> DETAIL: There is a column named "ctid" in table "job", but it cannot be referenced from this part of the query.
> HINT: To reference that column, you must use a table-qualified name.
> POSITION: 8
SELECT job.ctid FROM job JOIN (SELECT 1) one ON ctid = '(0,1)';
> ctid
> (0,1)
UPDATE job SET state = 'taken' FROM worker a JOIN worker b ON a.id = b.id WHERE ctid = '(0,1)' RETURNING ctid;
> ctid
> (0,2)
SELECT FROM (job JOIN worker USING (id)) pair FOR UPDATE OF pair;
> ERROR 0A000: FOR UPDATE cannot be applied to a join
> POSITION: 61
SELECT FROM job JOIN worker USING (id) AS common FOR SHARE OF common;
> ERROR 0A000: FOR SHARE cannot be applied to a join
> POSITION: 63

-- The target of a change is out of reach from the other tables of the statement.
UPDATE job SET id = n FROM LATERAL (SELECT length(state) n) l;
> ERROR 42P10: invalid reference to FROM-clause entry for table "job"
> HINT: There is an entry for table "job", but it cannot be referenced from this part of the query.
> POSITION: 51
DELETE FROM job USING generate_series(1, job.id);
> ERROR 42P10: invalid reference to FROM-clause entry for table "job"
> HINT: There is an entry for table "job", but it cannot be referenced from this part of the query.
> POSITION: 42
DELETE FROM job USING (SELECT job.id) s;
> ERROR 42P01: invalid reference to FROM-clause entry for table "job"
> DETAIL: There is an entry for table "job", but it cannot be referenced from this part of the query.
> POSITION: 31
UPDATE job SET id = 2 FROM worker, LATERAL (SELECT job) l;
> (1)
UPDATE job SET id = 2 FROM job;
> ERROR 42712: table name "job" specified more than once

-- Checks and generated columns can read tableoid.
CREATE TABLE shard (n int, home text, CHECK (home = tableoid::regclass::text), CHECK (tableoid > 0), own bool GENERATED ALWAYS AS (tableoid = 'shard'::regclass) STORED);
CREATE TABLE spare () INHERITS (shard);
INSERT INTO shard VALUES (1, 'shard');
> (1)
INSERT INTO spare VALUES (2, 'shard');
> ERROR 23514: new row for relation "spare" violates check constraint "shard_check"
> DETAIL: Failing row contains (2, shard, f).
> NAMES: public, spare, shard_check
INSERT INTO spare VALUES (2, 'spare');
> (1)
ALTER TABLE shard ADD stored regclass GENERATED ALWAYS AS (tableoid) STORED, ADD computed regclass GENERATED ALWAYS AS (tableoid) VIRTUAL;
UPDATE shard SET n = n + 10 RETURNING computed, old.computed;
> computed | computed
> shard | shard
> spare | spare
INSERT INTO shard VALUES (3, 'shard') RETURNING computed;
> computed
> shard
SELECT * FROM shard WHERE n > 0 ORDER BY n;
> n | home | own | stored | computed
> 3 | shard | t | shard | shard
> 11 | shard | t | shard | shard
> 12 | spare | f | spare | spare
ALTER TABLE shard ADD CONSTRAINT only_here CHECK (tableoid = 'shard'::regclass);
> ERROR 23514: check constraint "only_here" of relation "spare" is violated by some row
> NAMES: public, spare, only_here
CREATE TABLE alike (LIKE shard INCLUDING ALL);
INSERT INTO alike VALUES (1, 'alike') RETURNING *;
> n | home | own | stored | computed
> 1 | alike | f | alike | alike
ALTER TABLE shard ALTER home TYPE varchar;
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'shard'::regclass ORDER BY 1;
> conname | pg_get_constraintdef
> shard_check | CHECK (((home)::text = ((tableoid)::regclass)::text))
> shard_tableoid_check | CHECK ((tableoid > (0)::oid))
ALTER TABLE shard ADD CHECK (ctid IS NOT NULL);
> ERROR 42P10: system column "ctid" reference in check constraint is invalid
