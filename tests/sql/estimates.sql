-- How many rows the planner expects, on a table that was never analyzed and on one that was.
CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad');
CREATE DOMAIN size AS int CHECK (VALUE >= 0);
CREATE TABLE t (id int PRIMARY KEY, few int, skew int, flag bool, price numeric, ratio float8, day date, at timestamptz,
    span interval, clock time, key uuid, mood mood, size size, cash money, word text, code varchar(10), padded char(6),
    label name, rare text, bytes bytea, address inet, hardware macaddr, doc jsonb, list int[], period int4range)
    WITH (autovacuum_enabled = off);
CREATE INDEX ON t (upper(word));
INSERT INTO t SELECT i, i % 7, CASE WHEN i % 10 < 4 THEN 0 WHEN i % 10 < 9 THEN 5000 / i + i % 3 * (i % 211) END,
    CASE WHEN i % 11 > 0 THEN i % 4 = 0 END, i / 4.0, sqrt(i), date '2020-01-01' + i / 2,
    timestamptz '2020-01-01' + i * interval '1 hour', i * interval '47 min', time '00:00' + i * interval '13 s',
    md5(i::text)::uuid, (enum_range(NULL::mood))[1 + i % 5 / 2], i % 600, i::numeric::money, left(md5(i::text), 8),
    'c' || i % 500, 'p' || i % 300, 'Name ' || i, CASE WHEN i % 100 = 0 THEN 'r' || i END, decode(left(md5(i::text), 6), 'hex'),
    inet '10.0.0.0' + i * 257, ('08002b00' || lpad(to_hex(i), 4, '0'))::macaddr, jsonb_build_object('k', i % 400),
    ARRAY[i % 10, 10 + i % 37], int4range(i, i + 1 + i % 20)
    FROM generate_series(1, 5000) i;
> (5000)
CREATE TABLE u (id int PRIMARY KEY, skew int, code text) WITH (autovacuum_enabled = off);
INSERT INTO u SELECT i, nullif(300 / i, 2), 'c' || i % 150 FROM generate_series(1, 400) i;
> (400)
CREATE TABLE new_t (LIKE t INCLUDING INDEXES) WITH (autovacuum_enabled = off);
CREATE TABLE new_u (LIKE u INCLUDING INDEXES) WITH (autovacuum_enabled = off);
INSERT INTO new_t TABLE t;
> (5000)
ANALYZE t, u;
-- These lie beyond the histogram, where only the index knows of them.
INSERT INTO t (id) SELECT generate_series(5001, 5200);
> (200)
SET max_parallel_workers_per_gather = 0;
CREATE FUNCTION zero() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 0; END';
CREATE FUNCTION expected(query text) RETURNS text LANGUAGE plpgsql AS $$ DECLARE line text; BEGIN
    EXECUTE 'EXPLAIN SELECT ' || query INTO line; RETURN substring(line FROM 'rows=(\d+)'); END $$;
CREATE FUNCTION queries(VARIADIC texts text[]) RETURNS TABLE (query text, fresh text, analyzed text) LANGUAGE sql AS $$
    SELECT it, expected(regexp_replace(it, '\m([TU])\M', 'new_\1', 'g')), expected(it) FROM unnest(texts) it $$;
CREATE FUNCTION conditions(VARIADIC texts text[]) RETURNS TABLE (condition text, fresh text, analyzed text) LANGUAGE sql AS $$
    SELECT it, expected('FROM new_t WHERE ' || it), expected('FROM t WHERE ' || it) FROM unnest(texts) it $$;
SELECT * FROM conditions(
    'id = 5', 'id <> 5', 'id < 100', 'id <= 0', 'id > 4990', 'id >= 5100', 'id > 5150', 'id > 9000', '100 > id',
    'id BETWEEN 10 AND 20', 'id > 300 AND id < 200', 'id > 10 AND id > 2000 AND id < 3000', 'id > 7 AND id < 7',
    'id = 5::bigint', 'id::bigint < 100', 'id + 1 = 5', 'id < 100.5', 'id = (SELECT 1)', 'id < (SELECT 1)',
    'id > (SELECT 1) AND id < 50');
