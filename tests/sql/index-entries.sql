-- An entry of a B-tree takes at most a third of a page, after compression.
CREATE FUNCTION noise(length int) RETURNS text IMMUTABLE
  RETURN left((SELECT string_agg(encode(sha256(n::text::bytea), 'base64'), '') FROM generate_series(1, 300) n), length);
CREATE TABLE page (title text PRIMARY KEY, body text, words text);
INSERT INTO page VALUES (noise(2692));
> (1)
INSERT INTO page VALUES (noise(2693));
> ERROR 54000: index row size 2712 exceeds btree version 4 maximum 2704 for index "page_pkey"
> DETAIL: Index row references tuple (0,2) in relation "page".
> HINT: Values larger than 1/3 of a buffer page cannot be indexed.
> Consider a function index of an MD5 hash of the value, or use full text indexing.
> NAMES: public, page, page_pkey
INSERT INTO page VALUES (noise(9000));
> ERROR 54000: index row requires 9016 bytes, maximum size is 8191
INSERT INTO page VALUES (repeat('compressible ', 5000));
> (1)
INSERT INTO page VALUES (noise(1500) || repeat('x', 5000));
> ERROR 54000: index row size 6512 exceeds btree version 4 maximum 2704 for index "page_pkey"
> DETAIL: Index row references tuple (0,5) in relation "page".
> HINT: Values larger than 1/3 of a buffer page cannot be indexed.
> Consider a function index of an MD5 hash of the value, or use full text indexing.
> NAMES: public, page, page_pkey
INSERT INTO page SELECT string_agg('word ' || n % 700, ', ') FROM generate_series(1, 1500) n;
> ERROR 54000: index row size 4576 exceeds btree version 4 maximum 2704 for index "page_pkey"
> DETAIL: Index row references tuple (0,6) in relation "page".
> HINT: Values larger than 1/3 of a buffer page cannot be indexed.
> Consider a function index of an MD5 hash of the value, or use full text indexing.
> NAMES: public, page, page_pkey
INSERT INTO page SELECT string_agg('word ' || n % 70, ', ') FROM generate_series(1, 1500) n;
> (1)
TRUNCATE page;

-- All its columns count, also those that are computed or only included.
INSERT INTO page VALUES (noise(1400), noise(1400));
> (1)
CREATE INDEX two_keys ON page (title, body);
> ERROR 54000: index row size 2816 exceeds btree version 4 maximum 2704 for index "two_keys"
> DETAIL: Index row references tuple (0,1) in relation "page".
> HINT: Values larger than 1/3 of a buffer page cannot be indexed.
> Consider a function index of an MD5 hash of the value, or use full text indexing.
> NAMES: public, page, two_keys
CREATE INDEX included ON page (words) INCLUDE (title, body);
> ERROR 54000: index row size 2824 exceeds btree version 4 maximum 2704 for index "included"
> DETAIL: Index row references tuple (0,1) in relation "page".
> HINT: Values larger than 1/3 of a buffer page cannot be indexed.
> Consider a function index of an MD5 hash of the value, or use full text indexing.
> NAMES: public, page, included
CREATE INDEX computed ON page ((title || reverse(body)));
> ERROR 54000: index row size 2816 exceeds btree version 4 maximum 2704 for index "computed"
> DETAIL: Index row references tuple (0,1) in relation "page".
> HINT: Values larger than 1/3 of a buffer page cannot be indexed.
> Consider a function index of an MD5 hash of the value, or use full text indexing.
> NAMES: public, page, computed
CREATE INDEX CONCURRENTLY two_keys ON page (title, body);
> ERROR 54000: index row size 2816 exceeds btree version 4 maximum 2704 for index "two_keys"
> DETAIL: Index row references tuple (0,1) in relation "page".
> HINT: Values larger than 1/3 of a buffer page cannot be indexed.
> Consider a function index of an MD5 hash of the value, or use full text indexing.
> NAMES: public, page, two_keys
CREATE INDEX hashed ON page USING hash ((title || reverse(body)));
CREATE INDEX partial ON page (title, body) WHERE words IS NOT NULL;
DROP INDEX two_keys;
UPDATE page SET words = 'now';
> ERROR 54000: index row size 2816 exceeds btree version 4 maximum 2704 for index "partial"
> DETAIL: Index row references tuple (0,2) in relation "page".
> HINT: Values larger than 1/3 of a buffer page cannot be indexed.
> Consider a function index of an MD5 hash of the value, or use full text indexing.
> NAMES: public, page, partial
-- A key needs a type that can be stored.
CREATE TABLE untyped (a int);
CREATE INDEX ON untyped ((ROW(a, a)));
> ERROR 42P16: column "row" has pseudo-type record
CREATE INDEX ON untyped ((ARRAY[ROW(a)]));
> ERROR 42P16: column "array" has pseudo-type record[]
CREATE INDEX ON untyped ((ROW(a)::untyped));
CREATE INDEX ON untyped (('a' COLLATE "C"));
> ERROR 42804: collations are not supported by type unknown
CREATE INDEX ON untyped (('a'::text COLLATE "C"));
