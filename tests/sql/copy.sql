CREATE TABLE note (id int PRIMARY KEY, body varchar(8) DEFAULT 'none', size int GENERATED ALWAYS AS (length(body)) STORED);

-- Text.
<1	a\tb\\
<2	\N
<3	\101\x42\é
<\.
<ignored
COPY note FROM STDIN;
<4^M
<5^M
COPY note (id) FROM STDIN WHERE id > 4;
<6|-
<7|nil
COPY note FROM STDIN (DELIMITER '|', NULL 'nil', DEFAULT '-');
COPY note TO STDOUT;
COPY note (body, id) TO STDOUT (HEADER, DELIMITER 'B', NULL '');

-- CSV.
TRUNCATE note;
<id,body
<1,"a,""b"""
<2,
<3,""
<4,"two
<lines"
<5, x"y"z
COPY note FROM STDIN (FORMAT csv, HEADER match);
<6;
<7;'it\'s'
COPY note FROM STDIN (FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\', FORCE_NOT_NULL (body));
<8,""
COPY note FROM STDIN WITH CSV FORCE NULL body;
COPY note TO STDOUT CSV HEADER;
COPY (SELECT size, body FROM note WHERE id < 3) TO STDOUT (FORMAT csv, FORCE_QUOTE *, NULL 'nil');
COPY (SELECT '\.') TO STDOUT CSV;
COPY (DELETE FROM note WHERE id > 1 RETURNING id) TO STDOUT;
COPY (SELECT 1::int2, NULL::text) TO STDOUT (FORMAT binary);

-- A bad line is named, and nothing is loaded.
<10	ok
<x	bad
COPY note FROM STDIN;
<10	far too long
COPY note FROM STDIN;
<10	a	b
COPY note FROM STDIN;
<10	ok
<11
COPY note FROM STDIN;
<10,"a
<b"
<
COPY note FROM STDIN CSV;
<\N	a
COPY note FROM STDIN;
<10	a
<10	b
COPY note FROM STDIN;
<10	a
<11	b^M
COPY note FROM STDIN;
<10,a^M
<11,b
COPY note FROM STDIN CSV;
<10	a\.b
COPY note FROM STDIN;
<10	\xff
COPY note FROM STDIN;
<id;body
COPY note FROM STDIN (FORMAT csv, HEADER match);
<ID,body
COPY note FROM STDIN (FORMAT csv, HEADER match);
SELECT count(*) FROM note;

-- Unless bad values may be skipped.
<x	a
<20	b
COPY note FROM STDIN (ON_ERROR ignore, LOG_VERBOSITY verbose);
<x	a
<y	b
COPY note FROM STDIN (ON_ERROR ignore, REJECT_LIMIT 1);

-- Foreign keys are checked at the end.
CREATE TABLE tree (id int PRIMARY KEY, parent int REFERENCES tree);
<1	2
<2	1
COPY tree FROM STDIN;
<3	4
COPY tree FROM STDIN;

-- FREEZE needs a heap that is new.
<9	\N
COPY tree FROM STDIN (FREEZE);
BEGIN;
TRUNCATE tree;
<9	\N
COPY tree FROM STDIN (FREEZE);
COMMIT;

-- What cannot be copied, and options that do not go together.
CREATE VIEW seen AS TABLE note;
COPY seen TO STDOUT;
COPY (INSERT INTO note VALUES (99)) TO STDOUT;
COPY note (size) TO STDOUT;
COPY note (id, id) TO STDOUT;
COPY note (nope) TO STDOUT;
COPY note TO STDOUT (FORMAT xml);
COPY note TO STDOUT (FORMAT csv, FORMAT text);
COPY note TO STDOUT (COLOUR);
COPY note TO STDOUT (QUOTE '"');
COPY note TO STDOUT (DELIMITER 'ab');
COPY note TO STDOUT (DELIMITER 'a');
COPY note TO STDOUT (FORMAT csv, QUOTE ',');
COPY note TO STDOUT (FORMAT csv, NULL 'a,b');
COPY note TO STDOUT (FORMAT binary, NULL 'x');
COPY note TO STDOUT (FORMAT binary, HEADER);
COPY note TO STDOUT (FORMAT csv, FORCE_NULL (id));
COPY note (id) TO STDOUT (FORMAT csv, FORCE_QUOTE (body));
COPY note TO STDOUT (HEADER match);
COPY note TO STDOUT (DEFAULT 'x');
COPY note TO STDOUT (FREEZE);
COPY note TO STDOUT (ON_ERROR ignore);
COPY note TO STDOUT (REJECT_LIMIT 1);
