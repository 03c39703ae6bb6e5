-- cube and earthdistance.
CREATE EXTENSION earthdistance;
> ERROR 42704: required extension "cube" is not installed
> HINT: Use CREATE EXTENSION ... CASCADE to install required extensions too.
CREATE EXTENSION earthdistance CASCADE;
> NOTICE 00000: installing required extension "cube"
CREATE TABLE t (c cube);
CREATE INDEX ON t USING gist (c);
INSERT INTO t VALUES ('1, -2'), ('(1)'), ('[(3,4),(1,.5e1)]'), ('(1,2),(1,2)'), ('()'), ('(-inf,0),(0,1)');
> (6)
SELECT c, cube_dim(c), cube_is_point(c), cube_size(c), c ~> 2, c ~> -3, cube_ll_coord(c, 2), cube_ur_coord(c, 9),
  c <-> '2,2,2', c <#> '2,2', c <=> '2,2', c && '(0,0),(1,9)', c @> '1', c <@ '(0,0),(5,5)', c < '1,2'
FROM t ORDER BY c;
> c | cube_dim | cube_is_point | cube_size | ?column? | ?column? | cube_ll_coord | cube_ur_coord | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
> (-Infinity, 0),(0, 1) | 2 | f | Infinity | 0 | -0 | 0 | 0 | 3 | 3 | 2 | t | f | f | t
> () | 0 | t | 0 | 0 | -0 | 0 | 0 | 3.4641016151377544 | 4 | 2 | t | f | t | t
> (1, -2) | 2 | t | 0 | 1 | 2 | -2 | 0 | 4.58257569495584 | 5 | 4 | f | t | f | t
> (1) | 1 | t | 0 | 1 | -0 | 0 | 0 | 3 | 3 | 2 | t | t | t | t
> (1, 2) | 2 | t | 0 | 1 | -2 | 2 | 0 | 2.23606797749979 | 1 | 1 | t | t | t | f
> (3, 4),(1, 5) | 2 | f | 2 | 3 | -4 | 4 | 0 | 2.8284271247461903 | 2 | 2 | t | t | t | f
SELECT count(DISTINCT a) FROM unnest(ARRAY['(1,2),(3,4)', '(3,2),(1,4)', '0', '-0', '0,0']::cube[]) a;
> count
> 3
SELECT cube(1), cube(1, 2), cube(cube(1), 2), cube(cube(1), 2, 3), cube('{1,2}'::float8[]), cube('{1,2}'::float8[], '{3,4}');
> cube | cube | cube | cube | cube | cube
> (1) | (1),(2) | (1, 2) | (1, 2),(1, 3) | (1, 2) | (1, 2),(3, 4)
SELECT cube_union(a, '9'), cube_inter(a, '(2,0),(9,3)'), cube_subset(a, '{2,2,1}'), cube_enlarge(a, 1, 3), cube_enlarge(a, -9, 3), a -> 3
FROM (SELECT '(3,2),(1,4)'::cube a) s;
> cube_union | cube_inter | cube_subset | cube_enlarge | cube_enlarge | ?column?
> (1, 0),(9, 4) | (2, 2),(3, 3) | (2, 2, 3),(4, 4, 1) | (0, 1, -1),(4, 5, 1) | (2, 3) | 1
SELECT '1'::cube -> 3;
> ERROR 2202E: cube index 3 is out of bounds
SELECT cube_subset('1', '{2}');
> ERROR 2202E: Index out of bounds
SELECT cube('{1}'::float8[], '{1,2}');
> ERROR 2202E: UR and LL arrays must be of same length
SELECT '(1),(2,3)'::cube;
> ERROR 22P02: invalid input syntax for cube
> DETAIL: Different point dimensions in (1) and (2,3).
> POSITION: 8
SELECT '(1,a)'::cube;
> ERROR 22P02: invalid input syntax for cube
> DETAIL: syntax error at or near "a"
> POSITION: 8
SELECT '[(1),(2)'::cube;
> ERROR 22P02: invalid input syntax for cube
> DETAIL: syntax error at end of input
> POSITION: 8
SELECT '1e999'::cube;
> ERROR 22003: "1e999" is out of range for type double precision
> POSITION: 8
SELECT cube(array_fill(0::float8, '{101}'));
> ERROR 54000: array is too long
> DETAIL: A cube cannot have more than 100 dimensions.
CREATE TABLE places (name text, latitude float8, longitude float8);
CREATE INDEX ON places USING gist (ll_to_earth(latitude, longitude));
INSERT INTO places VALUES ('Paris', 48.86, 2.35), ('London', 51.51, -0.13), ('Sydney', -33.87, 151.21);
> (3)
SELECT name, round(earth_distance(here, there)), earth_box(here, 400000) @> there, latitude(there)::numeric(9, 5),
  longitude(there)::numeric(9, 5), pg_typeof(there)
FROM places, ll_to_earth(48, 2) here, ll_to_earth(latitude, longitude) there ORDER BY here <-> there;
> name | round | ?column? | latitude | longitude | pg_typeof
> Paris | 99164 | t | 48.86000 | 2.35000 | earth
> London | 419642 | t | 51.51000 | -0.13000 | earth
> Sydney | 17037985 | f | -33.87000 | 151.21000 | earth
SELECT earth(), sec_to_gc(-1), round(sec_to_gc(1e9)), gc_to_sec(1e9), ll_to_earth(0, 0) = '6378168,0,0'::cube;
> earth | sec_to_gc | round | gc_to_sec | ?column?
> 6378168 | 0 | 20037606 | 12756336 | t
DO $$ BEGIN PERFORM '1,2,3'::earth; EXCEPTION WHEN check_violation THEN RAISE NOTICE '%', SQLERRM; END $$;
> NOTICE 00000: value for domain earth violates check constraint "on_surface"
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
DO $$ BEGIN PERFORM latitude(cube('(1),(2)')); EXCEPTION WHEN check_violation THEN RAISE NOTICE '%', SQLERRM; END $$;
> NOTICE 00000: value for domain earth violates check constraint "not_point"
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
DO $$ BEGIN DROP EXTENSION cube; EXCEPTION WHEN dependent_objects_still_exist THEN RAISE NOTICE 'in use'; END $$;
> NOTICE 00000: in use
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
