CREATE TABLE note (id int PRIMARY KEY, body varchar(8) DEFAULT 'none', size int GENERATED ALWAYS AS (length(body)) STORED);

-- Text.
<1	a\tb\\
<2	\N
<3	\101\x42\é
<\.
<ignored
COPY note FROM STDIN;
> (3)
<4^M
<5^M
COPY note (id) FROM STDIN WHERE id > 4;
> (1)
<6|-
<7|nil
COPY note FROM STDIN (DELIMITER '|', NULL 'nil', DEFAULT '-');
> (2)
COPY note TO STDOUT;
> 1	a\tb\\
> 2	\N
> 3	AB<c3><a9>
> 5	none
> 6	none
> 7	\N
COPY note (body, id) TO STDOUT (HEADER, DELIMITER 'B', NULL '');
> bodyBid
> a\tb\\B1
> B2
> A\B<c3><a9>B3
> noneB5
> noneB6
> B7

-- CSV.
TRUNCATE note;
<id,body
<1,"a,""b"""
<2,
<3,""
<4,"two
<rows"
<5, x"y"z
COPY note FROM STDIN (FORMAT csv, HEADER match);
> (5)
<6;
<7;'it\'s'
COPY note FROM STDIN (FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\', FORCE_NOT_NULL (body));
> (2)
<8,""
COPY note FROM STDIN WITH CSV FORCE NULL body;
> (1)
COPY note TO STDOUT CSV HEADER;
> id,body
> 1,"a,""b"""
> 2,
> 3,""
> 4,"two
> rows"
> 5, xyz
> 6,""
> 7,it's
> 8,
COPY (SELECT size, body FROM note WHERE id < 3) TO STDOUT (FORMAT csv, FORCE_QUOTE *, NULL 'nil');
> "5","a,""b"""
> nil,nil
COPY (SELECT '\.') TO STDOUT CSV;
> "\."
COPY (DELETE FROM note WHERE id > 1 RETURNING id) TO STDOUT;
> 2
> 3
> 4
> 5
> 6
> 7
> 8
COPY (SELECT 1::int2, NULL::text) TO STDOUT (FORMAT binary);
> PGCOPY
> <ff><d>
> <0><0><0><0><0><0><0><0><0><0><2><0><0><0><2><0><1><ff><ff><ff><ff><ff><ff>

-- A bad line is named, and nothing is loaded.
<10	ok
<x	bad
COPY note FROM STDIN;
> ERROR 22P02: invalid input syntax for type integer: "x"
> CONTEXT: COPY note, line 2, column id: "x"
<10	far too long
COPY note FROM STDIN;
> ERROR 22001: value too long for type character varying(8)
> CONTEXT: COPY note, line 1, column body: "far too long"
<10	a	b
COPY note FROM STDIN;
> ERROR 22P04: extra data after last expected column
> CONTEXT: COPY note, line 1: "10	a	b"
<10	ok
<11
COPY note FROM STDIN;
> ERROR 22P04: missing data for column "body"
> CONTEXT: COPY note, line 2: "11"
<10,"a
<b"
<
COPY note FROM STDIN CSV;
> ERROR 22P04: missing data for column "body"
> CONTEXT: COPY note, line 2: ""
<\N	a
COPY note FROM STDIN;
> ERROR 23502: null value in column "id" of relation "note" violates not-null constraint
> DETAIL: Failing row contains (null, a, 1).
> CONTEXT: COPY note, line 1: "\N	a"
> NAMES: public, note, id
<10	a
<10	b
COPY note FROM STDIN;
> ERROR 23505: duplicate key value violates unique constraint "note_pkey"
> DETAIL: Key (id)=(10) already exists.
> CONTEXT: COPY note, line 2
> NAMES: public, note, note_pkey
<10	a
<11	b^M
COPY note FROM STDIN;
> ERROR 22P04: literal carriage return found in data
> HINT: Use "\r" to represent carriage return.
> CONTEXT: COPY note, line 2
<10,a^M
<11,b
COPY note FROM STDIN CSV;
> ERROR 22P04: unquoted newline found in data
> HINT: Use quoted CSV field to represent newline.
> CONTEXT: COPY note, line 2
<10	a\.b
COPY note FROM STDIN;
> ERROR 22P04: end-of-copy marker is not alone on its line
> CONTEXT: COPY note, line 1
<10	\xff
COPY note FROM STDIN;
> ERROR 22021: invalid byte sequence for encoding "UTF8": 0xff
> CONTEXT: COPY note, line 1: "10	\xff"
<id;body
COPY note FROM STDIN (FORMAT csv, HEADER match);
> ERROR 22P04: wrong number of fields in header line: got 1, expected 2
> CONTEXT: COPY note, line 1: "id;body"
<ID,body
COPY note FROM STDIN (FORMAT csv, HEADER match);
> ERROR 22P04: column name mismatch in header line field 1: got "ID", expected "id"
> CONTEXT: COPY note, line 1: "ID,body"
SELECT count(*) FROM note;
> count
> 1

-- Unless bad values may be skipped.
<x	a
<20	b
COPY note FROM STDIN (ON_ERROR ignore, LOG_VERBOSITY verbose);
> NOTICE 00000: skipping row due to data type incompatibility at line 1 for column "id": "x"
> CONTEXT: COPY note
> NOTICE 00000: 1 row was skipped due to data type incompatibility
> (1)
<x	a
<y	b
COPY note FROM STDIN (ON_ERROR ignore, REJECT_LIMIT 1);
> ERROR 22P02: skipped more than REJECT_LIMIT (1) rows due to data type incompatibility
> CONTEXT: COPY note, line 2, column id: "y"

-- Foreign keys are checked at the end.
CREATE TABLE tree (id int PRIMARY KEY, parent int REFERENCES tree);
<1	2
<2	1
COPY tree FROM STDIN;
> (2)
<3	4
COPY tree FROM STDIN;
> ERROR 23503: insert or update on table "tree" violates foreign key constraint "tree_parent_fkey"
> DETAIL: Key (parent)=(4) is not present in table "tree".
> NAMES: public, tree, tree_parent_fkey

-- FREEZE, on a heap that is new.
BEGIN;
TRUNCATE tree;
<9	\N
COPY tree FROM STDIN (FREEZE);
> (1)
COMMIT;

-- What cannot be copied, and options that do not go together.
CREATE VIEW seen AS TABLE note;
COPY seen TO STDOUT;
> ERROR 42809: cannot copy from view "seen"
> HINT: Try the COPY (SELECT ...) TO variant.
COPY (INSERT INTO note VALUES (99)) TO STDOUT;
> ERROR 0A000: COPY query must have a RETURNING clause
COPY note (size) TO STDOUT;
> ERROR 42P10: column "size" is a generated column
> DETAIL: Generated columns cannot be used in COPY.
COPY note (id, id) TO STDOUT;
> ERROR 42701: column "id" specified more than once
COPY note (nope) TO STDOUT;
> ERROR 42703: column "nope" of relation "note" does not exist
COPY note TO STDOUT (FORMAT xml);
> ERROR 22023: COPY format "xml" not recognized
> POSITION: 22
COPY note TO STDOUT (FORMAT csv, FORMAT text);
> ERROR 42601: conflicting or redundant options
> POSITION: 34
COPY note TO STDOUT (COLOUR);
> ERROR 42601: option "colour" not recognized
> POSITION: 22
COPY note TO STDOUT (QUOTE '"');
> ERROR 0A000: COPY QUOTE requires CSV mode
COPY note TO STDOUT (DELIMITER 'ab');
> ERROR 0A000: COPY delimiter must be a single one-byte character
COPY note TO STDOUT (DELIMITER 'a');
> ERROR 22023: COPY delimiter cannot be "a"
COPY note TO STDOUT (FORMAT csv, QUOTE ',');
> ERROR 22023: COPY delimiter and quote must be different
COPY note TO STDOUT (FORMAT csv, NULL 'a,b');
> ERROR 22023: COPY delimiter character must not appear in the NULL specification
COPY note TO STDOUT (FORMAT binary, NULL 'x');
> ERROR 42601: cannot specify NULL in BINARY mode
COPY note TO STDOUT (FORMAT binary, HEADER);
> ERROR 0A000: cannot specify HEADER in BINARY mode
COPY note TO STDOUT (FORMAT csv, FORCE_NULL (id));
> ERROR 22023: COPY FORCE_NULL cannot be used with COPY TO
COPY note (id) TO STDOUT (FORMAT csv, FORCE_QUOTE (body));
> ERROR 42P10: FORCE_QUOTE column "body" not referenced by COPY
COPY note TO STDOUT (HEADER match);
> ERROR 0A000: cannot use "match" with HEADER in COPY TO
COPY note TO STDOUT (DEFAULT 'x');
> ERROR 0A000: COPY DEFAULT cannot be used with COPY TO
COPY note TO STDOUT (FREEZE);
> ERROR 22023: COPY FREEZE cannot be used with COPY TO
COPY note TO STDOUT (ON_ERROR ignore);
> ERROR 22023: COPY ON_ERROR cannot be used with COPY TO
> POSITION: 22
COPY note TO STDOUT (REJECT_LIMIT 1);
> ERROR 22023: COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE
