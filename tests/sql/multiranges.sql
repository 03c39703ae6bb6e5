-- Input joins the ranges that touch, and drops those that are empty.
SELECT '{}'::int4multirange, ' { [5,7] , empty, (0,2), [2,3) } '::int4multirange, '{(,1],(1,2),(2,)}'::nummultirange;
> int4multirange | int4multirange | nummultirange
> {} | {[1,3),[5,8)} | {(,2),(2,)}
SELECT '{["2020-01-01 10:00",infinity)}'::tstzmultirange, '{[2020-01-01,2020-01-03],[2020-01-04,)}'::datemultirange;
> tstzmultirange | datemultirange
> {["2020-01-01 10:00:00+00",infinity)} | {[2020-01-01,)}
SELECT '[1,2)'::int4multirange;
> ERROR 22P02: malformed multirange literal: "[1,2)"
> DETAIL: Missing left brace.
> POSITION: 8
SELECT '{[1,2),}'::int4multirange;
> ERROR 22P02: malformed multirange literal: "{[1,2),}"
> DETAIL: Expected range start.
> POSITION: 8
SELECT '{[1,2) [3,4)}'::int4multirange;
> ERROR 22P02: malformed multirange literal: "{[1,2) [3,4)}"
> DETAIL: Expected comma or end of multirange.
> POSITION: 8
SELECT '{[1,2'::int4multirange;
> ERROR 22P02: malformed multirange literal: "{[1,2"
> DETAIL: Unexpected end of input.
> POSITION: 8
SELECT '{} x'::int4multirange;
> ERROR 22P02: malformed multirange literal: "{} x"
> DETAIL: Junk after closing right brace.
> POSITION: 8
SELECT int8multirange(), int8multirange(int8range(1, 3), int8range(3, 4)), int4multirange(NULL::int4range),
  int4range(1, 2)::int4multirange, multirange(numrange(1, 2, '[]'));
> int8multirange | int8multirange | int4multirange | int4range | multirange
> {} | {[1,4)} | NULL | {[1,2)} | {[1,2]}
SELECT int4multirange(int4range(1, 2), NULL);
> ERROR 22004: multirange values cannot contain null members

CREATE TABLE free (id int, hours int4multirange UNIQUE);
INSERT INTO free VALUES (1, '{}'), (2, '{[1,3),[6,9)}'), (3, '{[3,6)}'), (4, '{(,2),[8,)}'), (5, '{[1,3)}'), (6, NULL);
> (6)
INSERT INTO free VALUES (7, '{[1,2),[2,3)}');
> ERROR 23505: duplicate key value violates unique constraint "free_hours_key"
> DETAIL: Key (hours)=({[1,3)}) already exists.
> NAMES: public, free, free_hours_key
CREATE INDEX ON free USING gist (hours);
CREATE INDEX ON free USING hash (hours);
SELECT hours, lower(hours), upper(hours), isempty(hours), lower_inc(hours), upper_inf(hours), range_merge(hours),
  hash_multirange(hours), hash_multirange_extended(hours, 1)
  FROM free ORDER BY hours;
> hours | lower | upper | isempty | lower_inc | upper_inf | range_merge | hash_multirange | hash_multirange_extended
> {} | NULL | NULL | t | f | f | empty | 1 | 1
> {(,2),[8,)} | NULL | NULL | f | f | t | (,) | -1156634559 | -6050701480095054723
> {[1,3)} | 1 | 3 | f | t | f | [1,3) | 1703467285 | 6397123607023330859
> {[1,3),[6,9)} | 1 | 9 | f | t | f | [1,9) | -209947299 | 2609320297378601177
> {[3,6)} | 3 | 6 | f | t | f | [3,6) | 1512559698 | 282304844038496778
> NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
SELECT a.hours, b.hours, a.hours + b.hours, a.hours - b.hours, a.hours * b.hours, a.hours && b.hours, a.hours @> b.hours,
  a.hours << b.hours, a.hours &< b.hours, a.hours &> b.hours, a.hours -|- b.hours
  FROM free a, free b WHERE a.id < 6 AND b.id < 6 ORDER BY a.id, b.id;
