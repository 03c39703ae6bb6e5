-- Mostly what the comparison in src/differential has found.
SELECT '123456.789' * '3.14159'::float4, '92233720368547758.07'::money / '(5)'::money, 1e23::float8;
> ?column? | ?column? | float8
> 387850.62 | -1.8446744073709552e+16 | 9.999999999999999e+22
SELECT asinh(1.7e308::float8) > 710, acosh(1.7e308::float8) > 710, sind(30), cosd(60), tand(45), cotd('-0'), acosd(-0.5);
> ?column? | ?column? | sind | cosd | tand | cotd | acosd
> t | t | 0.5 | 0.5 | 1 | -Infinity | 120
SELECT avg(x) FROM (VALUES (180::float8), (1.7e308)) t (x);
> ERROR 22003: value out of range: overflow
SELECT var_pop(x) FROM (VALUES (1.7e308::float8), (1.7e308)) t (x);
> ERROR 22003: value out of range: overflow
SELECT corr(y, x), regr_slope(y, x), covar_samp(y, x), regr_count(y, x) FROM (VALUES (1, 2), (2, 4), (3, 6)) t (x, y);
> corr | regr_slope | covar_samp | regr_count
> 1 | 2 | 2 | 3
SELECT '92233720368547758.07'::text::int4;
> ERROR 22003: value "92233720368547758.07" is out of range for type integer
SELECT to_char(0.5::float8, '0'), to_char(3, '\s*'), to_number('12,454.8-', '99G999D9S');
> to_char | to_char | to_number
>  0 | \* | -12454.8
SELECT to_char(1, 'S9S');
> ERROR 42601: cannot use "S" twice
SELECT greatest('a  '::bpchar, 'a'::bpchar), right('UTC', -2147483648), unistr('d\0061t\+000061');
> greatest | right | unistr
> a   | UTC | data
SELECT array_position('{}'::text[], 'a', NULL), array_sort('{1,NULL,3}'::int[], true, false), width_bucket(5, '{1,5,9}'::int[]);
> array_position | array_sort | width_bucket
> NULL | {3,1,NULL} | 2
SELECT '(,1)'::tid, '10.1.2./8'::inet, '0/0'::pg_lsn + 16.5, '45- days'::interval;
> tid | inet | ?column? | interval
> (0,1) | 10.1.2.0/8 | 0/11 | 45 years
SELECT '2 0240131'::date;
> ERROR 22007: invalid input syntax for type date: "2 0240131"
> POSITION: 8
SELECT '4:05 PM0'::time;
> ERROR 22007: invalid input syntax for type time: "4:05 PM0"
> POSITION: 8
SELECT '1999-12-31'::interval;
> ERROR 22015: interval field value out of range: "1999-12-31"
> POSITION: 8
SELECT timezone('1 mon'::interval, 'infinity'::timestamptz), date_add('2024-03-09 12:00Z', '1 day', 'America/New_York');
> timezone | date_add
> infinity | 2024-03-10 11:00:00+00
SELECT (date '2024-01-01', interval '1 mon') OVERLAPS (date '2024-01-31', date '2024-03-01'),
  (time '1:00', NULL::time) OVERLAPS (time '0:00', time '2:00');
> overlaps | overlaps
> t | t
SELECT '\xff01'::bytea LIKE '_%', btrim('\x000100'::bytea, '\x00'), set_bit('\x00'::bytea, 3, 1), overlay('abc'::bytea, 'X', 2);
> ?column? | btrim | set_bit | overlay
> t | \x01 | \x08 | \x615863
SELECT convert_to('a', 'nothing');
> ERROR 22023: invalid destination encoding name "nothing"
SELECT '[1]'::jsonb #- '{{a},{b}}';
> ERROR 2202E: wrong number of array subscripts
SELECT json_strip_nulls('{"a":null,"b" : [null, {"c":null}]}'), json_object('{a,1,b,NULL}'), array_to_json('{1,2}'::int[], true);
> json_strip_nulls | json_object | array_to_json
> {"b":[null,{}]} | {"a" : "1", "b" : null} | [1,
>  2]
SELECT ('{"a": [1, {"b": 2}]}'::jsonb)['a'][-1]['b'], jsonb_set_lax('{"a": 1}', '{a}', NULL, true, 'delete_key');
> jsonb | jsonb_set_lax
> 2 | {}

