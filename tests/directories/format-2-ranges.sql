-- What made the directory beside this file: range types, multiranges, shapes and XML. The server was then killed.
-- `format-2-ranges.answers.sql` has what PostgreSQL 18 says after the same statements.

CREATE TYPE floatrange AS RANGE (subtype = float8, subtype_diff = float8mi);
CREATE TYPE words AS RANGE (subtype = text, collation = "C", multirange_type_name = pages);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN counts AS positive[];
CREATE TABLE t (hours int4multirange UNIQUE, f floatrange[], w pages DEFAULT pages(words('a', 'b')), n counts,
  p point, s lseg, b box[], l line, c circle, h path, g polygon, x xml);
INSERT INTO t VALUES ('{[1,3),[5,)}', '{"(1,2]"}', DEFAULT, '{1}', '1,2', '1,2,3,4', '{1,2,3,4}', '{1,2,3}', '1,2,3', '[1,2,3,4]',
  '0,0,1,1,2,0', '<a/>');
CREATE VIEW v AS SELECT xmlelement(NAME e, xmlattributes(p[0] AS x), x), area(c) > 28 AS is_large FROM t;