> condition | fresh | analyzed
> id = 5 | 1 | 1
> id <> 5 | 3199 | 4999
> id < 100 | 1067 | 99
> id <= 0 | 1067 | 1
> id > 4990 | 1067 | 42
> id >= 5100 | 1067 | 21
> id > 5150 | 1067 | 10
> id > 9000 | 1067 | 1
> 100 > id | 1067 | 99
> id BETWEEN 10 AND 20 | 16 | 11
> id > 300 AND id < 200 | 16 | 25
> id > 10 AND id > 2000 AND id < 3000 | 16 | 999
> id > 7 AND id < 7 | 16 | 1
> id = 5::bigint | 1 | 1
> id::bigint < 100 | 1067 | 1667
> id + 1 = 5 | 16 | 25
> id < 100.5 | 1067 | 1667
> id = (SELECT 1) | 1 | 1
> id < (SELECT 1) | 1067 | 1667
> id > (SELECT 1) AND id < 50 | 16 | 25
SELECT * FROM conditions(
    'skew = 0', 'skew = 3', 'skew = 777', 'skew <> 0', 'skew < 2', 'skew >= 40', 'skew = (SELECT 1)',
    'skew <> (SELECT 1)', 'skew IS NULL', 'skew IS NOT NULL', 'skew BETWEEN 1 AND 30', 'skew IS DISTINCT FROM 0',
    'skew IS NOT DISTINCT FROM 1', 'skew = few', 'skew < few', 'skew <> few', 'skew + few > 3', 'skew + few IS NULL',
    'skew = zero()', 'skew > zero() + 100', 'skew IN (zero(), 1)');
> condition | fresh | analyzed
> skew = 0 | 16 | 2000
> skew = 3 | 16 | 74
> skew = 777 | 16 | 3
> skew <> 0 | 3184 | 2500
> skew < 2 | 1067 | 2420
> skew >= 40 | 1067 | 1477
> skew = (SELECT 1) | 16 | 11
> skew <> (SELECT 1) | 3184 | 4489
> skew IS NULL | 16 | 500
> skew IS NOT NULL | 3184 | 4500
> skew BETWEEN 1 AND 30 | 16 | 962
> skew IS DISTINCT FROM 0 | 3184 | 3000
> skew IS NOT DISTINCT FROM 1 | 16 | 420
> skew = few | 16 | 25
> skew < few | 1067 | 1667
> skew <> few | 3184 | 4975
> skew + few > 3 | 1067 | 1667
> skew + few IS NULL | 16 | 25
> skew = zero() | 16 | 2000
> skew > zero() + 100 | 1067 | 1120
> skew IN (zero(), 1) | 32 | 2420
SELECT * FROM conditions(
    'few IN (1, 2)', 'few NOT IN (1, 2)', 'few IN (1, 1, 1, 1, 1, 1, 1, 1, 1)', 'few IN (1, NULL)', 'few IN (1, id)',
    $$few < ANY ('{1,3}')$$, $$few > ALL ('{1,3}')$$, 'few = ANY (ARRAY(SELECT 1))', 'few <> ALL (ARRAY(SELECT 1))',
    'few = ANY (ARRAY[1, (SELECT 2)])', $$few = ANY ('{}')$$, 'few = ANY (ARRAY[id, skew])', 'id IN (1, 2, 3)',
    $$code IN ('c1', 'c2')$$, '3 IN (few, skew)', '3 = ANY (ARRAY[few, skew])');
> condition | fresh | analyzed
> few IN (1, 2) | 32 | 1430
> few NOT IN (1, 2) | 3168 | 3570
> few IN (1, 1, 1, 1, 1, 1, 1, 1, 1) | 144 | 3753
> few IN (1, NULL) | 16 | 715
> few IN (1, id) | 32 | 736
> few < ANY ('{1,3}') | 1778 | 2552
> few > ALL ('{1,3}') | 356 | 1530
> few = ANY (ARRAY(SELECT 1)) | 156 | 3930
> few <> ALL (ARRAY(SELECT 1)) | 3044 | 1070
> few = ANY (ARRAY[1, (SELECT 2)]) | 32 | 1429
> few = ANY ('{}') | 1 | 1
> few = ANY (ARRAY[id, skew]) | 32 | 50
> id IN (1, 2, 3) | 3 | 3
> code IN ('c1', 'c2') | 32 | 20
> 3 IN (few, skew) | 32 | 777
> 3 = ANY (ARRAY[few, skew]) | 16 | 25
SELECT * FROM conditions(
    'few = 1 OR skew = 0', 'few = 1 AND skew = 0', 'NOT (few = 1 AND id < 100)', '(id > 10 AND id < 500) OR few = 2',
    '(few, id) > (3, 100)', '(few, id) <= (3, 100)', '(few, skew) = (1, 0)', '(few, skew) <> (1, 0)',
    'CASE WHEN few = 1 THEN flag END', 'coalesce(flag, false)', 'few::bool', 'random() < 0.5',
    'id < random() AND id > random()', 'pg_table_is_visible(id)');
