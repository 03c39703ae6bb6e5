CREATE TABLE t (id int PRIMARY KEY, note varchar(9) DEFAULT 'none', n int CHECK (n > 0));
-- Escapes, nulls and the end marker.
<1	a\tb\\	\N
<2	\101\x42\q\\N	2
<3	two\
<lines	3
<\.
<ignored
COPY t FROM STDIN;
> (3)
<4^M
<5^M
COPY t (id) FROM STDIN;
> (2)
<6|D|nil
<7|\D|1
<8|left out|1
COPY t FROM STDIN (DELIMITER '|', NULL 'nil', DEFAULT 'D', ENCODING 'UTF-8') WHERE id < 8;
> (2)
COPY t TO STDOUT;
> 1	a\tb\\	\N
> 2	ABq\\N	2
> 3	two\nlines	3
> 4	none	\N
> 5	none	\N
> 6	none	\N
> 7	D	1
COPY t (note, id) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE (id));
> note,id
> a	b\,"1"
> ABq\N,"2"
> "two
> lines","3"
> none,"4"
> none,"5"
> none,"6"
> D,"7"
COPY (SELECT 'a"b''c', '', NULL, 'x;y') TO STDOUT (FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\');
> 'a"b\'c';'';;'x;y'
COPY (SELECT '\.') TO STDOUT CSV;
> "\."
COPY (SELECT 1, NULL, 'ab') TO STDOUT (FORMAT binary);
> PGCOPY
> <ff><d>
> <0><0><0><0><0><0><0><0><0><0><3><0><0><0><4><0><0><0><1><ff><ff><ff><ff><0><0><0><2>ab<ff><ff>
COPY (DELETE FROM t RETURNING id) TO STDOUT;
> 1
> 2
> 3
> 4
> 5
> 6
> 7
-- CSV.
<id,note,n
<1,"a,""b""",
<2,"",2
<3,"x
<\.
<y"z,3
COPY t FROM STDIN (FORMAT csv, HEADER match);
> (3)
<4,,""
<5,"a\"b\\",5
COPY t FROM STDIN (FORMAT csv, ESCAPE '\', FORCE_NOT_NULL (note), FORCE_NULL (n));
> (2)
COPY t TO STDOUT;
> 1	a,"b"	\N
> 2		2
> 3	x\n\\.\nyz	3
> 4		\N
> 5	a"b\\	5
-- A bad line is reported with its place, and loads nothing.
<10	a	1
<11	b	x
COPY t FROM STDIN;
> ERROR 22P02: invalid input syntax for type integer: "x"
> CONTEXT: COPY t, line 2, column n: "x"
<10	much too long	1
COPY t FROM STDIN;
> ERROR 22001: value too long for type character varying(9)
> CONTEXT: COPY t, line 1, column note: "much too long"
<10	a
COPY t FROM STDIN;
> ERROR 22P04: missing data for column "n"
> CONTEXT: COPY t, line 1: "10	a"
<10	a	1	2
COPY t FROM STDIN;
> ERROR 22P04: extra data after last expected column
> CONTEXT: COPY t, line 1: "10	a	1	2"
<10	a	0
COPY t FROM STDIN;
> ERROR 23514: new row for relation "t" violates check constraint "t_n_check"
> DETAIL: Failing row contains (10, a, 0).
> CONTEXT: COPY t, line 1: "10	a	0"
> NAMES: public, t, t_n_check
<\N	a	1
COPY t FROM STDIN;
> ERROR 23502: null value in column "id" of relation "t" violates not-null constraint
> DETAIL: Failing row contains (null, a, 1).
> CONTEXT: COPY t, line 1: "\N	a	1"
> NAMES: public, t, id
<10	a	1
<1	a	1
COPY t FROM STDIN;
> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
> DETAIL: Key (id)=(1) already exists.
> CONTEXT: COPY t, line 2
> NAMES: public, t, t_pkey
<10	\377	1
COPY t FROM STDIN;
> ERROR 22021: invalid byte sequence for encoding "UTF8": 0xff
> CONTEXT: COPY t, line 1: "10	\377	1"
<10
<11^M
COPY t (id) FROM STDIN;
> ERROR 22P04: literal carriage return found in data
> HINT: Use "\r" to represent carriage return.
> CONTEXT: COPY t, line 2
<10^M
<11
COPY t (id) FROM STDIN CSV;
> ERROR 22P04: unquoted newline found in data
> HINT: Use quoted CSV field to represent newline.
> CONTEXT: COPY t, line 2
<10\.
COPY t (id) FROM STDIN;
> ERROR 22P04: end-of-copy marker is not alone on its line
> CONTEXT: COPY t, line 1
<10,a,1
<11,"open
COPY t FROM STDIN CSV;
> ERROR 22P04: unterminated CSV quoted field
> CONTEXT: COPY t, line 3: "11,"open
> "
<id,n,note
COPY t FROM STDIN (FORMAT csv, HEADER match);
> ERROR 22P04: column name mismatch in header line field 2: got "n", expected "note"
> CONTEXT: COPY t, line 1: "id,n,note"
<id
COPY t FROM STDIN (HEADER match);
> ERROR 22P04: wrong number of fields in header line: got 1, expected 3
> CONTEXT: COPY t, line 1: "id"
<10	a	D
COPY t FROM STDIN (DEFAULT 'D');
> ERROR 22P04: unexpected default marker in COPY data
> DETAIL: Column "n" has no default value.
> CONTEXT: COPY t, line 1: "10	a	D"
<text
COPY t FROM STDIN (FORMAT binary);
> ERROR 22P04: COPY file signature not recognized
SELECT count(*) FROM t;
> count
> 5
-- Unless bad rows are to be skipped.
<x
<10
<99999999999
COPY t (id) FROM STDIN (ON_ERROR ignore, LOG_VERBOSITY verbose);
> NOTICE 00000: skipping row due to data type incompatibility at line 1 for column "id": "x"
> CONTEXT: COPY t
> NOTICE 00000: skipping row due to data type incompatibility at line 3 for column "id": "99999999999"
> CONTEXT: COPY t
> NOTICE 00000: 2 rows were skipped due to data type incompatibility
> (1)
<x
<y
COPY t (id) FROM STDIN (ON_ERROR ignore, REJECT_LIMIT 1);
> ERROR 22P02: skipped more than REJECT_LIMIT (1) rows due to data type incompatibility
> CONTEXT: COPY t, line 2, column id: "y"
<x
COPY t (id) FROM STDIN (ON_ERROR ignore, LOG_VERBOSITY silent);
> (0)
-- Identity and generated columns, and foreign keys.
CREATE TABLE c (id int GENERATED ALWAYS AS IDENTITY, t int REFERENCES t, twice int GENERATED ALWAYS AS (t * 2) STORED);
<1
<2
COPY c (t) FROM STDIN;
> (2)
<50	3
COPY c FROM STDIN;
> (1)
<77
COPY c (t) FROM STDIN;
> ERROR 23503: insert or update on table "c" violates foreign key constraint "c_t_fkey"
> DETAIL: Key (t)=(77) is not present in table "t".
> NAMES: public, c, c_t_fkey
SELECT * FROM c;
> id | t | twice
> 1 | 1 | 2
> 2 | 2 | 4
> 50 | 3 | 6
COPY c (twice) TO STDOUT;
> ERROR 42P10: column "twice" is a generated column
> DETAIL: Generated columns cannot be used in COPY.
-- No index stays locked.
BEGIN;
COPY t (id) TO STDOUT;
> 1
> 2
> 3
> 4
> 5
> 10
<20
COPY t (id) FROM STDIN;
> (1)
SELECT relation::regclass, mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation >= 16384 ORDER BY 1, 2;
> relation | mode
> t | AccessShareLock
> t | RowExclusiveLock
ROLLBACK;
-- What is refused.
CREATE VIEW v AS SELECT 1;
COPY v TO STDOUT;
> ERROR 42809: cannot copy from view "v"
> HINT: Try the COPY (SELECT ...) TO variant.
COPY c_id_seq TO STDOUT;
> ERROR 42809: cannot copy from sequence "c_id_seq"
COPY t_pkey TO STDOUT;
> ERROR 42809: cannot open relation "t_pkey"
> DETAIL: This operation is not supported for indexes.
COPY t (id, id) TO STDOUT;
> ERROR 42701: column "id" specified more than once
COPY t (nothing) TO STDOUT;
> ERROR 42703: column "nothing" of relation "t" does not exist
COPY (DELETE FROM t) TO STDOUT;
> ERROR 0A000: COPY query must have a RETURNING clause
COPY t TO STDOUT (FORMAT xml);
> ERROR 22023: COPY format "xml" not recognized
> POSITION: 19
COPY t TO STDOUT (FORMAT csv, FORMAT csv);
> ERROR 42601: conflicting or redundant options
> POSITION: 31
COPY t TO STDOUT (COLOUR 'red');
> ERROR 42601: option "colour" not recognized
> POSITION: 19
COPY t TO STDOUT (QUOTE '"');
> ERROR 0A000: COPY QUOTE requires CSV mode
COPY t TO STDOUT (DELIMITER 'ab');
> ERROR 0A000: COPY delimiter must be a single one-byte character
COPY t TO STDOUT (DELIMITER 'a');
> ERROR 22023: COPY delimiter cannot be "a"
COPY t TO STDOUT (FORMAT csv, NULL ',');
> ERROR 22023: COPY delimiter character must not appear in the NULL specification
COPY t TO STDOUT (FORMAT binary, NULL '');
> ERROR 42601: cannot specify NULL in BINARY mode
COPY t TO STDOUT (HEADER match);
> ERROR 0A000: cannot use "match" with HEADER in COPY TO
COPY t TO STDOUT (FREEZE);
> ERROR 22023: COPY FREEZE cannot be used with COPY TO
COPY t TO STDOUT (ON_ERROR ignore);
> ERROR 22023: COPY ON_ERROR cannot be used with COPY TO
> POSITION: 19
COPY t (id) TO STDOUT (FORMAT csv, FORCE_QUOTE (n));
> ERROR 42P10: FORCE_QUOTE column "n" not referenced by COPY
CREATE ROLE copy_stranger;
SET ROLE copy_stranger;
COPY t TO STDOUT;
> ERROR 42501: permission denied for table t
RESET ROLE;
DROP ROLE copy_stranger;