-- The longest match wins, and is then divided among the groups.
SELECT substring('abc', 'a|ab|abc'), regexp_match('abcd', '(a|ab)(c|bcd)(d*)'), regexp_match('aab', '(a*)+');
> substring | regexp_match | regexp_match
> abc | {ab,c,d} | {""}
SELECT regexp_match('XY1234Z', 'Y*?([0-9]{1,3})'), regexp_match('ab', '((a)|b)*'), regexp_match('hello', '(l)\1');
> regexp_match | regexp_match | regexp_match
> {1} | {b,NULL} | {l}
SELECT regexp_replace('1234567', '(?<=\d)(?=(\d{3})+$)', ',', 'g'), regexp_replace('a a a', 'a', 'X', 2, 2),
  regexp_instr('abcabc', 'b(c)', 1, 2, 1), 'pass1' ~ '^(?=.*\d)(?!.* ).{5,}$', 'a]' SIMILAR TO 'a[]]';
> regexp_replace | regexp_replace | regexp_instr | ?column? | ?column?
> 1,234,567 | a a X | 7 | t | t
SELECT 'a' ~ 'a**';
> ERROR 2201B: invalid regular expression: quantifier operand invalid
SELECT 'a' ~ '\1';
> ERROR 2201B: invalid regular expression: invalid backreference number

SELECT '13:45:10.55-03:30'::timetz(1), '12:00+02'::timetz AT TIME ZONE 'UTC', date '2024-01-01' + timetz '1:00+02',
  '12:00+02'::timetz = '10:00Z', extract(timezone_hour FROM timetz '1:00-05');
> timetz | timezone | ?column? | ?column? | extract
> 13:45:10.6-03:30 | 10:00:00+00 | 2023-12-31 23:00:00+00 | f | -5
SELECT '192.168.1'::cidr, abbrev('10.1/16'::cidr), '10.1.2.3/8'::inet::cidr, '10.0.0.255'::inet + 1, inet_merge('10.0.0.1', '10.0.1.1');
> cidr | abbrev | cidr | ?column? | inet_merge
> 192.168.1.0/24 | 10.1/16 | 10.0.0.0/8 | 10.0.1.0 | 10.0.0.0/23
SELECT '10.1.2.3/8'::cidr;
> ERROR 22P02: invalid cidr value: "10.1.2.3/8"
> DETAIL: Value has bits set to right of mask.
> POSITION: 8
SELECT '0800.2b01.0203'::macaddr, '08002b:010203'::macaddr::macaddr8, trunc('08-00-2b-01-02-03'::macaddr);
> macaddr | macaddr8 | trunc
> 08:00:2b:01:02:03 | 08:00:2b:ff:fe:01:02:03 | 08:00:2b:00:00:00
SELECT B'1010' # X'F', 44::bit(10), B'101'::int, B'1011' << 1, '101'::varbit || B'1', '101'::bit(5);
> ?column? | bit | int4 | ?column? | ?column? | bit
> 0101 | 0000101100 | 5 | 0110 | 1011 | 10100
SELECT B'1' & B'10';
> ERROR 22026: cannot AND bit strings of different sizes
SELECT '$1,234.567'::money * 2, '(5)'::money, 12.345::money::numeric, sum(x) FROM (VALUES (1::money), ('2.5')) t (x);
> ?column? | money | numeric | sum
> $2,469.14 | -$5.00 | 12.35 | $3.50
SELECT '(1,5]'::int4range, '[1,1)'::numrange, daterange('2024-01-01', NULL, '()'), '[1,5)'::int4range * '[3,9)',
  numrange(1, 2) -|- numrange(2, 3), '[1,5)'::int4range - '[3,9)', 4 <@ int4range(1, 5), upper_inf('[1,)'::int8range);
