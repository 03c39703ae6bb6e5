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
CREATE TABLE u (id int PRIMARY KEY, skew int, code text) WITH (autovacuum_enabled = off);
INSERT INTO u SELECT i, nullif(300 / i, 2), 'c' || i % 150 FROM generate_series(1, 400) i;
CREATE TABLE new_t (LIKE t INCLUDING INDEXES) WITH (autovacuum_enabled = off);
CREATE TABLE new_u (LIKE u INCLUDING INDEXES) WITH (autovacuum_enabled = off);
INSERT INTO new_t TABLE t;
ANALYZE t, u;
-- These lie beyond the histogram, where only the index knows of them.
INSERT INTO t (id) SELECT generate_series(5001, 5200);
SET max_parallel_workers_per_gather = 0;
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
SELECT * FROM conditions(
    'skew = 0', 'skew = 3', 'skew = 777', 'skew <> 0', 'skew < 2', 'skew >= 40', 'skew = (SELECT 1)',
    'skew <> (SELECT 1)', 'skew IS NULL', 'skew IS NOT NULL', 'skew BETWEEN 1 AND 30', 'skew IS DISTINCT FROM 0',
    'skew IS NOT DISTINCT FROM 1', 'skew = few', 'skew < few', 'skew <> few', 'skew + few > 3', 'skew + few IS NULL');
SELECT * FROM conditions(
    'few IN (1, 2)', 'few NOT IN (1, 2)', 'few IN (1, 1, 1, 1, 1, 1, 1, 1, 1)', 'few IN (1, NULL)', 'few IN (1, id)',
    $$few < ANY ('{1,3}')$$, $$few > ALL ('{1,3}')$$, 'few = ANY (ARRAY(SELECT 1))', 'few <> ALL (ARRAY(SELECT 1))',
    'few = ANY (ARRAY[1, (SELECT 2)])', $$few = ANY ('{}')$$, 'few = ANY (ARRAY[id, skew])', 'id IN (1, 2, 3)',
    $$code IN ('c1', 'c2')$$, '3 IN (few, skew)', '3 = ANY (ARRAY[few, skew])');
SELECT * FROM conditions(
    'few = 1 OR skew = 0', 'few = 1 AND skew = 0', 'NOT (few = 1 AND id < 100)', '(id > 10 AND id < 500) OR few = 2',
    '(few, id) > (3, 100)', '(few, id) <= (3, 100)', '(few, skew) = (1, 0)', '(few, skew) <> (1, 0)',
    'CASE WHEN few = 1 THEN flag END', 'coalesce(flag, false)', 'few::bool', 'random() < 0.5',
    'id < random() AND id > random()', 'pg_table_is_visible(id)');
SELECT * FROM conditions(
    'flag', 'NOT flag', 'flag IS TRUE', 'flag IS NOT TRUE', 'flag IS FALSE', 'flag IS NOT FALSE', 'flag IS UNKNOWN',
    'flag IS NOT UNKNOWN', '(few = 1) IS TRUE', '(few = 1) IS NOT FALSE', 'flag > false', 'flag = (SELECT true)');
SELECT * FROM conditions(
    'price < 100.25', 'price > 1200', 'price = 10.25', 'ratio < 0.3', 'ratio > 50', $$ratio < 'NaN'$$,
    $$day < '2020-03-01'$$, $$day > timestamp '2025-03-01 12:00'$$, $$day < timestamptz '2021-01-01'$$,
    $$day < 'infinity'$$, $$day = timestamp '2020-01-05'$$, $$at < '2020-01-20 03:00'$$, $$at > date '2020-05-01'$$,
    $$at > now() - interval '1 day'$$, 'at < now()', 'day < current_date + 100000', $$span < '30 hours'$$,
    $$span > '2 mons'$$, $$clock < '01:30'$$, $$key < '40000000-0000-0000-0000-000000000000'$$, $$mood = 'ok'$$,
    $$mood > 'sad'$$, 'size < 55', 'size = 5', $$cash < '100'$$);
SELECT * FROM conditions(
    $$word < 'c'$$, $$word > 'a7f3'$$, $$word BETWEEN '3' AND '35'$$, $$word = 'x'$$, $$code < 'c2'$$,
    $$code = 'c7'$$, $$code >= 'c451'$$, $$padded = 'p1'$$, $$padded < 'p33'$$, $$padded::text = 'p1'$$,
    $$label > 'Name 200'$$, $$bytes < '\x40'$$, $$bytes > '\xf0f1'$$, $$upper(word) < 'B'$$, $$upper(word) = 'B'$$,
    $$lower(word) < 'b'$$, 'code = current_user', $$word < 'c' COLLATE "C"$$);
SELECT * FROM conditions(
    $$word LIKE 'a%'$$, $$word LIKE 'ab1%'$$, $$word LIKE '%ab%'$$, $$word LIKE '_b%'$$, $$word LIKE 'abc'$$,
    $$word NOT LIKE 'a%'$$, $$word ILIKE 'A%'$$, $$word ILIKE '1a%'$$, $$word NOT ILIKE '%A'$$, $$code LIKE 'c1%'$$,
    $$code LIKE 'c_'$$, $$code LIKE 'c\%%'$$, $$code LIKE '%'$$, $$code LIKE ''$$, $$padded LIKE 'p1%'$$,
    $$label LIKE 'Name 1%'$$, $$bytes LIKE '\x41'::bytea || '%'$$, 'word LIKE code', $$word LIKE (SELECT 'a')$$,
    $$'a' LIKE word$$, $$word ^@ 'ab'$$, $$starts_with(word, 'a')$$, $$word LIKE ANY ('{a%,b%}')$$,
    $$word NOT LIKE ALL ('{a%,b%}')$$, $$rare LIKE 'r1%'$$, $$rare LIKE '%1'$$, $$rare LIKE 'r12_4%5'$$,
    $$rare < 'r2'$$);
