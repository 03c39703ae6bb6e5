CREATE TABLE t (id int, a int, b text);
INSERT INTO t VALUES (1, -1, 'x'), (2, NULL, 'x');
> (2)

-- NOT VALID checks only new rows, and NOT ENFORCED none.
ALTER TABLE t ADD CHECK (a > 0);
> ERROR 23514: check constraint "t_a_check" of relation "t" is violated by some row
> NAMES: public, t, t_a_check
ALTER TABLE t ADD CONSTRAINT positive CHECK (a > 0) NOT VALID, ADD CONSTRAINT loose CHECK (id > 5) NOT ENFORCED;
INSERT INTO t VALUES (3, 0);
> ERROR 23514: new row for relation "t" violates check constraint "positive"
> DETAIL: Failing row contains (3, 0, null).
> NAMES: public, t, positive
ALTER TABLE t VALIDATE CONSTRAINT positive;
> ERROR 23514: check constraint "positive" of relation "t" is violated by some row
> NAMES: public, t, positive
ALTER TABLE t VALIDATE CONSTRAINT loose;
> ERROR 55000: cannot validate NOT ENFORCED constraint
ALTER TABLE t VALIDATE CONSTRAINT nothing;
> ERROR 42704: constraint "nothing" of relation "t" does not exist
ALTER TABLE t ADD CONSTRAINT positive CHECK (a > 1);
> ERROR 42710: constraint "positive" for relation "t" already exists
ALTER TABLE t ADD CONSTRAINT positive UNIQUE (id);
> ERROR 42710: constraint "positive" for relation "t" already exists
UPDATE t SET a = 1 WHERE id = 1;
> (1)
ALTER TABLE t VALIDATE CONSTRAINT positive;
ALTER TABLE t ALTER CONSTRAINT positive DEFERRABLE;
> ERROR 42809: constraint "positive" of relation "t" is not a foreign key constraint
ALTER TABLE t ALTER CONSTRAINT loose ENFORCED;
> ERROR 42809: cannot alter enforceability of constraint "loose" of relation "t"
ALTER TABLE t ALTER CONSTRAINT loose NO INHERIT;
> ERROR 42809: constraint "loose" of relation "t" is not a not-null constraint
ALTER TABLE t RENAME CONSTRAINT positive TO loose;
> ERROR 42710: constraint "loose" for relation "t" already exists
ALTER TABLE t RENAME CONSTRAINT nothing TO x;
> ERROR 42704: constraint "nothing" for table "t" does not exist
ALTER TABLE t RENAME CONSTRAINT positive TO above_zero;
INSERT INTO t VALUES (3, 0);
> ERROR 23514: new row for relation "t" violates check constraint "above_zero"
> DETAIL: Failing row contains (3, 0, null).
> NAMES: public, t, above_zero
ALTER TABLE t DROP CONSTRAINT nothing;
> ERROR 42704: constraint "nothing" of relation "t" does not exist
ALTER TABLE t DROP CONSTRAINT IF EXISTS nothing, DROP CONSTRAINT above_zero;
> NOTICE 00000: constraint "nothing" of relation "t" does not exist, skipping