> condition | fresh | analyzed
> few = 1 OR skew = 0 | 32 | 2429
> few = 1 AND skew = 0 | 1 | 286
> NOT (few = 1 AND id < 100) | 3189 | 4986
> (id > 10 AND id < 500) OR few = 2 | 32 | 1134
> (few, id) > (3, 100) | 1067 | 2142
> (few, id) <= (3, 100) | 1067 | 2858
> (few, skew) = (1, 0) | 1 | 286
> (few, skew) <> (1, 0) | 3200 | 4642
> CASE WHEN few = 1 THEN flag END | 1600 | 2500
> coalesce(flag, false) | 1600 | 2500
> few::bool | 1067 | 1667
> random() < 0.5 | 1067 | 1667
> id < random() AND id > random() | 356 | 556
> pg_table_is_visible(id) | 1067 | 1667
SELECT * FROM conditions(
    'flag', 'NOT flag', 'flag IS TRUE', 'flag IS NOT TRUE', 'flag IS FALSE', 'flag IS NOT FALSE', 'flag IS UNKNOWN',
    'flag IS NOT UNKNOWN', '(few = 1) IS TRUE', '(few = 1) IS NOT FALSE', 'flag > false', 'flag = (SELECT true)');
> condition | fresh | analyzed
> flag | 1600 | 1137
> NOT flag | 1600 | 3863
> flag IS TRUE | 1600 | 1137
> flag IS NOT TRUE | 1600 | 3863
> flag IS FALSE | 1600 | 3409
> flag IS NOT FALSE | 1600 | 1591
> flag IS UNKNOWN | 16 | 454
> flag IS NOT UNKNOWN | 3184 | 4546
> (few = 1) IS TRUE | 16 | 715
> (few = 1) IS NOT FALSE | 16 | 715
> flag > false | 1067 | 1137
> flag = (SELECT true) | 1600 | 2273
SELECT * FROM conditions(
    'price < 100.25', 'price > 1200', 'price = 10.25', 'ratio < 0.3', 'ratio > 50', $$ratio < 'NaN'$$,
    $$day < '2020-03-01'$$, $$day > timestamp '2025-03-01 12:00'$$, $$day < timestamptz '2021-01-01'$$,
    $$day < 'infinity'$$, $$day = timestamp '2020-01-05'$$, $$at < '2020-01-20 03:00'$$, $$at > date '2020-05-01'$$,
    $$at > now() - interval '1 day'$$, 'at < now()', 'day < current_date + 100000', $$span < '30 hours'$$,
    $$span > '2 mons'$$, $$clock < '01:30'$$, $$key < '40000000-0000-0000-0000-000000000000'$$, $$mood = 'ok'$$,
    $$mood > 'sad'$$, 'size < 55', 'size = 5', $$cash < '100'$$);
> condition | fresh | analyzed
> price < 100.25 | 1067 | 400
> price > 1200 | 1067 | 200
> price = 10.25 | 16 | 1
> ratio < 0.3 | 1067 | 1
> ratio > 50 | 1067 | 2500
> ratio < 'NaN' | 1067 | 5000
> day < '2020-03-01' | 1067 | 140
> day > timestamp '2025-03-01 12:00' | 1067 | 1227
> day < timestamptz '2021-01-01' | 1067 | 730
> day < 'infinity' | 1067 | 5000
> day = timestamp '2020-01-05' | 16 | 2
> at < '2020-01-20 03:00' | 1067 | 458
> at > date '2020-05-01' | 1067 | 2096
> at > now() - interval '1 day' | 1067 | 1
> at < now() | 1067 | 5000
> day < current_date + 100000 | 1067 | 5000
> span < '30 hours' | 1067 | 37
> span > '2 mons' | 1067 | 3150
> clock < '01:30' | 1067 | 414
> key < '40000000-0000-0000-0000-000000000000' | 1067 | 1274
> mood = 'ok' | 16 | 2000
> mood > 'sad' | 1067 | 3000
> size < 55 | 1067 | 503
> size = 5 | 16 | 9
> cash < '100' | 1067 | 74
SELECT * FROM conditions(
    $$word < 'c'$$, $$word > 'a7f3'$$, $$word BETWEEN '3' AND '35'$$, $$word = 'x'$$, $$code < 'c2'$$,
    $$code = 'c7'$$, $$code >= 'c451'$$, $$padded = 'p1'$$, $$padded < 'p33'$$, $$padded::text = 'p1'$$,
    $$label > 'Name 200'$$, $$bytes < '\x40'$$, $$bytes > '\xf0f1'$$, $$upper(word) < 'B'$$, $$upper(word) = 'B'$$,
    $$lower(word) < 'b'$$, 'code = current_user');
> condition | fresh | analyzed
> word < 'c' | 1067 | 3745
> word > 'a7f3' | 1067 | 1719
> word BETWEEN '3' AND '35' | 16 | 86
> word = 'x' | 16 | 1
> code < 'c2' | 1067 | 1150
> code = 'c7' | 16 | 10
> code >= 'c451' | 1067 | 1080
> padded = 'p1' | 16 | 17
> padded < 'p33' | 1067 | 3746
> padded::text = 'p1' | 16 | 25
> label > 'Name 200' | 1067 | 3850
> bytes < '\x40' | 1067 | 1280
> bytes > '\xf0f1' | 1067 | 310
> upper(word) < 'B' | 1067 | 3449
> upper(word) = 'B' | 16 | 1
> lower(word) < 'b' | 1067 | 1667
> code = current_user | 16 | 10
SELECT * FROM conditions(
    $$word LIKE 'a%'$$, $$word LIKE 'ab1%'$$, $$word LIKE '%ab%'$$, $$word LIKE '_b%'$$, $$word LIKE 'abc'$$,
    $$word NOT LIKE 'a%'$$, $$word ILIKE 'A%'$$, $$word ILIKE '1a%'$$, $$word NOT ILIKE '%A'$$, $$code LIKE 'c1%'$$,
    $$code LIKE 'c_'$$, $$code LIKE 'c\%%'$$, $$code LIKE '%'$$, $$code LIKE ''$$, $$padded LIKE 'p1%'$$,
    $$label LIKE 'Name 1%'$$, $$bytes LIKE '\x41'::bytea || '%'$$, 'word LIKE code', $$word LIKE (SELECT 'a')$$,
    $$'a' LIKE word$$, $$word ^@ 'ab'$$, $$starts_with(word, 'a')$$, $$word LIKE ANY ('{a%,b%}')$$,
    $$word NOT LIKE ALL ('{a%,b%}')$$, $$rare LIKE 'r1%'$$, $$rare LIKE '%1'$$, $$rare LIKE 'r12_4%5'$$,
    $$rare < 'r2'$$);
> condition | fresh | analyzed
> word LIKE 'a%' | 16 | 303
> word LIKE 'ab1%' | 16 | 1
> word LIKE '%ab%' | 640 | 253
> word LIKE '_b%' | 3200 | 354
> word LIKE 'abc' | 16 | 1
> word NOT LIKE 'a%' | 3184 | 4697
> word ILIKE 'A%' | 3200 | 303
> word ILIKE '1a%' | 16 | 51
> word NOT ILIKE '%A' | 2560 | 4596
> code LIKE 'c1%' | 16 | 1111
> code LIKE 'c_' | 16 | 101
> code LIKE 'c\%%' | 16 | 1
> code LIKE '%' | 3200 | 5000
> code LIKE '' | 16 | 10
> padded LIKE 'p1%' | 16 | 1900
> label LIKE 'Name 1%' | 16 | 1111
> bytes LIKE '\x41'::bytea || '%' | 16 | 51
> word LIKE code | 16 | 25
> word LIKE (SELECT 'a') | 16 | 25
> 'a' LIKE word | 16 | 25
> word ^@ 'ab' | 16 | 51
> starts_with(word, 'a') | 16 | 303
> word LIKE ANY ('{a%,b%}') | 32 | 588
> word NOT LIKE ALL ('{a%,b%}') | 3168 | 4412
> rare LIKE 'r1%' | 16 | 10
> rare LIKE '%1' | 640 | 5
> rare LIKE 'r12_4%5' | 3 | 1
> rare < 'r2' | 1067 | 10
SELECT * FROM conditions(
    $$word ~ '^a'$$, $$word ~ 'ab'$$, $$word ~ '^abc$'$$, $$word ~ '^(ab|ac)'$$, $$word ~ '^a.*b$'$$,
    $$word ~ '[0-3]x+'$$, $$word ~ '^ab?c'$$, $$word ~* '^a'$$, $$word ~* '^1a'$$, $$word !~ '^a'$$,
    $$word ~ 'a|bc|[^x]{2}z'$$, $$word ~ '^(c1)$'$$, $$word ~ '\d\.'$$, $$word SIMILAR TO 'a(b|c)%'$$,
    $$rare ~ '^r1'$$, $$rare ~ '1$'$$, $$rare !~* 'R1'$$);
