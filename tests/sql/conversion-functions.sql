-- A type's functions for input and output can be called.
SELECT float4send(1.5), float8send('-0'), int4send(258), textsend('é'), boolsend(true), numeric_send(12.5), uuid_send(
  'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11');
> float4send | float8send | int4send | textsend | boolsend | numeric_send | uuid_send
> \x3fc00000 | \x8000000000000000 | \x00000102 | \xc3a9 | \x01 | \x0002000000000001000c1388 | \xa0eebc999c0b4ef8bb6d6bb9bd380a11
SELECT array_send(ARRAY[1, NULL]), record_send(ROW(1, 'a'::text)), range_send(int4range(1, 2));
> array_send | record_send | range_send
> \x00000001000000010000001700000002000000010000000400000001ffffffff | \x00000002000000170000000400000001000000190000000161 | \x0200000004000000010000000400000002
SELECT textin(point_out('1,2')), int4in(textout('12')) + 1, date_in('2020-02-29'), numeric_in('1.50', 0, -1), boolout(true);
> textin | ?column? | date_in | numeric_in | boolout
> (1,2) | 13 | 2020-02-29 | 1.50 | t
CREATE TYPE mood AS ENUM ('sad');
SELECT enum_out('sad'::mood), enum_send('sad'::mood), array_out(ARRAY['a b']), record_out(ROW(1, NULL)), pg_typeof(int4out(1));
> enum_out | enum_send | array_out | record_out | pg_typeof
> sad | \x736164 | {"a b"} | (1,) | cstring
SELECT int4in('x');
> ERROR 22P02: invalid input syntax for type integer: "x"
SELECT proname, provolatile FROM pg_proc
  WHERE proname IN ('int4in', 'date_out', 'time_in', 'time_out', 'textsend', 'int4send', 'array_out') ORDER BY 1;
> proname | provolatile
> array_out | s
> date_out | s
> int4in | i
> int4send | i
> textsend | s
> time_in | s
> time_out | i
CREATE TABLE t (n float8);
CREATE INDEX ON t (float8send(n));
CREATE VIEW v AS SELECT textin(float8out(n)) FROM t;
SELECT pg_get_viewdef('v');
> pg_get_viewdef
>  SELECT textin(float8out(n)) AS textin
>    FROM t;

SELECT cash_words(n::money) FROM unnest('{0, 1.01, 21.5, 110, 120, 1001, 2000000, -12345678.9}'::numeric[]) n;
> cash_words
> Zero dollars and zero cents
> One dollar and one cent
> Twenty one dollars and fifty cents
> One hundred and ten dollars and zero cents
> One hundred twenty dollars and zero cents
> One thousand one dollars and zero cents
> Two million  dollars and zero cents
> Minus twelve million three hundred forty five thousand six hundred seventy eight dollars and ninety cents
SELECT cashlarger('1', '2'), cashsmaller('1', '2'), xid8cmp('2', '1'), numeric_cmp(1, 1.0), numeric_inc(1.5);
> cashlarger | cashsmaller | xid8cmp | numeric_cmp | numeric_inc
> $2.00 | $1.00 | 1 | 0 | 2.5
SELECT interval_hash('30 days') = interval_hash('1 month'), hashfloat8(1.5), hash_numeric_extended(1.50, 7), hashdate('2020-01-01');
> ?column? | hashfloat8 | hash_numeric_extended | hashdate
> t | 630860146 | 5195702559117320645 | 462473164

-- Values at the edge of their type.
SELECT i - i FROM (VALUES (interval '-2147483648 days')) v (i);
> ?column?
> 00:00:00
SELECT interval '2147483647 months 2147483647 days 9223372036854775807 us', interval 'P-1-2', interval 'P1--2';
> interval | interval | interval
> infinity | -10 mons | 10 mons
SELECT interval 'P-2147483649';
> ERROR 22015: interval field value out of range: "P-2147483649"
> POSITION: 17
SELECT to_char('1.25e-16380'::numeric, '9.9EEEE'), to_char(0.0, '9.9EEEE'), to_char(-1250, '9.99EEEE');
> to_char | to_char | to_char
>  1.3e-16380 |  0.0e+00 | -1.25e+03
SELECT width_bucket(10.5::float8, 1.797e308, -1.797e308, 2), width_bucket(0.3::float8, 0, 1, 10), width_bucket(0::float8, -1e100, 1, 10);
> width_bucket | width_bucket | width_bucket
> 2 | 4 | 10
