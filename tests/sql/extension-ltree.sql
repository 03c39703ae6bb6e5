-- ltree and intarray.
CREATE EXTENSION ltree;
CREATE TABLE tree (path ltree UNIQUE);
CREATE INDEX ON tree USING gist (path gist_ltree_ops (siglen = 100));
INSERT INTO tree VALUES ('Top'), ('Top.a-b'), ('Top.a.b'), ('Top.a'), ('Top.Sky_maps.x'), ('');
> (6)
ANALYZE tree;
SELECT path, nlevel(path), path <@ 'Top.a', path @> 'Top.a', path ~ '*.a*.*{,1}', path @ 'maps% | b & !x', hash_ltree(path)
FROM tree ORDER BY path;
> path | nlevel | ?column? | ?column? | ?column? | ?column? | hash_ltree
>  | 0 | f | t | f | f | 1
> Top | 1 | f | t | f | f | -973521113
> Top.Sky_maps.x | 3 | f | f | f | t | -2070888361
> Top.a | 2 | t | t | t | f | 960632426
> Top.a.b | 3 | t | f | t | t | -353986954
> Top.a-b | 2 | f | f | t | f | -6678310
SELECT path FROM tree WHERE path ~ 'top@.!a|b{1,}' AND path > 'Top' AND path ? '{*.x,*.a-b}' ORDER BY 1;
> path
> Top.Sky_maps.x
> Top.a-b
SELECT to_json(path), path::text, path || 'z'::text, 'y' || path FROM tree WHERE path = 'Top.a.b';
> to_json | path | ?column? | ?column?
> "Top.a.b" | Top.a.b | Top.a.b.z | y.Top.a.b
SELECT subpath(a, 1), subpath(a, -2, 1), subpath(a, 0, -1), subltree(a, 1, 9), index(a, 'b.c'), index(a, 'a', -1),
  lca(a, 'a.b.x.y'), lca(ARRAY[a, '']), ltree2text(a), text2ltree('q.r')
FROM (SELECT 'a.b.c.a'::ltree a) s;
> subpath | subpath | subpath | subltree | index | index | lca | lca | ltree2text | text2ltree
> b.c.a | c | a.b.c | b.c.a | 1 | 3 | a.b | NULL | a.b.c.a | q.r
SELECT subpath('a.b', 2);
> ERROR 22023: invalid positions
SELECT a @> 'a.b.c', a <@ 'x', a ~ 'x.*', a ?@> 'a.b.c', a ?<@ 'q', a ?~ '*.y', a ?@ 'b' FROM (SELECT '{x.y,a.b}'::ltree[] a) s;
> ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
> t | t | t | a.b | NULL | x.y | a.b
SELECT '{a,NULL}'::ltree[] @> 'a';
> ERROR 22004: array must not contain nulls
SELECT 'a*@%|b.!c{2}.*{0,}.*{1,}.d{,}.*{,3}.e{1,2}'::lquery, 'a&!(b|c*)|!!d@ & (e&f)'::ltxtquery;
> lquery | ltxtquery
> a%@*|b.!c{2}.*.*{1,}.d{,}.*{,3}.e{1,2} | a & !( b | c* ) | !( !d@ ) & e & f
SELECT 'a..b'::ltree;
> ERROR 42601: ltree syntax error at character 3
> POSITION: 8
SELECT 'a.'::ltree;
> ERROR 42601: ltree syntax error
> DETAIL: Unexpected end of input.
> POSITION: 8
SELECT repeat('a', 1001)::ltree;
> ERROR 42622: label string is too long
> DETAIL: Label length is 1001, must be at most 1000, at character 1002.
SELECT 'a.!'::lquery;
> ERROR 42601: lquery syntax error at character 4
> DETAIL: Empty labels are not allowed.
> POSITION: 8
SELECT 'a{2,1}'::lquery;
> ERROR 42601: lquery syntax error
> DETAIL: Low limit (2) is greater than high limit (1), at character 5.
> POSITION: 8
SELECT '*{70000}'::lquery;
> ERROR 54000: lquery syntax error
> DETAIL: Low limit (70000) exceeds the maximum allowed (65535), at character 3.
> POSITION: 8
SELECT 'a &'::ltxtquery;
> ERROR 42601: operand syntax error
> POSITION: 8
SELECT '(a'::ltxtquery;
> ERROR 42601: syntax error
> POSITION: 8
SELECT 'a*b'::ltxtquery;
> ERROR 42601: modifiers syntax error
> POSITION: 8
SELECT (repeat('a.', 20) || 'b')::ltree ~ (repeat('*.', 4) || 'c')::lquery;
> ?column?
> f
DO $$ BEGIN PERFORM repeat('(', 100000)::ltxtquery; EXCEPTION WHEN statement_too_complex THEN RAISE NOTICE 'deep'; END $$;
> NOTICE 00000: deep
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
CREATE EXTENSION intarray;
SELECT sort(a), sort(a, 'DESC'), uniq(a), idx(a, 1), # a, subarray(a, 2, 2), subarray(a, -2), a + 7, a + a, a - 3, a - '{1}'::int[],
  a | 2, a | '{9,1}'::int[], a & '{3,9}', a @> '{1,1}', a <@ '{1}', a && '{5}', intset(4)
FROM (SELECT '{3,3,1,5}'::int[] a) s;
> sort | sort | uniq | idx | ?column? | subarray | subarray | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | intset
> {1,3,3,5} | {5,3,3,1} | {3,1,5} | 3 | 4 | {3,1} | {1,5} | {3,3,1,5,7} | {3,3,1,5,3,3,1,5} | {1,5} | {3,5} | {1,2,3,5} | {1,3,5,9} | {3} | t | f | t | {4}
SELECT sort('{{4,3},{2,1}}'), uniq('[3:5]={1,1,2}'), '{1}'::int[] - 1;
> sort | uniq | ?column?
> {{1,2},{3,4}} | [3:4]={1,2} | {}
SELECT sort('{2,1}', 'up');
> ERROR 22023: second parameter must be "ASC" or "DESC"
SELECT '{1,NULL}'::int[] @> '{1}';
> ERROR 22004: array must not contain nulls
SELECT q, '{1,2}' @@ q, q ~~ '{-3}' FROM unnest('{1&(2|3),!1|2&-3,!(1&2),1|2|010}'::query_int[]) q;
> q | ?column? | ?column?
> 1 & ( 2 | 3 ) | t | f
> !1 | 2 & -3 | f | t
> !( 1 & 2 ) | f | t
> ( 1 | 2 ) | 8 | t | f
SELECT '1 2'::query_int;
> ERROR 42601: syntax error
> POSITION: 8
CREATE TABLE lists (a int[]);
CREATE INDEX ON lists USING gin (a gin__int_ops);
CREATE INDEX ON lists USING gist (a gist__int_ops (numranges = 9));
INSERT INTO lists VALUES ('{1,2}'), ('{2}');
> (2)
ANALYZE lists;
SELECT a FROM lists WHERE a @> '{2}' AND '1|5'::query_int ~~ a;
> a
> {1,2}
SELECT indexdef FROM pg_indexes WHERE tablename = 'lists' ORDER BY 1;
> indexdef
> CREATE INDEX lists_a_idx ON public.lists USING gin (a gin__int_ops)
> CREATE INDEX lists_a_idx1 ON public.lists USING gist (a gist__int_ops (numranges='9'))
