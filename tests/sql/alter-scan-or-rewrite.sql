-- Which changes read or rewrite the rows. The tables have no index or TOAST table, of which PostgreSQL says more.
CREATE SEQUENCE s;
CREATE TABLE a (id int);
CREATE TABLE b (id int, code varchar(10), price numeric(6,2), at timestamp(3), span interval(2), flag char(2));
CREATE TABLE wide (code varchar(10), note text, tags varchar(5)[]);
CREATE TABLE parent (id int PRIMARY KEY, code varchar(10) UNIQUE);
CREATE TABLE child (id int, code varchar(10));
CREATE TABLE c (a int, b int, c int, d int, e int);
INSERT INTO a VALUES (1);
> (1)
SET TimeZone = 'UTC';
SET client_min_messages = debug1;

-- New columns.
ALTER TABLE a ADD plain int;
ALTER TABLE a ADD constant int NOT NULL DEFAULT 1;
ALTER TABLE a ADD stable timestamptz NOT NULL DEFAULT now();
ALTER TABLE a ADD volatile float8 DEFAULT random();
> DEBUG 00000: rewriting table "a"
ALTER TABLE a ADD folded float8 DEFAULT coalesce(1, random());
ALTER TABLE a ADD counted int DEFAULT nextval('s');
> DEBUG 00000: rewriting table "a"
ALTER TABLE a ADD stored int GENERATED ALWAYS AS (id) STORED;
> DEBUG 00000: rewriting table "a"
ALTER TABLE a ADD virtual int GENERATED ALWAYS AS (id);
ALTER TABLE a ADD required int GENERATED ALWAYS AS (id) NOT NULL;
> DEBUG 00000: verifying table "a"
ALTER TABLE a ADD checked int CHECK (checked > 0);
> DEBUG 00000: verifying table "a"
ALTER TABLE b ADD required int NOT NULL;
> DEBUG 00000: verifying table "b"
ALTER TABLE a ALTER stored SET EXPRESSION AS (id + 1);
> DEBUG 00000: rewriting table "a"
ALTER TABLE a DROP checked, ALTER virtual SET EXPRESSION AS (id + 1);
ALTER TABLE a ALTER required SET EXPRESSION AS (id + 1);
> DEBUG 00000: verifying table "a"
ALTER TABLE a ALTER virtual TYPE bigint;
ALTER TABLE a ALTER required TYPE bigint;
ALTER TABLE a ALTER stored TYPE int;
ALTER TABLE a ALTER plain SET DEFAULT random(), ALTER stored DROP EXPRESSION;

-- Types.
ALTER TABLE b ALTER id TYPE int;
ALTER TABLE b ALTER id TYPE int USING id;
ALTER TABLE b ALTER id TYPE int USING id + 0;
> DEBUG 00000: rewriting table "b"
ALTER TABLE b ALTER id TYPE oid;
ALTER TABLE b ALTER id TYPE bigint;
> DEBUG 00000: rewriting table "b"
ALTER TABLE b ALTER code TYPE varchar(20);
ALTER TABLE b ALTER code TYPE varchar(30) USING code::varchar(25);
ALTER TABLE b ALTER code TYPE varchar(30) USING code::text;
> DEBUG 00000: rewriting table "b"
ALTER TABLE b ALTER code TYPE varchar(5);
> DEBUG 00000: rewriting table "b"
ALTER TABLE b ALTER flag TYPE char(3);
> DEBUG 00000: rewriting table "b"
ALTER TABLE b ALTER price TYPE numeric(8,2);
ALTER TABLE b ALTER price TYPE numeric(9,3);
> DEBUG 00000: rewriting table "b"
ALTER TABLE b ALTER span TYPE interval(4);
ALTER TABLE b ALTER span TYPE interval day;
> DEBUG 00000: rewriting table "b"
ALTER TABLE b ALTER at TYPE timestamp(5);
ALTER TABLE b ALTER at TYPE timestamptz(5);
> DEBUG 00000: rewriting table "b"
ALTER TABLE b ALTER at TYPE timestamp;
SET TimeZone = 'Europe/London';
ALTER TABLE b ALTER at TYPE timestamptz;
> DEBUG 00000: rewriting table "b"
ALTER TABLE wide ALTER code TYPE text, ALTER note TYPE varchar, ALTER tags TYPE varchar[];
ALTER TABLE wide ALTER code TYPE bpchar;

