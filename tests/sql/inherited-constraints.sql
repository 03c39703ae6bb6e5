-- A child has its parent's collations.
CREATE TABLE named (name text COLLATE "C");
CREATE TABLE other_named (name text COLLATE "POSIX");
CREATE TABLE nick () INHERITS (named);
SELECT collation_name FROM information_schema.columns WHERE table_name = 'nick';
> collation_name
> C
CREATE TABLE clash (name text COLLATE "POSIX") INHERITS (named);
> NOTICE 00000: merging column "name" with inherited definition
> ERROR 42P21: column "name" has a collation conflict
> DETAIL: "C" versus "POSIX"
CREATE TABLE clash () INHERITS (named, other_named);
> NOTICE 00000: merging multiple inherited definitions of column "name"
> ERROR 42P21: inherited column "name" has a collation conflict
> DETAIL: "C" versus "POSIX"
ALTER TABLE other_named INHERIT named;
> ERROR 42P21: child table "other_named" has different collation for column "name"
ALTER TABLE nick ADD city text;
ALTER TABLE named ADD city text COLLATE "C";
> ERROR 42P21: child table "nick" has different collation for column "city"
> DETAIL: "C" versus "default"

-- Of two checks that merge, the child's may be the stricter one.
CREATE TABLE base (n int, CONSTRAINT loose CHECK (n > 0) NOT ENFORCED, CONSTRAINT firm CHECK (n < 9));
CREATE TABLE left_side () INHERITS (base);
CREATE TABLE right_side () INHERITS (base);
ALTER TABLE left_side ADD CONSTRAINT firm CHECK (n < 9) NOT ENFORCED;
> ERROR 42P17: constraint "firm" conflicts with NOT ENFORCED constraint on relation "left_side"
ALTER TABLE right_side ADD CONSTRAINT loose CHECK (n > 0);
> NOTICE 00000: merging constraint "loose" with inherited definition
INSERT INTO right_side VALUES (0);
> ERROR 23514: new row for relation "right_side" violates check constraint "loose"
> DETAIL: Failing row contains (0).
> NAMES: public, right_side, loose
CREATE TABLE both_sides (CONSTRAINT firm CHECK (n < 9)) INHERITS (left_side, right_side);
> NOTICE 00000: merging multiple inherited definitions of column "n"
> NOTICE 00000: merging constraint "firm" with inherited definition
INSERT INTO both_sides VALUES (0);
> ERROR 23514: new row for relation "both_sides" violates check constraint "loose"
> DETAIL: Failing row contains (0).
> NAMES: public, both_sides, loose
ALTER TABLE base ADD CONSTRAINT odd CHECK (n % 2 = 1) NOT VALID;
> NOTICE 00000: merging constraint "odd" with inherited definition
ALTER TABLE left_side ADD CONSTRAINT odd CHECK (n % 2 = 1);
> ERROR 42P17: constraint "odd" conflicts with NOT VALID constraint on relation "left_side"
SELECT conrelid::regclass::text AS name, conname, conislocal, coninhcount, conenforced, convalidated
FROM pg_constraint WHERE conname IN ('loose', 'firm', 'odd') ORDER BY 1, 2;
> name | conname | conislocal | coninhcount | conenforced | convalidated
> base | firm | t | 0 | t | t
> base | loose | t | 0 | f | f
> base | odd | t | 0 | t | f
> both_sides | firm | t | 2 | t | t
> both_sides | loose | f | 2 | t | t
> both_sides | odd | f | 2 | t | f
> left_side | firm | f | 1 | t | t
> left_side | loose | f | 1 | f | f
> left_side | odd | f | 1 | t | f
> right_side | firm | f | 1 | t | t
> right_side | loose | t | 1 | t | t
> right_side | odd | f | 1 | t | f

-- A partition's own index or key stands for its parent's only if the two are alike.
CREATE TABLE word (w text, owner int) PARTITION BY LIST (w);
CREATE TABLE word_a PARTITION OF word FOR VALUES IN ('a');
CREATE INDEX word_a_posix ON word_a (w COLLATE "POSIX");
CREATE INDEX word_a_plain ON word_a (w);
CREATE INDEX word_key ON word (w);
SELECT inhrelid::regclass FROM pg_inherits WHERE inhparent = 'word_key'::regclass;
> inhrelid
> word_a_plain
CREATE TABLE owner (id int PRIMARY KEY);
ALTER TABLE word ADD FOREIGN KEY (owner) REFERENCES owner ON DELETE SET NULL (owner, owner);
CREATE TABLE word_b (w text, owner int REFERENCES owner ON DELETE SET NULL NOT ENFORCED);
ALTER TABLE word ATTACH PARTITION word_b FOR VALUES IN ('b');
> ERROR 42P17: constraint "word_owner_fkey" enforceability conflicts with constraint "word_b_owner_fkey" on relation "word_b"
INSERT INTO owner VALUES (1);
> (1)
INSERT INTO word VALUES ('a', 1);
> (1)
DELETE FROM owner;
> (1)
SELECT * FROM word;
> w | owner
> a | NULL
ANALYZE word;
SELECT relpages, reltuples FROM pg_class WHERE relname = 'word';
> relpages | reltuples
> -1 | 1

-- A table that a key of the parent refers to cannot come below that parent.
CREATE TABLE tree (n int PRIMARY KEY) PARTITION BY LIST (n);
CREATE TABLE leaf PARTITION OF tree FOR VALUES IN (1);
CREATE TABLE forest (n int REFERENCES leaf) PARTITION BY LIST (n);
ALTER TABLE forest ATTACH PARTITION tree FOR VALUES IN (1);
> ERROR 55006: cannot ALTER TABLE "leaf" because it is being used by active queries in this session
CREATE TABLE by_row (a int, b int) PARTITION BY LIST (((a, b)));
> ERROR 42P16: partition key column 1 has pseudo-type record

-- TRUNCATE takes the tables that refer to its own in rounds, oldest first.
CREATE TABLE hub (id int PRIMARY KEY);
CREATE TABLE first_spoke (id int PRIMARY KEY);
CREATE TABLE rim (id int REFERENCES first_spoke);
CREATE TABLE second_spoke (id int REFERENCES hub);
ALTER TABLE first_spoke ADD FOREIGN KEY (id) REFERENCES hub;
TRUNCATE hub CASCADE;
> NOTICE 00000: truncate cascades to table "first_spoke"
> NOTICE 00000: truncate cascades to table "second_spoke"
> NOTICE 00000: truncate cascades to table "rim"
-- A definition says NO INHERIT, but not that of a key.
CREATE TABLE kept_back (a int CHECK (a > 0) NO INHERIT, b int NOT NULL NO INHERIT, c int UNIQUE);
ALTER TABLE kept_back ADD CHECK (c < 9) NO INHERIT NOT ENFORCED, ADD NOT NULL c NO INHERIT NOT VALID;
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'kept_back'::regclass ORDER BY conname;
> pg_get_constraintdef
> CHECK ((a > 0)) NO INHERIT
> NOT NULL b NO INHERIT
> CHECK ((c < 9)) NO INHERIT NOT ENFORCED
> UNIQUE (c)
> NOT NULL c NO INHERIT NOT VALID
