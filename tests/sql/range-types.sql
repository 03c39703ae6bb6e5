CREATE TYPE floatrange AS RANGE (subtype = float8, subtype_diff = float8mi);
CREATE TYPE span AS RANGE (subtype = int);
CREATE TYPE words AS RANGE (subtype = text, collation = "C", subtype_opclass = text_pattern_ops, multirange_type_name = pages);
SELECT rngtypid::regtype, rngsubtype::regtype, rngmultitypid::regtype, rngcollation, rngsubopc, rngcanonical, rngsubdiff
  FROM pg_range ORDER BY rngtypid::regtype::text COLLATE "C";
> rngtypid | rngsubtype | rngmultitypid | rngcollation | rngsubopc | rngcanonical | rngsubdiff
> daterange | date | datemultirange | 0 | 3122 | daterange_canonical | daterange_subdiff
> floatrange | double precision | floatmultirange | 0 | 3123 | - | float8mi
> int4range | integer | int4multirange | 0 | 1978 | int4range_canonical | int4range_subdiff
> int8range | bigint | int8multirange | 0 | 3124 | int8range_canonical | int8range_subdiff
> numrange | numeric | nummultirange | 0 | 3125 | - | numrange_subdiff
> span | integer | span_multirange | 0 | 1978 | - | -
> tsrange | timestamp without time zone | tsmultirange | 0 | 3128 | - | tsrange_subdiff
> tstzrange | timestamp with time zone | tstzmultirange | 0 | 3127 | - | tstzrange_subdiff
> words | text | pages | 950 | 4217 | - | -
SELECT typname, typtype, typcategory, typalign, typinput FROM pg_type WHERE typname ~ 'float(multi)?range|span' ORDER BY 1;
> typname | typtype | typcategory | typalign | typinput
> _floatmultirange | b | A | d | array_in
> _floatrange | b | A | d | array_in
> _span | b | A | i | array_in
> _span_multirange | b | A | i | array_in
> floatmultirange | m | R | d | multirange_in
> floatrange | r | R | d | range_in
> span | r | R | i | range_in
> span_multirange | m | R | i | multirange_in
SELECT oid::regprocedure, proisstrict FROM pg_proc WHERE proname IN ('words', 'pages') ORDER BY oid;
> oid | proisstrict
> words(text,text) | f
> words(text,text,text) | f
> pages() | t
> pages(words) | t
> pages(words[]) | t

-- Without a canonical function the bounds stay as they are written.
SELECT span(1, 3, '(]'), span(1, 2) -|- span(2, 3), '[1,2]'::span -|- '[3,4]', upper(floatrange(1, 2.5)), words('a b', NULL);
> span | ?column? | ?column? | upper | words
> (1,3] | t | f | 2.5 | ["a b",)
SELECT pages(), pages(words('a', 'c'), words('b', 'd')), words('a', 'b')::pages, pages('{[x,y]}'), ARRAY[span(1, 2)];
> pages | pages | words | pages | array
> {} | {[a,d)} | {[a,b)} | {[x,y]} | {"[1,2)"}
CREATE DOMAIN short AS span CHECK (upper(VALUE) < 10);
CREATE TABLE t (a floatrange PRIMARY KEY, b pages, c short, d span[]);
CREATE INDEX ON t USING gist (a);
INSERT INTO t VALUES ('[2,3)', '{[a,b)}', '[1,2]', '{"(1,2)"}'), ('[1,2)', '{}', 'empty', NULL);
> (2)
INSERT INTO t (a, c) VALUES ('empty', '[1,20]');
> ERROR 23514: value for domain short violates check constraint "short_check"
> NAMES: public, short_check
SELECT *, a @> 2.5::float8, b @> 'aa'::text, lower(c) FROM t ORDER BY a;
> a | b | c | d | ?column? | ?column? | lower
> [1,2) | {} | empty | NULL | f | f | NULL
> [2,3) | {[a,b)} | [1,2] | {"(1,2)"} | t | t | 1
SELECT range_agg(a), pg_typeof(range_agg(a)) FROM t;
> range_agg | pg_typeof
> {[1,3)} | floatmultirange
SELECT words('a', 'b') && span(1, 2);
> ERROR 42883: operator does not exist: words && span
> HINT: No operator matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 24

CREATE TYPE bad AS RANGE (collation = "C");
> ERROR 42601: type attribute "subtype" is required
CREATE TYPE bad AS RANGE (subtype = int, colour = red);
> ERROR 42601: type attribute "colour" not recognized
CREATE TYPE bad AS RANGE (subtype = json);
> ERROR 42704: data type json has no default operator class for access method "btree"
> HINT: You must specify an operator class for the range type or define a default operator class for the subtype.
CREATE TYPE bad AS RANGE (subtype = int, collation = "C");
> ERROR 42809: range collation specified but subtype does not support collation
CREATE TYPE bad AS RANGE (subtype = int, subtype_diff = float8mi);
> ERROR 42883: function float8mi(integer, integer) does not exist
CREATE TYPE bad AS RANGE (subtype = int, multirange_type_name = pages);
> ERROR 42710: type "pages" already exists
CREATE TYPE bad_multirange AS ENUM ();
CREATE TYPE bad AS RANGE (subtype = int);
> ERROR 42710: type "bad_multirange" already exists
> DETAIL: Failed while creating a multirange type for type "bad".
> HINT: You can manually specify a multirange type name using the "multirange_type_name" attribute.

