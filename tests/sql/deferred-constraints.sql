CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE child (
  late int CONSTRAINT late REFERENCES parent DEFERRABLE INITIALLY DEFERRED,
  soon int CONSTRAINT soon REFERENCES parent DEFERRABLE,
  strict int CONSTRAINT strict REFERENCES parent ON DELETE RESTRICT DEFERRABLE INITIALLY DEFERRED);
INSERT INTO parent VALUES (1), (2);
> (2)

-- A deferred key is checked at commit, against the rows as they are then.
BEGIN;
INSERT INTO child (late) VALUES (3), (4), (5);
> (3)
INSERT INTO parent VALUES (3);
> (1)
DELETE FROM child WHERE late = 4;
> (1)
UPDATE child SET late = 1 WHERE late = 5;
> (1)
DELETE FROM parent WHERE id = 1;
> (1)
INSERT INTO parent VALUES (1);
> (1)
COMMIT;
BEGIN;
INSERT INTO child (late) VALUES (9);
> (1)
UPDATE child SET strict = 2;
> (3)
COMMIT;
> ERROR 23503: insert or update on table "child" violates foreign key constraint "late"
> DETAIL: Key (late)=(9) is not present in table "parent".
> NAMES: public, child, late
INSERT INTO child (late) VALUES (9);
> ERROR 23503: insert or update on table "child" violates foreign key constraint "late"
> DETAIL: Key (late)=(9) is not present in table "parent".
> NAMES: public, child, late
INSERT INTO child (strict) VALUES (2);
> (1)
BEGIN;
DELETE FROM parent WHERE id = 2;
> ERROR 23001: update or delete on table "parent" violates RESTRICT setting of foreign key constraint "strict" on table "child"
> DETAIL: Key (id)=(2) is referenced from table "child".
> NAMES: public, child, strict
ROLLBACK;

-- SET CONSTRAINTS.
SET CONSTRAINTS ALL DEFERRED;
> WARNING 25P01: SET CONSTRAINTS can only be used in transaction blocks
SET CONSTRAINTS nothing DEFERRED;
> WARNING 25P01: SET CONSTRAINTS can only be used in transaction blocks
> ERROR 42704: constraint "nothing" does not exist
SET CONSTRAINTS parent_pkey DEFERRED;
> WARNING 25P01: SET CONSTRAINTS can only be used in transaction blocks
> ERROR 42809: constraint "parent_pkey" is not deferrable
SET CONSTRAINTS parent_pkey IMMEDIATE;
> WARNING 25P01: SET CONSTRAINTS can only be used in transaction blocks
BEGIN;
SET CONSTRAINTS public.soon DEFERRED;
INSERT INTO child (soon) VALUES (9);
> (1)
SET CONSTRAINTS late IMMEDIATE;
SAVEPOINT s;
SET CONSTRAINTS ALL IMMEDIATE;
> ERROR 23503: insert or update on table "child" violates foreign key constraint "soon"
> DETAIL: Key (soon)=(9) is not present in table "parent".
> NAMES: public, child, soon
ROLLBACK TO s;
INSERT INTO child (soon) VALUES (8);
> (1)
SAVEPOINT t;
INSERT INTO child (late) VALUES (7);
> ERROR 23503: insert or update on table "child" violates foreign key constraint "late"
> DETAIL: Key (late)=(7) is not present in table "parent".
> NAMES: public, child, late
ROLLBACK TO t;
INSERT INTO parent VALUES (8);
> (1)
COMMIT;
> ERROR 23503: insert or update on table "child" violates foreign key constraint "soon"
> DETAIL: Key (soon)=(9) is not present in table "parent".
> NAMES: public, child, soon
BEGIN;
SAVEPOINT s;
INSERT INTO child (late) VALUES (9);
> (1)
ROLLBACK TO s;
COMMIT;

-- A check that passed in a subtransaction is due again after its rollback.
BEGIN;
INSERT INTO child (late) VALUES (9);
> (1)
SAVEPOINT s;
INSERT INTO parent VALUES (9);
> (1)
SET CONSTRAINTS ALL IMMEDIATE;
ROLLBACK TO s;
COMMIT;
> ERROR 23503: insert or update on table "child" violates foreign key constraint "late"
> DETAIL: Key (late)=(9) is not present in table "parent".
> NAMES: public, child, late