> condition | fresh | analyzed
> word ~ '^a' | 16 | 303
> word ~ 'ab' | 640 | 253
> word ~ '^abc$' | 16 | 1
> word ~ '^(ab|ac)' | 6 | 51
> word ~ '^a.*b$' | 1 | 1
> word ~ '[0-3]x+' | 1600 | 1
> word ~ '^ab?c' | 1 | 1
> word ~* '^a' | 640 | 303
> word ~* '^1a' | 3 | 51
> word !~ '^a' | 3184 | 4697
> word ~ 'a|bc|[^x]{2}z' | 3200 | 2172
> word ~ '^(c1)$' | 16 | 1
> word ~ '\d\.' | 640 | 1
> word SIMILAR TO 'a(b|c)%' | 1 | 51
> rare ~ '^r1' | 16 | 10
> rare ~ '1$' | 640 | 5
> rare !~* 'R1' | 2560 | 40
SELECT * FROM conditions(
    $$address < '10.3.0.0'$$, $$address << '10.3.0.0/16'$$, $$address <<= '10.0.0.0/13'$$, $$address >> '10.3.4.5'$$,
    $$address >>= '10.3.4.5'$$, $$address && '10.3.4.0/24'$$, $$'10.2.0.0/15' >> address$$,
    $$hardware < '08:00:2b:00:05:00'$$);
> condition | fresh | analyzed
> address < '10.3.0.0' | 1067 | 764
> address << '10.3.0.0/16' | 16 | 231
> address <<= '10.0.0.0/13' | 16 | 2025
> address >> '10.3.4.5' | 16 | 1
> address >>= '10.3.4.5' | 16 | 1
> address && '10.3.4.0/24' | 32 | 1
> '10.2.0.0/15' >> address | 16 | 488
> hardware < '08:00:2b:00:05:00' | 1067 | 1279
SELECT * FROM conditions(
    $$doc @> '{"k": 1}'$$, $$doc ? 'k'$$, $$doc ?| '{a,b}'$$, $$doc ->> 'k' = '1'$$, $$doc = '{"k": 1}'$$,
    $$doc @? '$.k ? (@ > 100)'$$);
> condition | fresh | analyzed
> doc @> '{"k": 1}' | 32 | 13
> doc ? 'k' | 32 | 5000
> doc ?| '{a,b}' | 32 | 1
> doc ->> 'k' = '1' | 16 | 25
> doc = '{"k": 1}' | 16 | 13
> doc @? '$.k ? (@ > 100)' | 32 | 3700
SELECT * FROM conditions(
    $$list @> '{1}'$$, $$list @> '{1,12}'$$, $$list && '{1,2}'$$, $$list && '{999}'$$, $$list <@ '{1,12}'$$,
    $$list @> '{}'$$, '1 = ANY (list)', '1 <> ALL (list)', '1 = ALL (list)', 'few = ANY (list)', $$list = '{1,11}'$$,
    $$list < '{3}'$$, $$list <@ '{1,2,3,11,12,13,99}'$$, $$'{1,NULL}' <@ list$$, '1 <> ANY (list)');