-- Constraints.
ALTER TABLE b ADD CONSTRAINT filled CHECK (code <> '') NOT VALID;
ALTER TABLE b ALTER code TYPE varchar(6);
ALTER TABLE b VALIDATE CONSTRAINT filled;
> DEBUG 00000: verifying table "b"
ALTER TABLE b VALIDATE CONSTRAINT filled;
ALTER TABLE b ALTER code TYPE varchar(7);
> DEBUG 00000: verifying table "b"
ALTER TABLE b ADD CHECK (id > 0) NOT ENFORCED;
ALTER TABLE b ADD CHECK (id > 1), ALTER price SET NOT NULL;
> DEBUG 00000: verifying table "b"
ALTER TABLE b ALTER price TYPE numeric(10,3);
ALTER TABLE b ADD CHECK (id > 2), ALTER id TYPE int;
> DEBUG 00000: rewriting table "b"
ALTER TABLE c ADD CHECK (a > 0), ADD CHECK (b IS NOT NULL AND b > 0), ADD CHECK (NOT (c IS NULL OR a < 0));
> DEBUG 00000: verifying table "c"
ALTER TABLE c ADD CHECK (d IS NOT NULL) NOT VALID, ADD CHECK (e IS NOT NULL);
> DEBUG 00000: verifying table "c"
ALTER TABLE c ALTER a SET NOT NULL;
> DEBUG 00000: verifying table "c"
ALTER TABLE c ALTER a SET NOT NULL;
ALTER TABLE c ALTER b SET NOT NULL, ALTER c SET NOT NULL;
> DEBUG 00000: existing constraints on column "c.b" are sufficient to prove that it does not contain nulls
> DEBUG 00000: existing constraints on column "c.c" are sufficient to prove that it does not contain nulls
ALTER TABLE c ALTER d SET NOT NULL;
> DEBUG 00000: verifying table "c"
ALTER TABLE c ADD CONSTRAINT later NOT NULL e NOT VALID;
ALTER TABLE c VALIDATE CONSTRAINT later;
> DEBUG 00000: verifying table "c"
ALTER TABLE c ALTER b DROP NOT NULL, DROP CONSTRAINT c_b_check, ALTER b SET NOT NULL;
> DEBUG 00000: verifying table "c"

-- Foreign keys.
ALTER TABLE child ADD FOREIGN KEY (id) REFERENCES parent NOT VALID;
ALTER TABLE child VALIDATE CONSTRAINT child_id_fkey;
> DEBUG 00000: validating foreign key constraint "child_id_fkey"
ALTER TABLE child ADD FOREIGN KEY (code) REFERENCES parent (code);
> DEBUG 00000: validating foreign key constraint "child_code_fkey"
ALTER TABLE child ADD a int REFERENCES parent;
ALTER TABLE child ADD b int DEFAULT NULL REFERENCES parent;
> DEBUG 00000: validating foreign key constraint "child_b_fkey"
ALTER TABLE child DROP a, DROP b;
ALTER TABLE child ALTER code TYPE varchar(20);
ALTER TABLE parent ALTER code TYPE varchar(20);
ALTER TABLE child ALTER id TYPE bigint;
> DEBUG 00000: rewriting table "child"
> DEBUG 00000: validating foreign key constraint "child_id_fkey"
ALTER TABLE child ALTER CONSTRAINT child_id_fkey NOT ENFORCED;
ALTER TABLE child ALTER CONSTRAINT child_id_fkey ENFORCED;
> DEBUG 00000: validating foreign key constraint "child_id_fkey"

-- Storage.
ALTER TABLE c SET UNLOGGED;
> DEBUG 00000: rewriting table "c"
ALTER TABLE c SET UNLOGGED;
ALTER TABLE c SET LOGGED;
> DEBUG 00000: rewriting table "c"
ALTER TABLE c SET (fillfactor = 50), SET ACCESS METHOD heap, SET TABLESPACE pg_default, SET WITHOUT OIDS;
