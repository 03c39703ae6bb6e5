TABLE t;
> hours | f | w | n | p | s | b | l | c | h | g | x
> {[1,3),[5,)} | {"(1,2]"} | {[a,b)} | {1} | (1,2) | [(1,2),(3,4)] | {(3,4),(1,2)} | {1,2,3} | <(1,2),3> | [(1,2),(3,4)] | ((0,0),(1,1),(2,0)) | <a/>
TABLE v;
> xmlelement | is_large
> <e x="1"><a/></e> | t
INSERT INTO t (hours) VALUES ('{[1,2),[2,3),[5,)}');
> ERROR 23505: duplicate key value violates unique constraint "t_hours_key"
> DETAIL: Key (hours)=({[1,3),[5,)}) already exists.
> NAMES: public, t, t_hours_key
INSERT INTO t (n) VALUES (ARRAY[0]);
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check
INSERT INTO t (f) VALUES (ARRAY[floatrange(1, 2)]) RETURNING f, w, lower(f[1]);
> f | w | lower
> {"[1,2)"} | {[a,b)} | 1
SELECT rngtypid::regtype, rngmultitypid::regtype, rngcollation, rngsubopc, rngsubdiff FROM pg_range WHERE rngtypid > 16383;
> rngtypid | rngmultitypid | rngcollation | rngsubopc | rngsubdiff
> floatrange | floatmultirange | 0 | 3123 | float8mi
> words | pages | 950 | 3126 | -
DROP TYPE pages;
> ERROR 2BP01: cannot drop type pages because type words requires it
> HINT: You can drop type words instead.
