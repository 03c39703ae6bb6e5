-- Each type reads several spellings, and prints one.
SELECT '1,2'::point, ' ( 1.5 , -inf ) '::point, '(1,2,3,4)'::box, '((1,2),(3,0))'::box, '(1,2),(3,4)'::lseg,
  '[1,2,3,4]'::lseg, '{1,2,3}'::line, '[(0,0),(2,1)]'::line, '(1,0),(1,5)'::line, '0,3,4,3'::line;
> point | point | box | box | lseg | lseg | line | line | line | line
> (1,2) | (1.5,-Infinity) | (3,4),(1,2) | (3,2),(1,0) | [(1,2),(3,4)] | [(1,2),(3,4)] | {1,2,3} | {0.5,-1,0} | {-1,0,1} | {0,-1,3}
SELECT '1,2,3,4'::path, path('[1,2,3,4]'), '((1,2))'::path, '(1,2)'::polygon, '1,2,3'::circle, '((1,2),3)'::circle,
  '<(1,2),nan>'::circle, ARRAY[box '1,2,3,4', box '0,0,1,1'], '{1,2,3,4;(0,0),(1,1)}'::box[], ARRAY[point '1,2'];
> path | path | path | polygon | circle | circle | circle | array | box | array
> ((1,2),(3,4)) | [(1,2),(3,4)] | ((1,2)) | ((1,2)) | <(1,2),3> | <(1,2),3> | <(1,2),NaN> | {(3,4),(1,2);(1,1),(0,0)} | {(3,4),(1,2);(1,1),(0,0)} | {"(1,2)"}
SELECT '(1,2'::point;
> ERROR 22P02: invalid input syntax for type point: "(1,2"
> POSITION: 8
SELECT '(1e500,1)'::point;
> ERROR 22003: "1e500" is out of range for type double precision
> POSITION: 8
SELECT '[(1,2),(3,4)]'::box;
> ERROR 22P02: invalid input syntax for type box: "[(1,2),(3,4)]"
> POSITION: 8
SELECT '1,2,3'::polygon;
> ERROR 22P02: invalid input syntax for type polygon: "1,2,3"
> POSITION: 8
SELECT '{0,0,1}'::line;
> ERROR 22P02: invalid line specification: A and B cannot both be zero
> POSITION: 8
SELECT '(1,1),(1,1)'::line;
> ERROR 22P02: invalid line specification: must be two distinct points
> POSITION: 8
SELECT '<(1,2),-1>'::circle;
> ERROR 22P02: invalid input syntax for type circle: "<(1,2),-1>"
> POSITION: 8

CREATE TABLE shapes (id int, p point, s lseg, b box, l line, c circle, h path, g polygon);
INSERT INTO shapes VALUES
  (1, '1,1', '0,0,4,2', '0,0,4,4', '{1,-1,0}', '0,0,2', '(0,0,4,0,4,4)', '0,0,6,0,6,6,3,2,0,6'),
  (2, '5.5,-3', '1,3,1,-3', '1,1,2,3', '{0,-1,7}', '1,0,0.5', '[2,-1,2,1,7,3]', '1,0.5,5,0.5,3,1.5'),
  (3, '4,2', '6,5,8,6', '4,-2,9,1', '{2,-2,5}', '7,7,1', '[8,8,9,9]', '0.5,4,5.5,4,3,1');
> (3)
CREATE INDEX ON shapes USING gist (p, b, c, g);
CREATE INDEX ON shapes USING spgist (p kd_point_ops);
CREATE INDEX ON shapes USING brin (b);
CREATE INDEX ON shapes (p);
> ERROR 42704: data type point has no default operator class for access method "btree"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
SELECT count(DISTINCT b) FROM shapes;
> ERROR 42883: could not identify an equality operator for type box
> POSITION: 23
SELECT area(b), area(c), area(h), length(s), @-@ h, @@ s, @@ g, # g, width(b), height(b), diameter(c), isopen(h), popen(h),
  pclose(h), ?- l, ?| s, slope(p, '0,0') FROM shapes ORDER BY id;
