CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN code varchar(3) NOT NULL DEFAULT 'abc' CONSTRAINT lower CHECK (VALUE = lower(VALUE));
CREATE DOMAIN small AS positive CHECK (VALUE < 10);
CREATE DOMAIN list AS int[] CHECK (cardinality(VALUE) < 3);
CREATE DOMAIN bad AS record;
> ERROR 42804: "record" is not a valid base type for a domain
> POSITION: 22
CREATE DOMAIN bad AS int UNIQUE;
> ERROR 42601: unique constraints not possible for domains
> POSITION: 26
CREATE DOMAIN bad AS int NULL NOT NULL;
> ERROR 42601: conflicting NULL/NOT NULL constraints
> POSITION: 31
CREATE DOMAIN bad AS int DEFAULT true;
> ERROR 42804: column "bad" is of type integer but default expression is of type boolean
> HINT: You will need to rewrite or cast the expression.
CREATE DOMAIN bad AS int CHECK (other > 0);
> ERROR 42703: column "other" does not exist
SELECT 5::positive, pg_typeof(5::small), pg_typeof(5::small + 1), 'abcdef'::code, NULL::positive, ('{4,5}'::list)[2];
> positive | pg_typeof | pg_typeof | code | positive | list
> 5 | small | integer | abc | NULL | 5
SELECT pg_typeof(coalesce(1::small, 2::small)), pg_typeof(coalesce(1::small, 2)), pg_typeof(ARRAY[1::small]);
> pg_typeof | pg_typeof | pg_typeof
> small | integer | small[]
SELECT 0::small;
> ERROR 23514: value for domain small violates check constraint "positive_check"
> NAMES: public, positive_check
SELECT 10::small;
> ERROR 23514: value for domain small violates check constraint "small_check"
> NAMES: public, small_check
SELECT NULL::code;
> ERROR 23502: domain code does not allow null values
> NAMES: public
SELECT '{1,0}'::text::positive[];
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check
SELECT ARRAY[1, 0]::int[]::positive[];
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check
SELECT '{abcd}'::code[];
> ERROR 22001: value too long for type character varying(3)
> POSITION: 8
SELECT ARRAY[1, 2, 3]::list;
> ERROR 23514: value for domain list violates check constraint "list_check"
> NAMES: public, list_check
SELECT 1::positive(3);
> ERROR 42601: type modifier is not allowed for type "positive"
> POSITION: 11

CREATE TABLE t (id small PRIMARY KEY, c code, l list);
CREATE TABLE child (parent small REFERENCES t);
INSERT INTO t VALUES (1), (2);
> (2)
INSERT INTO t VALUES (3, DEFAULT, '{1}'), (4, 'x', NULL);
> (2)
INSERT INTO t VALUES (5, NULL);
> ERROR 23502: domain code does not allow null values
> NAMES: public
INSERT INTO t VALUES (5, 'long');
> ERROR 22001: value too long for type character varying(3)
INSERT INTO t VALUES (5, 'X');
> ERROR 23514: value for domain code violates check constraint "lower"
> NAMES: public, lower
INSERT INTO child VALUES (1), (9);
> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_parent_fkey"
> DETAIL: Key (parent)=(9) is not present in table "t".
> NAMES: public, child, child_parent_fkey
UPDATE t SET id = id - 1;
> ERROR 23514: value for domain small violates check constraint "positive_check"
> NAMES: public, positive_check
UPDATE t SET l[3] = 1 WHERE id = 3;
> ERROR 23514: value for domain list violates check constraint "list_check"
> NAMES: public, list_check
UPDATE t SET c = DEFAULT WHERE id = 4 AND 1 <> ALL (coalesce(l, '{}'));
> (1)
<5	ab
<6	AB
COPY t (id, c) FROM STDIN;
> ERROR 23514: value for domain code violates check constraint "lower"
> CONTEXT: COPY t, line 2, column c: "AB"
> NAMES: public, lower
<5	\N
COPY t (id, c) FROM STDIN;
> ERROR 23502: domain code does not allow null values
> CONTEXT: COPY t, line 1, column c: null input
> NAMES: public
<5
COPY t (id) FROM STDIN;
> (1)
SELECT * FROM t ORDER BY id;
> id | c | l
> 1 | abc | NULL
> 2 | abc | NULL
> 3 | abc | {1}
> 4 | abc | NULL
> 5 | abc | NULL

