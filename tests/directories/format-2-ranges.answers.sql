TABLE t;
TABLE v;
INSERT INTO t (hours) VALUES ('{[1,2),[2,3),[5,)}');
INSERT INTO t (n) VALUES (ARRAY[0]);
INSERT INTO t (f) VALUES (ARRAY[floatrange(1, 2)]) RETURNING f, w, lower(f[1]);
SELECT rngtypid::regtype, rngmultitypid::regtype, rngcollation, rngsubopc, rngsubdiff FROM pg_range WHERE rngtypid > 16383;
DROP TYPE pages;