> condition | fresh | analyzed
> list @> '{1}' | 16 | 500
> list @> '{1,12}' | 1 | 14
> list && '{1,2}' | 32 | 950
> list && '{999}' | 16 | 25
> list <@ '{1,12}' | 16 | 7
> list @> '{}' | 3200 | 5000
> 1 = ANY (list) | 16 | 500
> 1 <> ALL (list) | 3184 | 4500
> 1 = ALL (list) | 16 | 1
> few = ANY (list) | 156 | 3930
> list = '{1,11}' | 16 | 14
> list < '{3}' | 1067 | 1487
> list <@ '{1,2,3,11,12,13,99}' | 16 | 156
> '{1,NULL}' <@ list | 1 | 1
> 1 <> ANY (list) | 3184 | 5000
SELECT * FROM conditions(
    $$period && '[100,200)'$$, 'period @> 150', $$period @> '[150,152)'$$, $$period <@ '[100,900)'$$,
    $$period << '[1000,1001)'$$, $$period >> '[1000,1001)'$$, $$period &< '[1000,1001)'$$,
    $$period &> '[1000,1001)'$$, $$period -|- '[5,6)'$$, $$period < '[1000,1001)'$$, $$period = '[5,6)'$$,
    $$period @> 'empty'::int4range$$, $$period && 'empty'$$, 'period @> id', 'id <@ int4range(10, 500)',
    $$period <@ '[100,108)'$$, $$period <@ '(,108)'$$, $$'[7,90)' @> period$$, $$period >= '[300,400)'$$,
    '77 <@ period');
> condition | fresh | analyzed
> period && '[100,200)' | 32 | 111
> period @> 150 | 16 | 11
> period @> '[150,152)' | 16 | 9
> period <@ '[100,900)' | 16 | 789
> period << '[1000,1001)' | 1067 | 989
> period >> '[1000,1001)' | 1067 | 3999
> period &< '[1000,1001)' | 1067 | 990
> period &> '[1000,1001)' | 1067 | 4000
> period -|- '[5,6)' | 32 | 50
> period < '[1000,1001)' | 1067 | 1000
> period = '[5,6)' | 16 | 1
> period @> 'empty'::int4range | 3200 | 5000
> period && 'empty' | 1 | 1
> period @> id | 16 | 25
> id <@ int4range(10, 500) | 16 | 490
> period <@ '[100,108)' | 16 | 1
> period <@ '(,108)' | 16 | 97
> '[7,90)' @> period | 16 | 73
> period >= '[300,400)' | 1067 | 4700
> 77 <@ period | 16 | 11
SELECT * FROM conditions(
    $$ctid < '(5,0)'$$, $$ctid >= '(20,7)'$$, $$ctid = '(1,1)'$$, $$ctid > '(2,1)' AND ctid <= '(9,3)'$$,
    'tableoid = 1', 'xmin IS NULL', $$xmin = '5'$$);
> condition | fresh | analyzed
> ctid < '(5,0)' | 79 | 124
> ctid >= '(20,7)' | 2873 | 4493
> ctid = '(1,1)' | 1 | 1
> ctid > '(2,1)' AND ctid <= '(9,3)' | 114 | 177
> tableoid = 1 | 3200 | 5000
> xmin IS NULL | 0 | 0
> xmin = '5' | 16 | 25
SELECT * FROM queries(
    'FROM T a JOIN U b ON a.id = b.id', 'FROM T a JOIN U b ON a.skew = b.skew',
    'FROM T a JOIN U b ON a.few = b.skew', 'FROM T a JOIN U b ON a.id = b.skew',
    'FROM T a JOIN U b ON a.skew <> b.skew', 'FROM T a JOIN U b ON a.skew < b.skew',
    'FROM T a JOIN U b ON a.code = b.code', 'FROM T a JOIN U b ON a.word LIKE b.code',
    'FROM T a JOIN U b ON a.id + 1 = b.id', 'FROM T a JOIN U b ON a.id + b.id = 7',
    'FROM T a JOIN U b ON a.few = b.id OR a.skew = b.skew',
    'FROM T a JOIN U b ON a.skew IS NOT DISTINCT FROM b.skew', 'FROM T a JOIN U b ON a.few IN (b.id, b.skew)',
    'FROM T a JOIN U b ON b.id = ANY (a.list)', 'FROM T a JOIN U b ON a.period @> b.id',
    'FROM T a JOIN U b ON a.id BETWEEN b.id AND b.skew', 'FROM T a JOIN U b ON (a.id, a.few) < (b.id, b.skew)',
    'FROM T a LEFT JOIN U b ON a.id = b.id AND b.skew = 1', 'FROM T a FULL JOIN U b ON a.skew = b.skew',
    'FROM T a JOIN T b ON a.day = b.at', 'FROM T a JOIN T b ON a.address <<= b.address',
    'FROM T a WHERE EXISTS (SELECT FROM T b WHERE a.address && b.address)', 'FROM T, unnest(list)',
    'FROM T a JOIN T b ON a.list && b.list', 'FROM T a JOIN T b ON a.period && b.period');