ALTER DOMAIN code DROP DEFAULT;
INSERT INTO t VALUES (6);
> ERROR 23502: domain code does not allow null values
> NAMES: public
ALTER DOMAIN code DROP NOT NULL;
INSERT INTO t VALUES (6);
> (1)
ALTER DOMAIN code SET NOT NULL;
> ERROR 23502: column "c" of table "t" contains null values
> NAMES: public, t, c
ALTER DOMAIN code SET DEFAULT 'z';
ALTER DOMAIN positive ADD CHECK (VALUE < 5);
> ERROR 23514: column "id" of table "t" contains values that violate the new constraint
> NAMES: public, t, id
ALTER DOMAIN positive ADD CONSTRAINT low CHECK (VALUE < 5) NOT VALID;
ALTER DOMAIN positive ADD CONSTRAINT low CHECK (true);
> ERROR 42710: constraint "low" for domain "positive" already exists
INSERT INTO t VALUES (7);
> ERROR 23514: value for domain small violates check constraint "low"
> NAMES: public, low
ALTER DOMAIN positive VALIDATE CONSTRAINT low;
> ERROR 23514: column "id" of table "t" contains values that violate the new constraint
> NAMES: public, t, id
ALTER DOMAIN positive RENAME CONSTRAINT low TO tiny;
COMMENT ON CONSTRAINT tiny ON DOMAIN positive IS 'under five';
SELECT contypid::regtype, conname, contype, conrelid, convalidated, pg_get_constraintdef(oid), obj_description(oid)
  FROM pg_constraint WHERE contypid > 16383 ORDER BY 2;
> contypid | conname | contype | conrelid | convalidated | pg_get_constraintdef | obj_description
> list | list_check | c | 0 | t | CHECK ((cardinality(VALUE) < 3)) | NULL
> code | lower | c | 0 | t | CHECK (((VALUE)::text = lower((VALUE)::text))) | NULL
> positive | positive_check | c | 0 | t | CHECK ((VALUE > 0)) | NULL
> small | small_check | c | 0 | t | CHECK (((VALUE)::integer < 10)) | NULL
> positive | tiny | c | 0 | f | CHECK ((VALUE < 5)) NOT VALID | under five
SELECT typname, typtype, typbasetype::regtype, typtypmod, typnotnull, typdefault, pg_get_expr(typdefaultbin, 0), typcategory
  FROM pg_type WHERE typtype = 'd' AND typnamespace = 'public'::regnamespace ORDER BY 1;
> typname | typtype | typbasetype | typtypmod | typnotnull | typdefault | pg_get_expr | typcategory
> code | d | character varying | 7 | f | 'z'::character varying | 'z'::character varying | S
> list | d | integer[] | -1 | f | NULL | NULL | A
> positive | d | integer | -1 | f | NULL | NULL | N
> small | d | positive | -1 | f | NULL | NULL | N
ALTER DOMAIN positive DROP CONSTRAINT low;
> ERROR 42704: constraint "low" of domain "positive" does not exist
ALTER DOMAIN positive DROP CONSTRAINT IF EXISTS low;
> NOTICE 00000: constraint "low" of domain "positive" does not exist, skipping
ALTER DOMAIN positive DROP CONSTRAINT tiny;

-- Checking stored values takes ShareLock, and a new column with constraints rewrites its table.
BEGIN;
ALTER DOMAIN positive ADD CHECK (VALUE < 100);
SELECT relation::regclass::text, mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation > 16383 ORDER BY 1;
> relation | mode
> child | ShareLock
> t | ShareLock
ROLLBACK;
CREATE DOMAIN plain AS int DEFAULT 7;
CREATE DOMAIN required AS int NOT NULL;
SET client_min_messages = debug1;
ALTER TABLE child ADD a plain;
ALTER TABLE child ADD b positive;
> DEBUG 00000: rewriting table "child"
ALTER TABLE child ALTER b TYPE int;
ALTER TABLE child ALTER b TYPE positive;
> DEBUG 00000: rewriting table "child"
RESET client_min_messages;
ALTER TABLE t ADD r required;
> ERROR 23502: domain required does not allow null values
> NAMES: public
ALTER TABLE t ADD p plain, ADD d code;
SELECT * FROM t WHERE id = 1;
> id | c | l | p | d
> 1 | abc | NULL | 7 | z

CREATE TABLE nested (a positive[]);
ALTER DOMAIN positive SET NOT NULL;
> ERROR 0A000: cannot alter type "positive" because column "nested.a" uses it
DROP DOMAIN positive;
> ERROR 2BP01: cannot drop type positive because other objects depend on it
> DETAIL: column a of table nested depends on type positive[]
> type small depends on type positive
> column id of table t depends on type small
> column parent of table child depends on type small
> column b of table child depends on type positive
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP DOMAIN plain, code CASCADE;
> NOTICE 00000: drop cascades to 4 other objects
> DETAIL: drop cascades to column d of table t
> drop cascades to column c of table t
> drop cascades to column p of table t
> drop cascades to column a of table child
SELECT * FROM t WHERE id = 1;
> id | l
> 1 | NULL