> hours | hours | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
> {} | {} | {} | {} | {} | f | t | f | f | f | f
> {} | {[1,3),[6,9)} | {[1,3),[6,9)} | {} | {} | f | f | f | f | f | f
> {} | {[3,6)} | {[3,6)} | {} | {} | f | f | f | f | f | f
> {} | {(,2),[8,)} | {(,2),[8,)} | {} | {} | f | f | f | f | f | f
> {} | {[1,3)} | {[1,3)} | {} | {} | f | f | f | f | f | f
> {[1,3),[6,9)} | {} | {[1,3),[6,9)} | {[1,3),[6,9)} | {} | f | t | f | f | f | f
> {[1,3),[6,9)} | {[1,3),[6,9)} | {[1,3),[6,9)} | {} | {[1,3),[6,9)} | t | t | f | t | t | f
> {[1,3),[6,9)} | {[3,6)} | {[1,9)} | {[1,3),[6,9)} | {} | f | f | f | f | f | f
> {[1,3),[6,9)} | {(,2),[8,)} | {(,3),[6,)} | {[2,3),[6,8)} | {[1,2),[8,9)} | t | f | f | t | t | f
> {[1,3),[6,9)} | {[1,3)} | {[1,3),[6,9)} | {[6,9)} | {[1,3)} | t | t | f | f | t | f
> {[3,6)} | {} | {[3,6)} | {[3,6)} | {} | f | t | f | f | f | f
> {[3,6)} | {[1,3),[6,9)} | {[1,9)} | {[3,6)} | {} | f | f | f | t | t | f
> {[3,6)} | {[3,6)} | {[3,6)} | {} | {[3,6)} | t | t | f | t | t | f
> {[3,6)} | {(,2),[8,)} | {(,2),[3,6),[8,)} | {[3,6)} | {} | f | f | f | t | t | f
> {[3,6)} | {[1,3)} | {[1,6)} | {[3,6)} | {} | f | f | f | f | t | t
> {(,2),[8,)} | {} | {(,2),[8,)} | {(,2),[8,)} | {} | f | t | f | f | f | f
> {(,2),[8,)} | {[1,3),[6,9)} | {(,3),[6,)} | {(,1),[9,)} | {[1,2),[8,9)} | t | f | f | f | f | f
> {(,2),[8,)} | {[3,6)} | {(,2),[3,6),[8,)} | {(,2),[8,)} | {} | f | f | f | f | f | f
> {(,2),[8,)} | {(,2),[8,)} | {(,2),[8,)} | {} | {(,2),[8,)} | t | t | f | t | t | f
> {(,2),[8,)} | {[1,3)} | {(,3),[8,)} | {(,1),[8,)} | {[1,2)} | t | f | f | f | f | f
> {[1,3)} | {} | {[1,3)} | {[1,3)} | {} | f | t | f | f | f | f
> {[1,3)} | {[1,3),[6,9)} | {[1,3),[6,9)} | {} | {[1,3)} | t | f | f | t | t | f
> {[1,3)} | {[3,6)} | {[1,6)} | {[1,3)} | {} | f | f | t | t | f | t
> {[1,3)} | {(,2),[8,)} | {(,3),[8,)} | {[2,3)} | {[1,2)} | t | f | f | t | t | f
> {[1,3)} | {[1,3)} | {[1,3)} | {} | {[1,3)} | t | t | f | t | t | f
SELECT hours @> 7, 2 <@ hours, hours @> int4range(6, 8), int4range(0, 10) @> hours, int4range(9, 10) -|- hours,
  int4range(4, 5) && hours, int4range(9, 10) >> hours FROM free ORDER BY id;
> ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
> f | f | f | t | f | f | f
> t | t | t | t | t | f | t
> f | f | f | t | f | t | t
> f | f | f | f | f | f | f
> f | t | f | t | f | f | t
> NULL | NULL | NULL | NULL | NULL | NULL | NULL
SELECT range_agg(hours), range_intersect_agg(hours), (SELECT range_agg(it) FROM unnest('{[1,2),[4,5)}'::int4multirange) it)
  FROM free WHERE id IN (2, 4, 6);
> range_agg | range_intersect_agg | range_agg
> {(,3),[6,)} | {[1,2),[8,9)} | {[1,2),[4,5)}
SELECT range_agg(hours) FROM free WHERE id = 6;
> range_agg
> NULL
ANALYZE free;
SELECT range_bounds_histogram, range_length_histogram, range_empty_frac FROM pg_stats WHERE attname = 'hours';
> range_bounds_histogram | range_length_histogram | range_empty_frac
> {"(,3)","[1,6)","[1,9)","[3,)"} | {2,3,8,Infinity} | 0.2
SELECT lower('{}'::int4multirange + '{[1,2)}'), 1 <@ '{[1,2)}';
> ERROR 42725: operator is not unique: integer <@ unknown
> HINT: Could not choose a best candidate operator. You might need to add explicit type casts.
> POSITION: 51

-- A range decides its multirange and its subtype, and the other way round.
CREATE FUNCTION first_of(anymultirange) RETURNS anyrange LANGUAGE sql AS 'SELECT unnest($1) LIMIT 1';
CREATE FUNCTION with_start(anycompatiblerange, anycompatiblenonarray) RETURNS anycompatiblemultirange
  LANGUAGE sql AS 'SELECT multirange($1) WHERE lower($1) = $2';
SELECT first_of('{[1,2),[4,5)}'::int8multirange), with_start(numrange(1, 2), 1);
> first_of | with_start
> [1,2) | {[1,2)}
SELECT with_start(int4range(1, 2), 1.0);
> ERROR 42883: function with_start(int4range, numeric) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 8
CREATE FUNCTION undecided(anycompatible) RETURNS anycompatiblemultirange LANGUAGE sql AS 'SELECT NULL';
> ERROR 42P13: cannot determine result data type
> DETAIL: A result of type anycompatiblemultirange requires at least one input of type anycompatiblerange or anycompatiblemultirange.