> query | fresh | analyzed
> FROM T a JOIN U b ON a.id = b.id | 1200 | 400
> FROM T a JOIN U b ON a.skew = b.skew | 19200 | 266488
> FROM T a JOIN U b ON a.few = b.skew | 19200 | 220777
> FROM T a JOIN U b ON a.id = b.skew | 1200 | 350
> FROM T a JOIN U b ON a.skew <> b.skew | 3820800 | 1733512
> FROM T a JOIN U b ON a.skew < b.skew | 1280000 | 666667
> FROM T a JOIN U b ON a.code = b.code | 19200 | 4000
> FROM T a JOIN U b ON a.word LIKE b.code | 19200 | 10000
> FROM T a JOIN U b ON a.id + 1 = b.id | 3200 | 5000
> FROM T a JOIN U b ON a.id + b.id = 7 | 19200 | 10000
> FROM T a JOIN U b ON a.few = b.id OR a.skew = b.skew | 22384 | 270822
> FROM T a JOIN U b ON a.skew IS NOT DISTINCT FROM b.skew | 19200 | 266488
> FROM T a JOIN U b ON a.few IN (b.id, b.skew) | 22384 | 225225
> FROM T a JOIN U b ON b.id = ANY (a.list) | 31880 | 49441
> FROM T a JOIN U b ON a.period @> b.id | 3840 | 2000
> FROM T a JOIN U b ON a.id BETWEEN b.id AND b.skew | 426667 | 222222
> FROM T a JOIN U b ON (a.id, a.few) < (b.id, b.skew) | 1280000 | 666667
> FROM T a LEFT JOIN U b ON a.id = b.id AND b.skew = 1 | 3200 | 5000
> FROM T a FULL JOIN U b ON a.skew = b.skew | 19200 | 266488
> FROM T a JOIN T b ON a.day = b.at | 51200 | 5000
> FROM T a JOIN T b ON a.address <<= b.address | 51200 | 15
> FROM T a WHERE EXISTS (SELECT FROM T b WHERE a.address && b.address) | 32 | 15
> FROM T, unnest(list) | 32000 | 10000
> FROM T a JOIN T b ON a.list && b.list | 102400 | 250000
> FROM T a JOIN T b ON a.period && b.period | 51200 | 125000
SELECT * FROM queries(
    'FROM T WHERE skew IN (SELECT skew FROM U)', 'FROM T WHERE id IN (SELECT skew FROM U WHERE id < 20)',
    'FROM U WHERE skew IN (SELECT few FROM T)', 'FROM T a WHERE NOT EXISTS (SELECT FROM U b WHERE a.id = b.id)',
    'FROM T a WHERE NOT EXISTS (SELECT FROM U b WHERE a.skew = b.skew)',
    'FROM T a WHERE EXISTS (SELECT FROM U b WHERE a.skew <> b.skew)',
    'FROM T a WHERE EXISTS (SELECT FROM U b WHERE b.skew = a.few AND b.id > a.id)',
    'FROM T WHERE skew NOT IN (SELECT skew FROM U)', 'FROM T JOIN (VALUES (1), (2), (3)) v (x) ON x = skew',
    'FROM T JOIN generate_series(1, 50) x ON x = few');
> query | fresh | analyzed
> FROM T WHERE skew IN (SELECT skew FROM U) | 1600 | 2790
> FROM T WHERE id IN (SELECT skew FROM U WHERE id < 20) | 400 | 17
> FROM U WHERE skew IN (SELECT few FROM T) | 600 | 310
> FROM T a WHERE NOT EXISTS (SELECT FROM U b WHERE a.id = b.id) | 2000 | 4600
> FROM T a WHERE NOT EXISTS (SELECT FROM U b WHERE a.skew = b.skew) | 1600 | 2210
> FROM T a WHERE EXISTS (SELECT FROM U b WHERE a.skew <> b.skew) | 3200 | 4500
> FROM T a WHERE EXISTS (SELECT FROM U b WHERE b.skew = a.few AND b.id > a.id) | 533 | 1667
> FROM T WHERE skew NOT IN (SELECT skew FROM U) | 1600 | 2500
> FROM T JOIN (VALUES (1), (2), (3)) v (x) ON x = skew | 48 | 33
> FROM T JOIN generate_series(1, 50) x ON x = few | 800 | 5000
SELECT * FROM queries(
    'FROM T GROUP BY few', 'FROM T GROUP BY skew', 'FROM T GROUP BY few, skew', 'FROM T GROUP BY word, few',
    'FROM T GROUP BY flag, few', 'FROM T GROUP BY few + skew', 'FROM T GROUP BY upper(word)',
    'FROM T GROUP BY few > 1', 'FROM T GROUP BY random()', 'FROM T WHERE id < 100 GROUP BY code',
    'FROM T WHERE few = 1 GROUP BY code, mood', 'FROM T a JOIN U b ON a.few = b.skew GROUP BY a.few, b.skew',
    'FROM T a, U b GROUP BY a.few, b.code', 'FROM T GROUP BY few HAVING count(*) > 1',
    'FROM T GROUP BY code HAVING count(*) = 1', 'DISTINCT code FROM T', 'DISTINCT generate_series(1, 3), few FROM T',
    'generate_series(1, few) g FROM T GROUP BY g');