> int4range | numrange | daterange | ?column? | ?column? | ?column? | ?column? | upper_inf
> [2,6) | empty | [2024-01-02,) | [3,5) | t | [1,3) | t | t
SELECT int4range(1, 2) + int4range(5, 6);
> ERROR 22000: result of range union would not be contiguous
SELECT int4range(2, 1);
> ERROR 22000: range lower bound must be less than or equal to range upper bound
CREATE TABLE stay (during tstzrange PRIMARY KEY, at timetz, flags bit(3), price money);
INSERT INTO stay VALUES ('[2024-01-02,)', '1:00+02', '101', 5), ('(,2024-01-01]', NULL, NULL, NULL), ('empty', '2:00', B'000', '1.5');
> (3)
INSERT INTO stay (during, flags) VALUES ('(,)', '1');
> ERROR 22026: bit string length 1 does not match type bit(3)
SELECT * FROM stay WHERE during > 'empty' ORDER BY during;
> during | at | flags | price
> (,"2024-01-01 00:00:00+00"] | NULL | NULL | NULL
> ["2024-01-02 00:00:00+00",) | 01:00:00+02 | 101 | $5.00

SELECT 'strict $.a[*] ? (@.b > 1 && !(@.c starts with "x")).size()'::jsonpath, '$[0 to last - 1] * (2 + $x)'::jsonpath;
> jsonpath | jsonpath
> strict $."a"[*]?(@."b" > 1 && !(@."c" starts with "x")).size() | ($[0 to last - 1] * (2 + $"x"))
SELECT jsonb_path_query('{"a": [1, 2, 3, 4]}', '$.a[*] ? (@ >= $min && @ != 3)', '{"min": 2}');
> jsonb_path_query
> 2
> 4
SELECT '[{"a": 1}]'::jsonb @? '$.a', '{"a": [1, 5]}'::jsonb @@ '$.a[*] > 4', jsonb_path_query_array('{"a": {"b": "Ab"}}',
  '$.** ? (@ like_regex "^a" flag "i")'), jsonb_path_exists('{}', 'strict $.a', silent => true);
> ?column? | ?column? | jsonb_path_query_array | jsonb_path_exists
> t | t | ["Ab"] | NULL
SELECT jsonb_path_query('{}', 'strict $.a');
> ERROR 2203A: JSON object does not contain key "a"
SELECT '080.2b01.0203'::macaddr, '08002bfffe0102203'::macaddr8, '::ffff:.2.3'::inet, '0x1.8p1'::float8, '-0x.8'::float4;
> macaddr | macaddr8 | inet | float8 | float4
> 08:00:2b:01:02:03 | 08:00:2b:ff:fe:01:02:20 | ::ffff:0.2.3.0 | 3 | -0.5
SELECT '0800 2b-010203'::macaddr, '0x8:0:2b:1:2:3'::macaddr, '08:00:2b:01:02:03:'::macaddr8, '3:-3:'::pg_snapshot;
> macaddr | macaddr | macaddr8 | pg_snapshot
> 08:00:2b:01:02:03 | 08:00:2b:01:02:03 | 08:00:2b:ff:fe:01:02:03 | 3:18446744073709551613:
SELECT '1d2h3mm'::interval, '1 on -1 day'::interval, '2024-01-01 12:00 europe/paris'::time, '{}'::jsonb @? '-$';
> interval | interval | time | ?column?
> 1 day 02:03:00 | -1 days +00:00:01 | 12:00:00 | f
SELECT to_char(1, '\"9"a\"b\\c"'), to_char(0.5, '.99');
> to_char | to_char
> " 1a"b\c |  .##
SELECT 'FF--FF-FF-FF-FF-FF'::macaddr;
> ERROR 22003: invalid octet value in "macaddr" value: "FF--FF-FF-FF-FF-FF"
> POSITION: 8
SELECT '08:00-2b:01:02:03'::macaddr8;
> ERROR 22P02: invalid input syntax for type macaddr8: "08:00-2b:01:02:03"
> POSITION: 8
SELECT '0x1p2000'::float8;
> ERROR 22003: "0x1p2000" is out of range for type double precision
> POSITION: 8
SELECT '1 year2 mons'::interval;
> ERROR 22007: invalid input syntax for type interval: "1 year2 mons"
> POSITION: 8
SELECT '1--2'::interval;
> ERROR 22015: interval field value out of range: "1--2"
> POSITION: 8
SELECT '-0e1:30'::interval;
> ERROR 22007: invalid input syntax for type interval: "-0e1:30"
> POSITION: 8
SELECT '-1:70'::interval;
> ERROR 22007: invalid input syntax for type interval: "-1:70"
> POSITION: 8
SELECT '2024-022-29'::date;
> ERROR 22007: invalid input syntax for type date: "2024-022-29"
> POSITION: 8
SELECT '200:0-01-01'::date;
> ERROR 22008: date/time field value out of range: "200:0-01-01"
> POSITION: 8
SELECT '0+044-03-15'::timestamp;
> ERROR 22009: time zone displacement out of range: "0+044-03-15"
> POSITION: 8
SELECT 'Jan 8 19-99'::date;
> ERROR 22009: time zone displacement out of range: "Jan 8 19-99"
> POSITION: 8
SELECT '23:59 999999'::time;
> ERROR 22007: invalid input syntax for type time: "23:59 999999"
> POSITION: 8
SELECT 'all+balls'::time;
> ERROR 22023: time zone "all+balls" not recognized
> POSITION: 8
SELECT '12:00 europe/paris'::time;
> ERROR 22007: invalid input syntax for type time: "12:00 europe/paris"
> POSITION: 8
SELECT to_char('-0'::float8, '9.9'), to_char(-0.01::float8, '9.9'), to_char(31, 'a. S'), to_char(1, '9 S'), to_char(0.5, 'S.99');
> to_char | to_char | to_char | to_char | to_char
>  -.0 |  -.0 | a.+  | 1+  | .##+
SELECT '{"a": {"b": [1, 2]}, "a": 2}'::json #> '{a,b,0}', '{"a": 1, "a": 2}'::json #> '{a}', (''::"char")::char(3);
> ?column? | ?column? | bpchar
> 1 | 2 |
SELECT extract(timezone FROM 'infinity'::timestamp), '5000000-01-01'::date > '294276-12-31'::timestamp;
> extract | ?column?
> NULL | t
SET TimeZone = 'America/New_York';
SELECT '294276-12-31 23:59:59'::timestamp > '2000-01-01'::timestamptz, '294276-12-31 23:59:59'::timestamp < 'infinity'::timestamptz;
> ?column? | ?column?
> t | t
RESET TimeZone;
SELECT (1, 1 / 0) < (2, 0);
> ERROR 22012: division by zero
SELECT count(DISTINCT '3'::xid);
> ERROR 42883: could not identify an ordering operator for type xid
> DETAIL: Aggregates with DISTINCT must be able to sort their inputs.
> POSITION: 23
SELECT unnest('{1}');
> ERROR 42725: function unnest(unknown) is not unique
> HINT: Could not choose a best candidate function. You might need to add explicit type casts.
> POSITION: 8
SELECT percentile_disc('{1}'::float8[], '{1}'::int[]);
> ERROR 42809: WITHIN GROUP is required for ordered-set aggregate percentile_disc
> POSITION: 8
SELECT make_interval(secs => 1.7e308);
> ERROR 22003: value out of range: overflow
SELECT pow('-Infinity', 12345678901234567890.123);
> ERROR 2201F: a negative number raised to a non-integer power yields a complex result
SELECT to_char('NaN'::float8, '999.99'), to_char('NaN'::numeric, '99.9'), to_char('-Infinity'::numeric, 'FM999999999.0');
> to_char | to_char | to_char
>  NaN |  ##.# | -Infinity
SELECT pow('-Infinity', 12345678901234567891), pow('-Infinity', 10::numeric), '($ == 1) is  unknown'::jsonpath;
> pow | pow | jsonpath
> -Infinity | Infinity | ($ == 1) is unknown
SELECT '1.2./16'::cidr;
> ERROR 22P02: invalid input syntax for type cidr: "1.2./16"
> POSITION: 8
SELECT date_bin('1 day', '294276-12-31'::timestamp, 'epoch');
> ERROR 22008: interval out of range
SELECT to_char('Infinity'::numeric, '-3.5');
> to_char
> -3 .5

-- Malformed input
SELECT 'Jan 8 1999-'::date;
> ERROR 22007: invalid input syntax for type date: "Jan 8 1999-"
> POSITION: 8
SELECT '040506.'::time;
> ERROR 22007: invalid input syntax for type time: "040506."
> POSITION: 8
SELECT '-0infinity'::timestamp;
> ERROR 22007: invalid input syntax for type timestamp: "-0infinity"
> POSITION: 8
SELECT '13:45-03:-30'::timetz;
> ERROR 22009: time zone displacement out of range: "13:45-03:-30"
> POSITION: 8
SELECT '2024-01-01 129999'::timestamp, '9Jan 8 1999'::date, 'Jan 8 1.999'::timestamp, 'P1DTT4HT5M'::interval;
> timestamp | date | timestamp | interval
> 2024-01-01 13:40:39 | 2008-01-09 | 0001-01-08 00:00:00.999 | 1 day 04:05:00
SELECT '45 days 9ago'::interval;
> ERROR 22007: invalid input syntax for type interval: "45 days 9ago"
> POSITION: 8
SELECT 'P+1Y'::interval;
> ERROR 22007: invalid input syntax for type interval: "P+1Y"
> POSITION: 8
SELECT '1.e5 weeks'::interval;
> ERROR 22007: invalid input syntax for type interval: "1.e5 weeks"
> POSITION: 8
SELECT '1e-20'::interval;
> ERROR 22007: invalid input syntax for type interval: "1e-20"
> POSITION: 8
SELECT '2001:db8::./32'::cidr, '::.1'::inet, '::1:/64'::inet, '0x1F8'::cidr, '(3,-0)'::tid;
> cidr | inet | inet | cidr | tid
> 2001:db8::/32 | ::0.1.0.0 | ::1/64 | 31.128.0.0/16 | (3,0)
SELECT '::1/064'::inet;
> ERROR 22P02: invalid input syntax for type inet: "::1/064"
> POSITION: 8
SELECT '[0 :1]={5,6}'::int[];
> ERROR 22P02: malformed array literal: "[0 :1]={5,6}"
> DETAIL: Missing "]" after array dimensions.
> POSITION: 8
SELECT '1e999.5'::float8;
> ERROR 22003: "1e999" is out of range for type double precision
> POSITION: 8
SELECT '1e2345678901234567890.5'::numeric;
> ERROR 22003: value overflows numeric format
> POSITION: 8
SELECT '0.005,'::money;
> ERROR 22P02: invalid input syntax for type money: "0.005,"
> POSITION: 8
SELECT '$ starts  with "a"'::jsonpath, pow(1e10, -2.5);
> jsonpath | pow
> ($ starts with "a") | 0.0000000000000000000000001000000000000000
SELECT time '00:00' <@ '1e3';
> ERROR 42725: operator is not unique: time without time zone <@ unknown
> HINT: Could not choose a best candidate operator. You might need to add explicit type casts.
> POSITION: 21
SELECT isempty('empty');
> ERROR 42725: function isempty(unknown) is not unique
> HINT: Could not choose a best candidate function. You might need to add explicit type casts.
> POSITION: 8
SELECT ('a'::name)[1:2];
> ERROR 0A000: slices of fixed-length arrays not implemented

-- What is computed first
SELECT substring(regexp_replace('12', 'a', format('b'), 0), 'a', 'ab');
> ERROR 22025: invalid escape string
> HINT: Escape string must be empty or one character.
> CONTEXT: SQL function "substring" during inlining
SELECT (1, 1 / 0) < (2147483647 + 1, 1);
> ERROR 22012: division by zero
SELECT numrange(1, 2, '0'::xid8 || 'b'::text) > NULL;
> ERROR 42601: invalid range bound flags
> HINT: Valid values are "[]", "[)", "(]", and "()".
SELECT nullif(NULL::date, to_date('a', 'YYYY')), NULL::date < date_trunc('', timestamptz 'epoch');
> nullif | ?column?
> NULL | NULL
SELECT overlaps(to_date('a', 'YYYY')::timestamp, interval '1 day', timestamp 'epoch', interval '178000000 years');
> ERROR 22008: timestamp out of range
> CONTEXT: SQL function "overlaps" during inlining
CREATE TYPE couple AS (a int, b text);
SELECT width_bucket('(1,a)'::couple, '{NULL}'::couple[]) + 1 / 0;
> ERROR 22004: thresholds array must not contain NULLs
CREATE TABLE labels (n int, at timestamptz);
CREATE INDEX ON labels ((n || 'x'::text));
CREATE INDEX ON labels ((at || 'x'::text));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE

-- Long lists
SELECT x, x IN (1, 2, 3, 4, 5, 6, 7, 8, 9), x NOT IN (1, 2, 3, 4, 5, 6, 7, 8, 9), x IN (1, 2, 3, 4, 5, 6, 7, 8, NULL),
    x NOT IN (1, 2, 3, 4, 5, 6, 7, 8, NULL) FROM (VALUES (1.00), (10), (NULL)) t (x);
> x | ?column? | ?column? | ?column? | ?column?
> 1.00 | t | f | t | f
> 10 | f | t | NULL | NULL
> NULL | NULL | NULL | NULL | NULL
PREPARE among (int, int[]) AS SELECT x, x IN ($1, 2, 3, 4, 5, 6, 7, 8, 9), x <> ALL ($2) FROM (VALUES (1), (10), (NULL)) t (x);
EXECUTE among (1, '{10,3}');
> x | ?column? | ?column?
> 1 | t | t
> 10 | f | f
> NULL | NULL | NULL
EXECUTE among (10, '{}');
> x | ?column? | ?column?
> 1 | f | t
> 10 | t | t
> NULL | NULL | t
EXECUTE among (NULL, '{NULL,1}');
> x | ?column? | ?column?
> 1 | NULL | f
> 10 | NULL | NULL
> NULL | NULL | NULL
EXECUTE among (0, NULL);
> x | ?column? | ?column?
> 1 | f | NULL
> 10 | f | NULL
> NULL | NULL | NULL

-- POSIX zones
SELECT z, timezone(z, timestamptz '2024-07-01 00:00Z'), timezone(z, timestamp '2024-01-01')
    FROM (VALUES ('base64'), ('-3.5'), ('HH12 AM MS'), ('x1y2,0,100/25'), ('<+3>-3:30')) t (z);
> z | timezone | timezone
> base64 | 2024-06-28 08:00:00 | 2024-01-03 16:00:00+00
> -3.5 | 2024-06-30 19:00:00 | 2023-12-31 21:00:00+00
> HH12 AM MS | 2024-06-30 13:00:00 | 2024-01-01 12:00:00+00
> x1y2,0,100/25 | 2024-06-30 23:00:00 | 2024-01-01 01:00:00+00
> <+3>-3:30 | 2024-07-01 03:30:00 | 2023-12-31 20:30:00+00
SELECT timezone('a168', timestamp '2024-01-01');
> ERROR 22023: time zone "a168" not recognized
SELECT timezone(interval '36 hours', timestamp '2024-01-01');
> timezone
> 2023-12-30 12:00:00+00

-- Templates
SELECT f, to_char(12.5, f) || '|', to_char(-3, f) || '|' FROM (VALUES ('999PR'), ('FM999PR'), ('PL99'), ('99V99'), ('RN'),
    ('FMrn'), ('9.99EEEE'), ('B99C'), ('99.'), ('99TH'), ('Fm9')) t (f);
> f | ?column? | ?column?
> 999PR |   13 | |   <3>|
> FM999PR | 13| | <3>|
> PL99 | + 13| |   -3|
> 99V99 |  1250| |  -300|
> RN |            XIII| | ###############|
> FMrn | xiii| | ###############|
> 9.99EEEE |  1.25e+01| | -3.00e+00|
> B99C |  13| |  -3|
> 99. |  13| |  -3|
> 99TH |  13TH| |  -3|
> Fm9 | Fm #| | Fm-3|
SELECT to_char(1e10::float4, '999.99'), to_char(0.00123::float8, '9.9EEEE'), to_char('NaN'::numeric, '9.9EEEE');
> to_char | to_char | to_char
>  ###. |  1.2e-03 |  #.#####
SELECT to_char(1, 'month');
> ERROR 22P02: "." is not a number
SELECT to_char(1, '9EEEE9');
> ERROR 42601: "EEEE" must be the last pattern used
SELECT to_char(1, 'RN.');
> ERROR 42601: "RN" is incompatible with other formats
> DETAIL: "RN" may only be used together with "FM".
SELECT to_char(2147483647, '9V9');
> to_char
> -10
SELECT to_number('<12>', '99PR'), to_number('1234', '99V99'), to_number(' mcmxciv', 'RN'), to_number('12-', '99S');
> to_number | to_number | to_number | to_number
> -12 | 12.340000000000000000 | 1994 | -12
SELECT to_number('IIII', 'RN');
> ERROR 22P02: invalid Roman numeral
SELECT t, to_timestamp(t, f) FROM (VALUES ('2024-09-4', 'IYYY-IW-ID'), ('2021 001', 'IYYY IDDD'), ('2024 10', 'YYYY WW'),
    ('2024 IV 2', 'YYYY RM W'), ('19 05', 'CC YY'), ('1,999 3661', 'Y,YYY SSSS'), ('2024 1', 'FXYYYY MM'),
    ('2024 10 -03', 'YYYY HH24 TZH'), ('2024 1.25', 'YYYY SS.FF1')) v (t, f);
> t | to_timestamp
> 2024-09-4 | 2024-02-29 00:00:00+00
> 2021 001 | 2021-01-04 00:00:00+00
> 2024 10 | 2024-03-04 00:00:00+00
> 2024 IV 2 | 2024-04-08 00:00:00+00
> 19 05 | 1805-01-01 00:00:00+00
> 1,999 3661 | 1999-01-01 01:01:01+00
> 2024 1 | 2024-01-01 00:00:00+00
> 2024 10 -03 | 2024-01-01 13:00:00+00
> 2024 1.25 | 2024-01-01 00:00:01.3+00
SELECT to_date('2024 09', 'YYYY IW');
> ERROR 22007: invalid combination of date conventions
> HINT: Do not mix Gregorian and ISO week date conventions in a formatting template.
SELECT to_date('2024 2025', 'YYYY YYYY');
> ERROR 22007: conflicting values for "YYYY" field in formatting string
> DETAIL: This value contradicts a previous setting for the same field type.
SELECT to_date('202', 'YYYYMM');
> ERROR 22007: source string too short for "YYYY" formatting field
> DETAIL: Field requires 4 characters, but only 3 remain.
> HINT: If your source string is not fixed-width, try using the "FM" modifier.
SELECT to_char(interval '-1 day', 'DD IYYY Q'), to_char(interval '1 year 2 mons', 'RM IW');
> to_char | to_char
> -1 -001  | II   05

-- Flavors of regular expressions
SELECT p, regexp_match('*aab+|w', p) FROM (VALUES ('(?b)\(a\)\1b+|'), ('(?b)*a\{2\}'), ('(?e)(a|b)+'), ('(?e)\w')) t (p);
> p | regexp_match
> (?b)\(a\)\1b+| | {a}
> (?b)*a\{2\} | {*aa}
> (?e)(a|b)+ | {b}
> (?e)\w | {w}
SELECT regexp_match('a+', 'a+', 'e');
> regexp_match
> {a+}
SELECT regexp_match('a', '(?e)a*?');
> ERROR 2201B: invalid regular expression: quantifier operand invalid

-- Encodings
SELECT convert_to('é€', 'WIN1252'), convert_from('\xe980', 'iso-8859-1') = E'é\u0080', length('\xc3a9', 'latin9');
> convert_to | ?column? | length
> \xe980 | t | 2
SELECT convert_to('€', 'LATIN1');
> ERROR 22P05: character with byte sequence 0xe2 0x82 0xac in encoding "UTF8" has no equivalent in encoding "LATIN1"
SELECT convert_from('\x81', 'WIN1252');
> ERROR 22P05: character with byte sequence 0x81 in encoding "WIN1252" has no equivalent in encoding "UTF8"

-- A type without an order
SELECT greatest(json_object('{a}'::text[]), '{}');
> ERROR 2202E: array must have even number of elements
SELECT least('1'::json, '2');
> ERROR 42883: could not identify a comparison function for type json
SELECT CASE WHEN false THEN least('1'::json, '2') END;
> case
> NULL

-- Signs and colons
SELECT '4294967295'::xid = -1, '4294967295'::xid <> -1, '3'::xid = 3;
> ?column? | ?column? | ?column?
> t | f | t
SELECT timezone('::1', timestamp '2024-01-01');
> ERROR 22023: time zone "::1" not recognized
SELECT timezone('a' || repeat('0', 254) || '1', timestamp '2024-01-01');
> timezone
> 2024-01-01 00:00:00+00
SELECT jsonb_extract_path_text('[]', NULL, like_escape(format('a'), 'ab'));
> ERROR 22025: invalid escape string
> HINT: Escape string must be empty or one character.

-- NULLIF has the type of its first argument
CREATE VIEW unless AS SELECT nullif(date '2024-01-01', t) FROM (VALUES (timestamptz '2024-01-01'), ('epoch'), (NULL)) v (t);
SELECT *, pg_typeof("nullif") FROM unless;
> nullif | pg_typeof
> NULL | date
> 2024-01-01 | date
> 2024-01-01 | date