-- NOT NULL is a constraint with a name.
ALTER TABLE t ALTER a SET NOT NULL;
> ERROR 23502: column "a" of relation "t" contains null values
> NAMES: public, t, a
ALTER TABLE t ALTER ctid SET NOT NULL;
> ERROR 0A000: cannot alter system column "ctid"
ALTER TABLE t ADD NOT NULL ctid;
> ERROR 0A000: cannot add not-null constraint on system column "ctid"
ALTER TABLE t ADD NOT NULL nothing;
> ERROR 42703: column "nothing" of relation "t" does not exist
ALTER TABLE t ADD CONSTRAINT has_a NOT NULL a NOT VALID;
INSERT INTO t VALUES (3);
> ERROR 23502: null value in column "a" of relation "t" violates not-null constraint
> DETAIL: Failing row contains (3, null, null).
> NAMES: public, t, a
ALTER TABLE t ADD NOT NULL a;
> ERROR 55000: incompatible NOT VALID constraint "has_a" on relation "t"
> HINT: You might need to validate it using ALTER TABLE ... VALIDATE CONSTRAINT.
ALTER TABLE t ADD NOT NULL a NOT VALID;
ALTER TABLE t ADD CONSTRAINT again NOT NULL a NOT VALID;
> ERROR 55000: cannot create not-null constraint "again" on column "a" of table "t"
> DETAIL: A not-null constraint named "has_a" already exists for this column.
ALTER TABLE t ADD PRIMARY KEY (a);
> ERROR 55000: cannot create primary key on column "a"
> DETAIL: The constraint "has_a" on column "a" of table "t", marked NOT VALID, is incompatible with a primary key.
> HINT: You might need to validate it using ALTER TABLE ... VALIDATE CONSTRAINT.
ALTER TABLE t ALTER a ADD GENERATED ALWAYS AS IDENTITY;
> ERROR 55000: incompatible NOT VALID constraint "has_a" on relation "t"
> HINT: You might need to validate it using ALTER TABLE ... VALIDATE CONSTRAINT.
ALTER TABLE t ALTER a SET NOT NULL;
> ERROR 23502: column "a" of relation "t" contains null values
> NAMES: public, t, a
ALTER TABLE t ALTER id TYPE bigint;
ALTER TABLE t ALTER a TYPE bigint;
ALTER TABLE t VALIDATE CONSTRAINT has_a;
> ERROR 23502: column "a" of relation "t" contains null values
> NAMES: public, t, a
UPDATE t SET a = 2 WHERE id = 2;
> (1)
ALTER TABLE t ALTER a SET NOT NULL, ALTER CONSTRAINT has_a NO INHERIT;
ALTER TABLE t ADD NOT NULL a;
> ERROR 55000: cannot change NO INHERIT status of NOT NULL constraint "has_a" on relation "t"
> HINT: You might need to make the existing constraint inheritable using ALTER TABLE ... ALTER CONSTRAINT ... INHERIT.
ALTER TABLE t ALTER a SET NOT NULL;
> ERROR 0A000: cannot change NO INHERIT status of NOT NULL constraint "has_a" on relation "t"
ALTER TABLE t ADD PRIMARY KEY (a);
> ERROR 55000: cannot create primary key on column "a"
> DETAIL: The constraint "has_a" on column "a" of table "t", marked NO INHERIT, is incompatible with a primary key.
> HINT: You might need to make the existing constraint inheritable using ALTER TABLE ... ALTER CONSTRAINT ... INHERIT.
SELECT conname, convalidated, conenforced, connoinherit FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1;
> conname | convalidated | conenforced | connoinherit
> has_a | t | t | t
> loose | f | f | f
ALTER TABLE t DROP CONSTRAINT has_a, ALTER b DROP NOT NULL;
INSERT INTO t VALUES (3);
> (1)

-- Keys.
ALTER TABLE t ADD UNIQUE (b);
> ERROR 23505: could not create unique index "t_b_key"
> DETAIL: Key (b)=(x) is duplicated.
> NAMES: public, t, t_b_key
ALTER TABLE t ADD PRIMARY KEY (a);
> ERROR 23502: column "a" of relation "t" contains null values
> NAMES: public, t, a
ALTER TABLE t ADD PRIMARY KEY (nothing);
> ERROR 42703: column "nothing" of relation "t" does not exist
ALTER TABLE t ADD UNIQUE (nothing);
> ERROR 42703: column "nothing" named in key does not exist
ALTER TABLE t ADD UNIQUE (id, id);
> ERROR 42701: column "id" appears twice in unique constraint
> POSITION: 19
ALTER TABLE t ADD PRIMARY KEY (id), ADD UNIQUE (id), ADD UNIQUE (id);
ALTER TABLE t ADD PRIMARY KEY (id);
> ERROR 42P16: multiple primary keys for table "t" are not allowed
ALTER TABLE t ALTER id DROP NOT NULL;
> ERROR 42P16: column "id" is in a primary key
ALTER TABLE t DROP CONSTRAINT t_id_not_null;
> ERROR 42P16: column "id" is in a primary key
ALTER TABLE t VALIDATE CONSTRAINT t_pkey;
> ERROR 42809: cannot validate constraint "t_pkey" of relation "t"
> DETAIL: This operation is not supported for this type of constraint.
ALTER TABLE t RENAME CONSTRAINT t_id_key TO by_constraint;
ALTER INDEX t_id_key1 RENAME TO by_index;
ALTER INDEX by_index RENAME TO loose;
> ERROR 42710: constraint "loose" for relation "t" already exists
ALTER TABLE t RENAME CONSTRAINT by_index TO t;
> ERROR 42P07: relation "t" already exists
DROP INDEX by_constraint;
> ERROR 2BP01: cannot drop index by_constraint because constraint by_constraint on table t requires it
> HINT: You can drop constraint by_constraint on table t instead.
ALTER TABLE t DROP CONSTRAINT by_index, DROP CONSTRAINT by_constraint, DROP CONSTRAINT t_pkey;
INSERT INTO t VALUES (NULL);
> ERROR 23502: null value in column "id" of relation "t" violates not-null constraint
> DETAIL: Failing row contains (null, null, null).
> NAMES: public, t, id