SELECT * FROM conditions(
    $$word ~ '^a'$$, $$word ~ 'ab'$$, $$word ~ '^abc$'$$, $$word ~ '^(ab|ac)'$$, $$word ~ '^a.*b$'$$,
    $$word ~ '[0-3]x+'$$, $$word ~ '^ab?c'$$, $$word ~* '^a'$$, $$word ~* '^1a'$$, $$word !~ '^a'$$,
    $$word ~ 'a|bc|[^x]{2}z'$$, $$word ~ '^(c1)$'$$, $$word ~ '\d\.'$$, $$word SIMILAR TO 'a(b|c)%'$$,
    $$rare ~ '^r1'$$, $$rare ~ '1$'$$, $$rare !~* 'R1'$$);
SELECT * FROM conditions(
    $$address < '10.3.0.0'$$, $$address << '10.3.0.0/16'$$, $$address <<= '10.0.0.0/13'$$, $$address >> '10.3.4.5'$$,
    $$address >>= '10.3.4.5'$$, $$address && '10.3.4.0/24'$$, $$'10.2.0.0/15' >> address$$,
    $$hardware < '08:00:2b:00:05:00'$$);
SELECT * FROM conditions(
    $$doc @> '{"k": 1}'$$, $$doc ? 'k'$$, $$doc ?| '{a,b}'$$, $$doc ->> 'k' = '1'$$, $$doc = '{"k": 1}'$$,
    $$doc @? '$.k ? (@ > 100)'$$);
SELECT * FROM conditions(
    $$list @> '{1}'$$, $$list @> '{1,12}'$$, $$list && '{1,2}'$$, $$list && '{999}'$$, $$list <@ '{1,12}'$$,
    $$list @> '{}'$$, '1 = ANY (list)', '1 <> ALL (list)', '1 = ALL (list)', 'few = ANY (list)', $$list = '{1,11}'$$,
    $$list < '{3}'$$, $$list <@ '{1,2,3,11,12,13,99}'$$, $$'{1,NULL}' <@ list$$, '1 <> ANY (list)');
SELECT * FROM conditions(
    $$period && '[100,200)'$$, 'period @> 150', $$period @> '[150,152)'$$, $$period <@ '[100,900)'$$,
    $$period << '[1000,1001)'$$, $$period >> '[1000,1001)'$$, $$period &< '[1000,1001)'$$,
    $$period &> '[1000,1001)'$$, $$period -|- '[5,6)'$$, $$period < '[1000,1001)'$$, $$period = '[5,6)'$$,
    $$period @> 'empty'::int4range$$, $$period && 'empty'$$, 'period @> id', 'id <@ int4range(10, 500)',
    $$period <@ '[100,108)'$$, $$period <@ '(,108)'$$, $$'[7,90)' @> period$$, $$period >= '[300,400)'$$,
    '77 <@ period');
SELECT * FROM conditions(
    $$ctid < '(5,0)'$$, $$ctid >= '(20,7)'$$, $$ctid = '(1,1)'$$, $$ctid > '(2,1)' AND ctid <= '(9,3)'$$,
    'tableoid = 1', 'xmin IS NULL', $$xmin = '5'$$);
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
SELECT * FROM queries(
    'FROM T WHERE skew IN (SELECT skew FROM U)', 'FROM T WHERE id IN (SELECT skew FROM U WHERE id < 20)',
    'FROM U WHERE skew IN (SELECT few FROM T)', 'FROM T a WHERE NOT EXISTS (SELECT FROM U b WHERE a.id = b.id)',
    'FROM T a WHERE NOT EXISTS (SELECT FROM U b WHERE a.skew = b.skew)',
    'FROM T a WHERE EXISTS (SELECT FROM U b WHERE a.skew <> b.skew)',
    'FROM T a WHERE EXISTS (SELECT FROM U b WHERE b.skew = a.few AND b.id > a.id)',
    'FROM T WHERE skew NOT IN (SELECT skew FROM U)', 'FROM T JOIN (VALUES (1), (2), (3)) v (x) ON x = skew',
    'FROM T JOIN generate_series(1, 50) x ON x = few');
SELECT * FROM queries(
    'FROM T GROUP BY few', 'FROM T GROUP BY skew', 'FROM T GROUP BY few, skew', 'FROM T GROUP BY word, few',
    'FROM T GROUP BY flag, few', 'FROM T GROUP BY few + skew', 'FROM T GROUP BY upper(word)',
    'FROM T GROUP BY few > 1', 'FROM T GROUP BY random()', 'FROM T WHERE id < 100 GROUP BY code',
    'FROM T WHERE few = 1 GROUP BY code, mood', 'FROM T a JOIN U b ON a.few = b.skew GROUP BY a.few, b.skew',
    'FROM T a, U b GROUP BY a.few, b.code', 'FROM T GROUP BY few HAVING count(*) > 1',
    'FROM T GROUP BY code HAVING count(*) = 1', 'DISTINCT code FROM T');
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