> query | fresh | analyzed
> FROM T GROUP BY few | 200 | 7
> FROM T GROUP BY skew | 200 | 413
> FROM T GROUP BY few, skew | 320 | 500
> FROM T GROUP BY word, few | 320 | 5000
> FROM T GROUP BY flag, few | 400 | 14
> FROM T GROUP BY few + skew | 320 | 500
> FROM T GROUP BY upper(word) | 200 | 5000
> FROM T GROUP BY few > 1 | 2 | 2
> FROM T GROUP BY random() | 3200 | 5000
> FROM T WHERE id < 100 GROUP BY code | 200 | 91
> FROM T WHERE few = 1 GROUP BY code, mood | 16 | 393
> FROM T a JOIN U b ON a.few = b.skew GROUP BY a.few, b.skew | 200 | 7
> FROM T a, U b GROUP BY a.few, b.code | 40000 | 1050
> FROM T GROUP BY few HAVING count(*) > 1 | 67 | 2
> FROM T GROUP BY code HAVING count(*) = 1 | 1 | 2
> DISTINCT code FROM T | 200 | 500
> DISTINCT generate_series(1, 3), few FROM T | 600 | 21
> generate_series(1, few) g FROM T GROUP BY g | 200000 | 7000
CREATE FUNCTION seven() RETURNS SETOF int ROWS 7 LANGUAGE sql AS 'SELECT 1';
SELECT call, expected('FROM ' || call) FROM unnest(ARRAY[
    'generate_series(1, 77)', 'generate_series(10, 1, -3)', 'generate_series(5, 1)', 'generate_series(1, NULL)',
    'generate_series(1, (SELECT 5))', 'generate_series(0.1, 0.7, 0.1)',
    $$generate_series(timestamp '2020-01-01', '2021-01-01', '1 mon')$$,
    $$generate_series(now(), now() + '1 hour', '1 min')$$, $$unnest('{1,2,3}'::int[])$$,
    'unnest(ARRAY[1, (SELECT 2)])', 'unnest(ARRAY(SELECT 1))', $$unnest('{1}'::int[], '{a,b}'::text[])$$,
    $$jsonb_each('{}')$$, $$jsonb_path_query('{}', '$')$$, $$regexp_matches('a', 'a')$$,
    $$regexp_matches('a', 'a', 'g')$$, $$string_to_table('a', ',')$$, $$generate_subscripts('{1}'::int[], 1)$$,
    'aclexplode(NULL)', 'seven()']) call;
> call | expected
> generate_series(1, 77) | 77
> generate_series(10, 1, -3) | 4
> generate_series(5, 1) | 1
> generate_series(1, NULL) | 1
> generate_series(1, (SELECT 5)) | 1000
> generate_series(0.1, 0.7, 0.1) | 7
> generate_series(timestamp '2020-01-01', '2021-01-01', '1 mon') | 13
> generate_series(now(), now() + '1 hour', '1 min') | 61
> unnest('{1,2,3}'::int[]) | 3
> unnest(ARRAY[1, (SELECT 2)]) | 2
> unnest(ARRAY(SELECT 1)) | 10
> unnest('{1}'::int[], '{a,b}'::text[]) | 2
> jsonb_each('{}') | 100
> jsonb_path_query('{}', '$') | 1000
> regexp_matches('a', 'a') | 1
> regexp_matches('a', 'a', 'g') | 10
> string_to_table('a', ',') | 1000
> generate_subscripts('{1}'::int[], 1) | 1000
> aclexplode(NULL) | 10
> seven() | 7