-- USING INDEX needs the index that the constraint would have built.
CREATE INDEX plain ON t (id);
CREATE UNIQUE INDEX computed ON t ((id + 1));
CREATE UNIQUE INDEX partial ON t (id) WHERE a > 0;
CREATE UNIQUE INDEX backwards ON t (a, id DESC);
CREATE UNIQUE INDEX one_null ON t (id) NULLS NOT DISTINCT;
CREATE UNIQUE INDEX on_a ON t (a);
CREATE TABLE other (id int UNIQUE, a int);
CREATE UNIQUE INDEX foreign_a ON other (a);
ALTER TABLE t ADD UNIQUE USING INDEX nothing;
> ERROR 42704: index "nothing" does not exist
> POSITION: 19
ALTER TABLE t ADD UNIQUE USING INDEX other;
> ERROR 42809: "other" is not an index
ALTER TABLE t ADD UNIQUE USING INDEX other_id_key;
> ERROR 55000: index "other_id_key" is already associated with a constraint
> POSITION: 19
ALTER TABLE t ADD UNIQUE USING INDEX foreign_a;
> ERROR 55000: index "foreign_a" does not belong to table "t"
> POSITION: 19
ALTER TABLE t ADD UNIQUE USING INDEX plain;
> ERROR 42809: "plain" is not a unique index
> DETAIL: Cannot create a primary key or unique constraint using such an index.
> POSITION: 19
ALTER TABLE t ADD UNIQUE USING INDEX computed;
> ERROR 42809: index "computed" contains expressions
> DETAIL: Cannot create a primary key or unique constraint using such an index.
> POSITION: 19
ALTER TABLE t ADD UNIQUE USING INDEX partial;
> ERROR 42809: "partial" is a partial index
> DETAIL: Cannot create a primary key or unique constraint using such an index.
> POSITION: 19
ALTER TABLE t ADD UNIQUE USING INDEX backwards;
> ERROR 42809: index "backwards" column number 2 does not have default sorting behavior
> DETAIL: Cannot create a primary key or unique constraint using such an index.
> POSITION: 19
ALTER TABLE t ADD PRIMARY KEY USING INDEX one_null;
> ERROR 42P16: primary keys cannot use NULLS NOT DISTINCT indexes
ALTER TABLE t ADD PRIMARY KEY USING INDEX on_a;
> ERROR 23502: column "a" of relation "t" contains null values
> NAMES: public, t, a
DELETE FROM t WHERE a IS NULL;
> (1)
ALTER TABLE t ADD CONSTRAINT main PRIMARY KEY USING INDEX on_a DEFERRABLE;
> NOTICE 00000: ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index "on_a" to "main"
UPDATE t SET a = a + 1;
> (2)
INSERT INTO t VALUES (7, 2);
> ERROR 23505: duplicate key value violates unique constraint "main"
> DETAIL: Key (a)=(2) already exists.
> NAMES: public, t, main
INSERT INTO t VALUES (7, NULL);
> ERROR 23502: null value in column "a" of relation "t" violates not-null constraint
> DETAIL: Failing row contains (7, null, null).
> NAMES: public, t, a