-- The multirange type and the constructors go with the range type, and only with it.
DROP TYPE pages;
> ERROR 2BP01: cannot drop type pages because type words requires it
> HINT: You can drop type words instead.
DROP FUNCTION words(text, text);
> ERROR 2BP01: cannot drop function words(text,text) because type words requires it
> HINT: You can drop type words instead.
ALTER TYPE pages OWNER TO CURRENT_USER;
> ERROR 42809: cannot alter multirange type pages
> HINT: You can alter type words, which will alter the multirange type as well.
ALTER TYPE words RENAME TO terms;
SELECT pg_typeof(words('a', 'b'));
> pg_typeof
> terms
DROP TYPE terms;
> ERROR 2BP01: cannot drop type terms because other objects depend on it
> DETAIL: column b of table t depends on type pages
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP TYPE terms CASCADE;
> NOTICE 00000: drop cascades to column b of table t
SELECT count(*) FROM pg_proc WHERE proname IN ('words', 'pages');
> count
> 0
CREATE FUNCTION seconds(time, time) RETURNS float8 IMMUTABLE RETURN extract(epoch FROM $1 - $2);
CREATE TYPE timerange AS RANGE (subtype = time, subtype_diff = seconds);
SELECT '[11:10, 23:00]'::timerange * timerange('12:00', NULL);
> ?column?
> [12:00:00,23:00:00]
DROP FUNCTION seconds;
> ERROR 2BP01: cannot drop function seconds(time without time zone,time without time zone) because other objects depend on it
> DETAIL: type timerange depends on function seconds(time without time zone,time without time zone)
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP FUNCTION seconds CASCADE;
> NOTICE 00000: drop cascades to type timerange
SELECT to_regtype('timemultirange');
> to_regtype
> NULL

-- The bounds of a range can be of a domain, whose constraints hold for them, or of an enum.
CREATE DOMAIN percent AS int CHECK (VALUE BETWEEN 0 AND 100);
CREATE TYPE band AS RANGE (subtype = percent);
CREATE TYPE size AS ENUM ('S', 'L');
CREATE TYPE sizerange AS RANGE (subtype = size);
ALTER TYPE size ADD VALUE 'M' BEFORE 'L';
CREATE TABLE offers (b band UNIQUE, many band_multirange, s sizerange[]);
INSERT INTO offers VALUES ('[1,50]', '{[1,2),[2,9)}', ARRAY[sizerange('S', 'L')]), (band(0, NULL), '{}', '{"[M,L]"}');
> (2)
INSERT INTO offers (b) VALUES ('[1,101]'::text::band);
> ERROR 23514: value for domain percent violates check constraint "percent_check"
> NAMES: public, percent_check
INSERT INTO offers (b) VALUES (band(-1, 1));
> ERROR 23514: value for domain percent violates check constraint "percent_check"
> NAMES: public, percent_check
INSERT INTO offers (many) VALUES ('{[1,2),[7,700)}'::text::band_multirange);
> ERROR 23514: value for domain percent violates check constraint "percent_check"
> NAMES: public, percent_check
INSERT INTO offers (b) VALUES ('[1,50]');
> ERROR 23505: duplicate key value violates unique constraint "offers_b_key"
> DETAIL: Key (b)=([1,50]) already exists.
> NAMES: public, offers, offers_b_key
SELECT *, pg_typeof(lower(b)), b @> 70::percent, many @> 7::percent, s[1] @> 'M'::size, upper(s[1]), multirange(s[1])
  FROM offers ORDER BY b;
> b | many | s | pg_typeof | ?column? | ?column? | ?column? | upper | multirange
> [0,) | {} | {"[M,L]"} | percent | t | f | t | L | {[M,L]}
> [1,50] | {[1,9)} | {"[S,L)"} | percent | f | t | t | L | {[S,L)}
SELECT '{"[5,500]"}'::text::band[];
> ERROR 23514: value for domain percent violates check constraint "percent_check"
> NAMES: public, percent_check
SELECT sizerange('L', 'M');
> ERROR 22000: range lower bound must be less than or equal to range upper bound
SELECT rngsubtype::regtype, rngsubopc FROM pg_range WHERE rngtypid IN ('band'::regtype, 'sizerange'::regtype) ORDER BY 1;
> rngsubtype | rngsubopc
> percent | 1978
> size | 10069
ALTER TABLE offers DROP many;
ALTER DOMAIN percent ADD CHECK (VALUE > 0);
> ERROR 0A000: cannot alter type "percent" because column "offers.b" uses it
DROP DOMAIN percent;
> ERROR 2BP01: cannot drop type percent because other objects depend on it
> DETAIL: type band depends on type percent
> column b of table offers depends on type band
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP TYPE size CASCADE;
> NOTICE 00000: drop cascades to 2 other objects
> DETAIL: drop cascades to type sizerange
> drop cascades to column s of table offers
SELECT count(*) FROM pg_proc WHERE proname IN ('sizerange', 'sizemultirange');
> count
> 0

-- A range over a type with its own order can be declared, and goes with that type's extension.
CREATE EXTENSION citext;
CREATE TYPE names AS RANGE (subtype = citext);
SELECT 'empty'::names, names(NULL, NULL) @> 'a'::citext, '{(,)}'::names_multirange;
> names | ?column? | names_multirange
> empty | t | {(,)}
DROP EXTENSION citext CASCADE;
> NOTICE 00000: drop cascades to type names
SELECT count(*) FROM pg_proc WHERE proname LIKE 'names%' AND oid > 16383;
> count
> 0

-- Of two equal bounds, a union takes the second.
SELECT numrange(1, 5) + numrange(1.0, 2), range_merge(numrange(1.0, 2), numrange(1, 2.0));
> ?column? | range_merge
> [1.0,5) | [1,2.0)