-- Pending checks keep a table from being changed.
BEGIN;
INSERT INTO child (late) VALUES (1);
> (1)
SAVEPOINT s;
ALTER TABLE child ADD x int;
> ERROR 55006: cannot ALTER TABLE "child" because it has pending trigger events
ROLLBACK TO s;
TRUNCATE child;
> ERROR 55006: cannot TRUNCATE "child" because it has pending trigger events
ROLLBACK TO s;
CREATE INDEX ON child (late);
> ERROR 55006: cannot CREATE INDEX "child" because it has pending trigger events
ROLLBACK TO s;
DROP TABLE child;
> ERROR 55006: cannot DROP TABLE "child" because it has pending trigger events
ROLLBACK TO s;
ALTER TABLE child RENAME late TO later;
ALTER TABLE parent ADD x int;
SET CONSTRAINTS ALL IMMEDIATE;
ALTER TABLE child ADD x int;
ROLLBACK;
BEGIN;
DELETE FROM parent WHERE id = 3;
> (1)
ALTER TABLE child DROP CONSTRAINT late;
> ERROR 55006: cannot ALTER TABLE "parent" because it has pending trigger events
ROLLBACK;
ALTER TABLE child ALTER CONSTRAINT late NOT DEFERRABLE, ALTER CONSTRAINT soon INITIALLY DEFERRED;
BEGIN;
INSERT INTO child (soon) VALUES (9);
> (1)
INSERT INTO child (late) VALUES (9);
> ERROR 23503: insert or update on table "child" violates foreign key constraint "late"
> DETAIL: Key (late)=(9) is not present in table "parent".
> NAMES: public, child, late
ROLLBACK;

-- A deferrable unique constraint is checked at the end of the statement, or at commit.
CREATE TABLE seat (n int PRIMARY KEY DEFERRABLE, who text UNIQUE INITIALLY DEFERRED, note text);
INSERT INTO seat VALUES (1, 'a'), (2, 'b');
> (2)
UPDATE seat SET n = n + 1;
> (2)
UPDATE seat SET n = 1;
> ERROR 23505: duplicate key value violates unique constraint "seat_pkey"
> DETAIL: Key (n)=(1) already exists.
> NAMES: public, seat, seat_pkey
BEGIN;
UPDATE seat SET who = 'b' WHERE n = 2;
> (1)
UPDATE seat SET who = 'a' WHERE n = 3;
> (1)
COMMIT;
BEGIN;
INSERT INTO seat VALUES (4, 'a');
> (1)
UPDATE seat SET note = 'moved within its page' WHERE n = 4;
> (1)
COMMIT;
> ERROR 23505: duplicate key value violates unique constraint "seat_who_key"
> DETAIL: Key (who)=(a) already exists.
> NAMES: public, seat, seat_who_key
BEGIN;
SET CONSTRAINTS seat_pkey DEFERRED;
INSERT INTO seat VALUES (2, 'c');
> (1)
SELECT * FROM seat WHERE n = 2 ORDER BY who;
> n | who | note
> 2 | b | NULL
> 2 | c | NULL
SET CONSTRAINTS seat_pkey IMMEDIATE;
> ERROR 23505: duplicate key value violates unique constraint "seat_pkey"
> DETAIL: Key (n)=(2) already exists.
> NAMES: public, seat, seat_pkey
ROLLBACK;
BEGIN;
INSERT INTO seat VALUES (4, 'a');
> (1)
ALTER TABLE seat DROP CONSTRAINT seat_who_key;
> ERROR 55006: cannot ALTER TABLE "seat" because it has pending trigger events
ROLLBACK;
INSERT INTO seat VALUES (2) ON CONFLICT (n) DO NOTHING;
> ERROR 55000: ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters
> NAMES: public, seat, seat_pkey
CREATE TABLE ticket (n int REFERENCES seat);
> ERROR 55000: cannot use a deferrable primary key for referenced table "seat"
CREATE TABLE ticket (who text REFERENCES seat (who));
> ERROR 55000: cannot use a deferrable unique constraint for referenced table "seat"