> area | area | area | length | ?column? | ?column? | ?column? | ?column? | width | height | diameter | isopen | popen | pclose | ?column? | ?column? | slope
> 16 | 12.566370614359172 | 8 | 4.47213595499958 | 13.65685424949238 | (2,1) | (3,2.8) | 5 | 4 | 4 | 4 | f | [(0,0),(4,0),(4,4)] | ((0,0),(4,0),(4,4)) | f | f | 1
> 2 | 0.7853981633974483 | NULL | 6 | 7.385164807134505 | (1,0) | (3,0.8333333333333334) | 3 | 1 | 2 | 1 | t | [(2,-1),(2,1),(7,3)] | ((2,-1),(2,1),(7,3)) | t | t | -0.5454545454545454
> 15 | 3.141592653589793 | NULL | 2.23606797749979 | 1.4142135623730951 | (7,5.5) | (3,3) | 3 | 5 | 3 | 2 | t | [(8,8),(9,9)] | ((8,8),(9,9)) | f | f | 0.5
SELECT p::box, s::point, b::lseg, b::polygon, b::circle, g::box, g::circle, g::path, c::box, polygon(2, c) FROM shapes ORDER BY id;
> p | s | b | b | b | g | g | g | c | polygon
> (1,1),(1,1) | (2,1) | [(4,4),(0,0)] | ((0,0),(0,4),(4,4),(4,0)) | <(2,2),2.8284271247461903> | (6,6),(0,0) | <(3,2.8),3.5559997382515602> | ((0,0),(6,0),(6,6),(3,2),(0,6)) | (1.414213562373095,1.414213562373095),(-1.414213562373095,-1.414213562373095) | ((-2,0),(2,2.4492935982947064e-16))
> (5.5,-3),(5.5,-3) | (1,0) | [(2,3),(1,1)] | ((1,1),(1,3),(2,3),(2,1)) | <(1.5,2),1.118033988749895> | (5,1.5),(1,0.5) | <(3,0.8333333333333334),1.57394722895516> | ((1,0.5),(5,0.5),(3,1.5)) | (1.3535533905932737,0.35355339059327373),(0.6464466094067263,-0.35355339059327373) | ((0.5,0),(1.5,6.123233995736766e-17))
> (4,2),(4,2) | (7,5.5) | [(9,1),(4,-2)] | ((4,-2),(4,1),(9,1),(9,-2)) | <(6.5,-0.5),2.91547594742265> | (5.5,4),(0.5,1) | <(3,3),2.461721602378168> | ((0.5,4),(5.5,4),(3,1)) | (7.707106781186548,7.707106781186548),(6.292893218813452,6.292893218813452) | ((6,7),(8,7))
SELECT h::polygon FROM shapes;
> ERROR 22023: open path cannot be converted to polygon
SELECT p + p, b - p, c * p, h / p, h + h, line(p, '0,0'), bound_box(b, box(p)) FROM shapes ORDER BY id;
> ?column? | ?column? | ?column? | ?column? | ?column? | line | bound_box
> (2,2) | (3,3),(-1,-1) | <(0,0),2.8284271247461903> | ((0,0),(2,-2),(4,0)) | NULL | {1,-1,0} | (4,4),(0,0)
> (11,-6) | (-3.5,6),(-4.5,4) | <(5.5,-3),3.132491021535417> | [(0.35668789808917195,0.012738853503184714),(0.20382165605095542,0.2929936305732484),(0.7515923566878981,0.9554140127388535)] | [(2,-1),(2,1),(7,3),(2,-1),(2,1),(7,3)] | {-0.5454545454545454,-1,0} | (5.5,3),(1,-3)
> (8,4) | (5,-1),(0,-4) | <(14,42),4.47213595499958> | [(2.4,0.8),(2.7,0.9)] | [(8,8),(9,9),(8,8),(9,9)] | {0.5,-1,0} | (9,2),(4,-2)
SELECT p / '0,0' FROM shapes;
> ERROR 22012: division by zero
SELECT point(1e308, 0) + point(1e308, 0);
> ERROR 22003: value out of range: overflow
CREATE VIEW pairs AS SELECT x.id * 10 + y.id AS id, x, y FROM shapes x, shapes y;
SELECT (x).p <-> (y).p, (x).p <-> (y).s, (x).p <-> (y).b, (x).p <-> (y).l, (x).p <-> (y).c, (x).p <-> (y).h, (x).g <-> (y).p
  FROM pairs ORDER BY id;
> ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
> 0 | 0.447213595499958 | 0 | 0 | 0 | 0 | 0
> 6.020797289396148 | 0 | 0 | 6 | 0.5 | 1 | 3
> 3.1622776601683795 | 6.4031242374328485 | 3 | 1.7677669529663689 | 7.485281374238571 | 9.899494936611665 | 0
> 6.020797289396148 | 5.142956348249516 | 3.3541019662496847 | 6.0104076400856545 | 4.264982043070834 | 3.3541019662496847 | 0.447213595499958
> 0 | 4.5 | 5.315072906367325 | 10 | 4.908326913195984 | 4.031128874149275 | 3.5355339059327378
> 5.220153254455275 | 8.0156097709407 | 1 | 7.778174593052023 | 9.111874208078342 | 11.280514172678476 | 0.894427190999916
> 3.1622776601683795 | 0 | 0 | 1.4142135623730951 | 2.4721359549995796 | 0 | 1.5364425591947515
> 5.220153254455275 | 3 | 2 | 5 | 3.1055512754639896 | 0.18569533817705178 | 4.716990566028302
> 0 | 3.6055512754639896 | 1 | 3.1819805153394642 | 4.8309518948453 | 7.211102550927979 | 0.1280368799328962
SELECT (x).s <-> (y).s, (x).b <-> (y).s, (x).s <-> (y).l, (x).b <-> (y).b, (x).l <-> (y).l, (x).c <-> (y).c, (x).c <-> (y).g,
  (x).h <-> (y).h, (x).g <-> (y).g FROM pairs ORDER BY id;
> ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
> 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0
> 0 | 0 | 5 | 0.5 | 0 | 0 | 0 | 0 | 0
> 3.6055512754639896 | 2.23606797749979 | 1.7677669529663689 | 5.1478150704935 | 1.7677669529663687 | 6.899494936611665 | 0.9448482384566077 | 5.656854249492381 | 0
> 0 | 0 | 0 | 0.5 | 0 | 0 | 0 | 0 | 0
> 0 | 0 | 4 | 0 | 0 | 0 | 0 | 0 | 0
> 5.385164807134505 | 4.47213595499958 | 0.3535533905932738 | 5.5901699437494745 | 0 | 7.719544457292887 | 1.6766269588592313 | 5.099019513592785 | 0
> 3.6055512754639896 | 0.894427190999916 | 0.7071067811865476 | 5.1478150704935 | 1.7677669529663687 | 6.899494936611665 | 0.41421356237309515 | 5.656854249492381 | 0
> 5.385164807134505 | 3 | 1 | 5.5901699437494745 | 0 | 7.719544457292887 | 5.708203932499369 | 5.099019513592785 | 0
> 0 | 4 | 2.4748737341529163 | 0 | 0 | 0 | 2.3541019662496847 | 0 | 0
SELECT (x).p ## (y).s, (x).p ## (y).b, (x).p ## (y).l, (x).s ## (y).s, (x).s ## (y).b, (x).l ## (y).s, (x).s # (y).s,
  (x).l # (y).l, (x).b # (y).b FROM pairs ORDER BY id;
> ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
> (1.2,0.6) | (1,1) | (1,1) | NULL | (2.4,1.2) | (0,0) | NULL | NULL | (4,4),(0,0)
> (1,1) | (1,1) | (1,7) | (1,0.5) | (2,1) | (1,1) | (1,0.5) | (7,7) | (2,3),(1,1)
> (6,5) | (4,1) | (-0.25,2.25) | NULL | (4,1) | (6,5) | NULL | NULL | (4,1),(4,0)
> (3.2,1.6) | (4,0) | (1.25,1.25) | (1,0.5) | (1,2) | (4,2) | (1,0.5) | (7,7) | (2,3),(1,1)
> (1,-3) | (2,1) | (5.5,7) | NULL | (1,2) | (1,3) | NULL | NULL | (2,3),(1,1)
> (6,5) | (5.5,-2) | (0,2.5) | (6,5) | (4,-2) | (8,6) | NULL | (4.5,7) | NULL
> (4,2) | (4,2) | (3,3) | NULL | (4,4) | (0,0) | NULL | NULL | (4,1),(4,0)
> (1,2) | (2,2) | (4,7) | (1,3) | (2,3) | (1,3) | NULL | (4.5,7) | NULL
> (6,5) | (4,1) | (1.75,4.25) | NULL | (6,1) | (6,5) | NULL | NULL | (9,1),(4,-2)
SELECT (x).b @> (y).p, (x).b @> (y).b, (x).g @> (y).p, (x).g @> (y).g, (x).c @> (y).c, (x).c @> (y).p, (x).h @> (y).p,
  (x).p <@ (y).s, (x).p <@ (y).l, (x).s <@ (y).b, (x).b && (y).b, (x).g && (y).g, (x).c && (y).c, (x).s ?# (y).b,
  (x).l ?# (y).b, (x).h ?# (y).h, (x).s ?# (y).l, (x).l ?|| (y).l, (x).s ?-| (y).s FROM pairs ORDER BY id;
> ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
> t | t | t | t | t | t | t | f | t | t | t | t | t | t | t | t | t | t | f
> f | t | f | t | t | f | f | t | f | f | t | t | t | t | t | t | f | f | f
> t | f | t | f | f | f | t | f | f | f | t | t | f | f | f | f | f | t | f
> t | f | f | f | f | f | f | f | f | f | t | t | t | t | f | t | t | f | f
> f | t | f | t | t | f | f | f | f | f | t | t | t | t | f | t | f | t | f
> f | f | f | f | f | f | f | f | f | f | f | t | f | f | f | f | f | f | f
> f | f | f | f | f | f | f | t | f | f | t | t | f | f | t | f | f | t | f
> f | f | f | f | f | f | f | f | f | f | f | t | f | f | f | f | f | f | f
> f | t | f | t | t | f | f | f | f | f | t | t | t | f | f | f | f | t | f
SELECT (x).p << (y).p, (x).p >^ (y).p, (x).b &< (y).b, (x).b |>> (y).b, (x).b <^ (y).b, (x).c >> (y).c, (x).g &> (y).g,
  (x).g &<| (y).g, (x).p ~= (y).p, (x).b = (y).b, (x).s < (y).s, (x).h >= (y).h, (x).c <> (y).c, (x).l = (y).l
  FROM pairs ORDER BY id;
> ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
> f | f | t | f | f | f | t | t | t | t | f | t | f | t
> t | t | f | f | f | f | f | f | f | f | t | t | t | f
> t | f | t | f | f | f | f | f | f | f | f | t | t | f
> f | f | t | f | f | f | t | t | f | f | f | t | t | f
> f | f | t | f | f | f | t | t | t | t | f | t | f | t
> f | f | t | f | f | f | t | t | f | f | f | t | t | f
> f | t | f | f | f | t | t | t | f | f | t | f | t | f
> t | t | f | f | t | t | f | f | f | f | t | f | t | f
> f | f | t | f | f | f | t | t | t | t | f | t | f | t
SELECT polygon '0,0,1,0,1,1' ~= '1,0,0,0,1,1', point '1,1' ~= '1.0000001,1', box '0,0,1,4' = '0,0,2,2', line '{1,2,3}' = '{2,4,6}';
> ?column? | ?column? | ?column? | ?column?
> t | t | t | t

-- Subscripts count from 0.
UPDATE shapes SET p[0] = 9, b[1] = '-1,-1', l[2] = NULL WHERE id = 1 RETURNING p, p[1], p[2], b[0], b[0][0], (b[1])[0], l;
> p | p | p | b | b | b | l
> (9,1) | 1 | NULL | (4,4) | NULL | -1 | {1,-1,0}
UPDATE shapes SET p[2] = 1;
> ERROR 2202E: array subscript out of range
DO $$ DECLARE p point := '1,2'; BEGIN p[1] := 5; RAISE NOTICE '%', p; END $$;
> NOTICE 00000: (1,5)
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE

CREATE EXTENSION earthdistance CASCADE;
> NOTICE 00000: installing required extension "cube"
SELECT round(point(1, 2) <@> point(30, 40)), round(geo_distance('-170,2', '170,40'));
> round | round
> 3193 | 2910
