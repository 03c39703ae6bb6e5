-- What ANALYZE gathers. Each table fits in the sample, so nothing here is random.
CREATE VIEW found AS SELECT tablename, attname, inherited, null_frac, avg_width, n_distinct, most_common_vals::text AS common, most_common_freqs, histogram_bounds::text AS bounds, correlation FROM pg_stats WHERE schemaname = 'public' ORDER BY 1, 2, 3;
CREATE VIEW counts AS SELECT relname, relpages, reltuples, relallvisible FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind NOT IN ('v', 'c') ORDER BY 1;
SET default_statistics_target = 4;

-- Common values, ties among them, histograms and correlation.
CREATE TABLE t (id int, down bigint, few smallint, skewed int, ties int, sparse text, flag bool, nothing text, zero int, half numeric) WITH (autovacuum_enabled = off);
INSERT INTO t SELECT g, -g, g % 3, 1000 / g, g * 7 % 20, CASE WHEN g % 5 = 0 THEN repeat('x', g % 200) END, g % 7 = 0, NULL, NULL, g / 2 FROM generate_series(1, 1000) g;
> (1000)
ANALYZE t;
TABLE found;
> tablename | attname | inherited | null_frac | avg_width | n_distinct | common | most_common_freqs | bounds | correlation
> t | down | f | 0 | 8 | -1 | NULL | NULL | {-1000,-751,-501,-251,-1} | -0.9998173
> t | few | f | 0 | 2 | 3 | {1,0,2} | {0.334,0.333,0.333} | NULL | 0.3319993
> t | flag | f | 0 | 1 | 2 | {f,t} | {0.858,0.142} | NULL | 0.75713855
> t | half | f | 0 | 4 | -0.501 | {1,2,3,4} | {0.002,0.002,0.002,0.002} | {0,128,252,376,500} | 0.9998194
> t | id | f | 0 | 4 | -1 | NULL | NULL | {1,250,500,750,1000} | 0.9998173
> t | nothing | f | 1 | 0 | 0 | NULL | NULL | NULL | NULL
> t | skewed | f | 0 | 4 | 62 | {1,2,3,4} | {0.5,0.167,0.083,0.05} | {5,6,9,19,1000} | -0.7386927
> t | sparse | f | 0.8 | 99 | 40 | {"",xxxxx,xxxxxxxxxx,xxxxxxxxxxxxxxx} | {0.005,0.005,0.005,0.005} | {xxxxxxxxxxxxxxxxxxxx,xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx,xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx,xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx,xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx} | 0.19462986
> t | ties | f | 0 | 4 | 20 | {0,1,2,3} | {0.05,0.05,0.05,0.05} | {4,7,11,15,19} | 0.052303925
> t | zero | f | 1 | 4 | 0 | NULL | NULL | NULL | NULL
SELECT staattnum, stakind1, stakind2, stakind3, staop1, staop2, staop3, stacoll1, stanumbers1, stavalues2 FROM pg_statistic WHERE starelid = 't'::regclass AND staattnum IN (1, 4, 6, 8) ORDER BY 1;
> staattnum | stakind1 | stakind2 | stakind3 | staop1 | staop2 | staop3 | stacoll1 | stanumbers1 | stavalues2
> 1 | 2 | 3 | 0 | 97 | 97 | 0 | 0 | NULL | NULL
> 4 | 1 | 2 | 3 | 96 | 97 | 97 | 0 | {0.5,0.167,0.083,0.05} | {5,6,9,19,1000}
> 6 | 1 | 2 | 3 | 98 | 664 | 664 | 100 | {0.005,0.005,0.005,0.005} | {xxxxxxxxxxxxxxxxxxxx,xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx,xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx,xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx,xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx}
> 8 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | NULL | NULL

-- Targets, declared counts, and lists of columns.
ALTER TABLE t ALTER id SET STATISTICS 7, ALTER down SET STATISTICS 0, ALTER few SET (n_distinct = -0.25), ALTER ties SET STATISTICS 30;
UPDATE t SET down = 0, skewed = 1 WHERE id > 900;
> (100)
ANALYZE t (id, down, few, ties);
SELECT * FROM found WHERE attname IN ('id', 'down', 'few', 'ties', 'skewed');
> tablename | attname | inherited | null_frac | avg_width | n_distinct | common | most_common_freqs | bounds | correlation
> t | down | f | 0 | 8 | -1 | NULL | NULL | {-1000,-751,-501,-251,-1} | -0.9998173
> t | few | f | 0 | 2 | -0.25 | {1,0,2} | {0.334,0.333,0.333} | NULL | 0.3319993
> t | id | f | 0 | 4 | -1 | NULL | NULL | {1,143,286,429,571,714,857,1000} | 0.9998173
> t | skewed | f | 0 | 4 | 62 | {1,2,3,4} | {0.5,0.167,0.083,0.05} | {5,6,9,19,1000} | -0.7386927
> t | ties | f | 0 | 4 | 20 | {0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19} | {0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05,0.05} | NULL | 0.052303925

-- The statistics of columns follow the transaction, and the counts do not.
BEGIN;
DELETE FROM t WHERE id > 10;
> (990)
ANALYZE t;
SELECT bounds FROM found WHERE attname = 'id';
> bounds
> {1,2,3,4,6,7,8,10}
ROLLBACK;
SELECT bounds FROM found WHERE attname = 'id';
> bounds
> {1,143,286,429,571,714,857,1000}
TABLE counts;
> relname | relpages | reltuples | relallvisible
> t | 14 | 10 | 0

-- They outlast the rows, but not the column's type.
TRUNCATE t;
ANALYZE t;
ALTER TABLE t ALTER id TYPE bigint, DROP flag, ALTER sparse TYPE varchar;
ALTER TABLE t RENAME few TO some_values;
SELECT attname FROM found;
> attname
> down
> half
> nothing
> skewed
> some_values
> ties
> zero
DROP TABLE t;

-- Types of all kinds.
CREATE TYPE mood AS ENUM ('low', 'high', 'even');
CREATE TYPE pair AS (a int, b text);
CREATE TYPE unordered AS (a int, b json);
CREATE DOMAIN code AS varchar(8);
CREATE TABLE kinds (j json, x xid, many xid, m mood, p pair, u unordered, d code, c char(5), n name, f float8, t timestamptz, b jsonb, i interval, y bytea, v int GENERATED ALWAYS AS (1) VIRTUAL);
INSERT INTO kinds SELECT to_json(g), (g % 3)::text::xid, (100 / g)::text::xid, (enum_range(NULL::mood))[g % 4], (g % 9, 'p')::pair, (g, '1')::unordered, 'd' || g % 11, g % 2, 'n' || g, 1.0 / g, timestamptz '2020-01-01' + g * interval '1 hour', jsonb_build_object('k', g % 6), g % 2 * interval '1 day', (g / 3)::text::bytea FROM generate_series(1, 40) g;
> (40)
ANALYZE kinds;
TABLE found;
> tablename | attname | inherited | null_frac | avg_width | n_distinct | common | most_common_freqs | bounds | correlation
> kinds | b | f | 0 | 24 | -0.15 | {"{\"k\": 1}","{\"k\": 2}","{\"k\": 3}","{\"k\": 4}"} | {0.175,0.175,0.175,0.175} | {"{\"k\": 0}","{\"k\": 5}"} | 0.1923077
> kinds | c | f | 0 | 6 | 2 | {"0    ","1    "} | {0.5,0.5} | NULL | 0.46153846
> kinds | d | f | 0 | 3 | -0.275 | {d1,d2,d3,d4} | {0.1,0.1,0.1,0.1} | {d0,d10,d6,d7,d9} | 0.1424015
> kinds | f | f | 0 | 8 | -1 | NULL | NULL | {0.025,0.03225806451612903,0.047619047619047616,0.09090909090909091,1} | -1
> kinds | i | f | 0 | 16 | 2 | {00:00:00,"1 day"} | {0.5,0.5} | NULL | 0.46153846
> kinds | j | f | 0 | 2 | 0 | NULL | NULL | NULL | NULL
> kinds | m | f | 0.25 | 4 | 3 | {low,high,even} | {0.25,0.25,0.25} | NULL | 0.41935483
> kinds | many | f | 0 | 4 | -0.45 | {3,2,4,5} | {0.2,0.175,0.125,0.1} | NULL | NULL
> kinds | n | f | 0 | 64 | -1 | NULL | NULL | {n1,n18,n27,n36,n9} | 0.27579737
> kinds | p | f | 0 | 27 | -0.225 | {"(1,p)","(2,p)","(3,p)","(4,p)"} | {0.125,0.125,0.125,0.125} | {"(0,p)","(5,p)","(6,p)","(7,p)","(8,p)"} | 0.10318949
> kinds | t | f | 0 | 8 | -1 | NULL | NULL | {"2020-01-01 01:00:00+00","2020-01-01 10:00:00+00","2020-01-01 20:00:00+00","2020-01-02 06:00:00+00","2020-01-02 16:00:00+00"} | 1
> kinds | u | f | 0 | 27 | 0 | NULL | NULL | NULL | NULL
> kinds | x | f | 0 | 4 | 3 | {1,2,0} | {0.35,0.325,0.325} | NULL | NULL
> kinds | y | f | 0 | 2 | -0.35 | {"\\x31","\\x3130","\\x3131","\\x3132"} | {0.075,0.075,0.075,0.075} | {"\\x30","\\x32","\\x35","\\x37","\\x39"} | 0.13320826
DROP TABLE kinds;

-- Wide values are not kept, and count as they are stored.
CREATE TABLE wide (partly text, outside text, one int);
INSERT INTO wide SELECT repeat('w', CASE WHEN g % 2 = 0 THEN 1500 ELSE g % 3 END), NULL, NULL FROM generate_series(1, 12) g;
> (12)
INSERT INTO wide SELECT NULL, string_agg(md5(g::text), ''), 1 FROM generate_series(1, 300) g;
> (1)
ANALYZE wide;
TABLE found;
> tablename | attname | inherited | null_frac | avg_width | n_distinct | common | most_common_freqs | bounds | correlation
> wide | one | f | 0.9230769 | 4 | -0.07692307 | NULL | NULL | NULL | NULL
> wide | outside | f | 0.9230769 | 18 | -0.07692307 | NULL | NULL | NULL | NULL
> wide | partly | f | 0.07692308 | 753 | -0.6923077 | {"",w,ww} | {0.15384616,0.15384616,0.15384616} | NULL | 0.4857143
DROP TABLE wide;

-- Arrays and ranges.
CREATE TABLE nested (a int[], t text[], r int4range, s tsrange, n numrange, e daterange);
INSERT INTO nested SELECT ARRAY(SELECT i * i % 7 FROM generate_series(1, g % 6) i), CASE WHEN g % 4 > 0 THEN ARRAY['t' || g % 3, nullif('u', chr(115 + g % 3))] END, int4range(nullif(g % 9, 0), g % 9 + g % 4), tsrange('2020-01-01', timestamp '2020-01-01' + g * interval '90 s', '(]'), numrange(g / 10.0, g), 'empty' FROM generate_series(1, 30) g;
> (30)
ANALYZE nested;
TABLE found;
> tablename | attname | inherited | null_frac | avg_width | n_distinct | common | most_common_freqs | bounds | correlation
> nested | a | f | 0 | 29 | -0.2 | {"{}","{1}","{1,4}","{1,4,2}"} | {0.16666667,0.16666667,0.16666667,0.16666667} | {"{1,4,2,2}","{1,4,2,2,4}"} | 0.18798666
> nested | e | f | 0 | 6 | -1 | NULL | NULL | NULL | NULL
> nested | n | f | 0 | 17 | -1 | NULL | NULL | NULL | NULL
> nested | r | f | 0 | 11 | -1 | NULL | NULL | NULL | NULL
> nested | s | f | 0 | 22 | -1 | NULL | NULL | NULL | NULL
> nested | t | f | 0.23333333 | 37 | 3 | {"{t0,u}","{t2,NULL}","{t1,u}"} | {0.26666668,0.26666668,0.23333333} | NULL | 0.3132411
SELECT attname, most_common_elems, most_common_elem_freqs, elem_count_histogram, range_length_histogram, range_empty_frac, range_bounds_histogram FROM pg_stats WHERE tablename = 'nested' ORDER BY 1;
> attname | most_common_elems | most_common_elem_freqs | elem_count_histogram | range_length_histogram | range_empty_frac | range_bounds_histogram
> a | {1,2,4} | {0.8333333,0.5,0.6666667,0.5,0.8333333,0} | {0,1,3,3,2} | NULL | NULL | NULL
> e | NULL | NULL | NULL | NULL | 1 | NULL
> n | NULL | NULL | NULL | {0.9,7.2,13.5,19.8,27} | 0 | {"[0.10000000000000000000,1)","[0.80000000000000000000,8)","[1.5000000000000000,15)","[2.2000000000000000,22)","[3.0000000000000000,30)"}
> r | NULL | NULL | NULL | {1,1,2,3,Infinity} | 0.23333333 | {"(,1)","[1,3)","[3,5)","[5,8)","[8,10)"}
> s | NULL | NULL | NULL | {90,720,1350,1980,2700} | 0 | {"(\"2020-01-01 00:00:00\",\"2020-01-01 00:01:30\"]","(\"2020-01-01 00:00:00\",\"2020-01-01 00:12:00\"]","(\"2020-01-01 00:00:00\",\"2020-01-01 00:22:30\"]","(\"2020-01-01 00:00:00\",\"2020-01-01 00:33:00\"]","(\"2020-01-01 00:00:00\",\"2020-01-01 00:45:00\"]"}
> t | {t0,t1,t2,u} | {0.3478261,0.3043478,0.3478261,0.65217394,0.3043478,0.65217394,0.3478261} | {1,1,2,2,1.6521739} | NULL | NULL | NULL
SELECT staattnum, stakind1, stakind2, stakind3, stakind4, stakind5, staop1, staop2, staop4, stacoll1, stacoll4 FROM pg_statistic WHERE starelid = 'nested'::regclass ORDER BY 1;
> staattnum | stakind1 | stakind2 | stakind3 | stakind4 | stakind5 | staop1 | staop2 | staop4 | stacoll1 | stacoll4
> 1 | 1 | 2 | 3 | 4 | 5 | 1070 | 1072 | 96 | 0 | 0
> 2 | 1 | 3 | 4 | 5 | 0 | 1070 | 1072 | 98 | 100 | 100
> 3 | 7 | 6 | 0 | 0 | 0 | 0 | 672 | 0 | 0 | 0
> 4 | 7 | 6 | 0 | 0 | 0 | 0 | 672 | 0 | 0 | 0
> 5 | 7 | 6 | 0 | 0 | 0 | 0 | 672 | 0 | 0 | 0
> 6 | 6 | 0 | 0 | 0 | 0 | 672 | 0 | 0 | 0 | 0
DROP TABLE nested;

-- Indexes are counted by builds, by ANALYZE, and by a VACUUM that removes entries.
CREATE TABLE t (a int PRIMARY KEY, b text);
CREATE INDEX lowered ON t (lower(b), a, (a % 4));
CREATE INDEX few ON t ((a * 2)) WHERE a < 10;
TABLE counts;
> relname | relpages | reltuples | relallvisible
> few | 1 | 0 | 0
> lowered | 1 | 0 | 0
> t | 0 | -1 | 0
> t_pkey | 1 | 0 | 0
ALTER TABLE t SET (autovacuum_enabled = off);
ALTER INDEX lowered ALTER 3 SET STATISTICS 2;
TRUNCATE t;
TABLE counts;
> relname | relpages | reltuples | relallvisible
> few | 0 | -1 | 0
> lowered | 0 | -1 | 0
> t | 0 | -1 | 0
> t_pkey | 0 | -1 | 0
INSERT INTO t SELECT g, 'B' || g % 3 FROM generate_series(1, 100) g;
> (100)
VACUUM t;
TABLE counts;
> relname | relpages | reltuples | relallvisible
> few | 0 | -1 | 0
> lowered | 0 | -1 | 0
> t | 1 | 100 | 1
> t_pkey | 0 | -1 | 0
DELETE FROM t WHERE a % 5 = 0;
> (20)
VACUUM t;
TABLE counts;
> relname | relpages | reltuples | relallvisible
> few | 2 | 8 | 0
> lowered | 2 | 80 | 0
> t | 1 | 80 | 1
> t_pkey | 2 | 80 | 0
INSERT INTO t VALUES (0, NULL);
> (1)
ANALYZE t (b);
TABLE counts;
> relname | relpages | reltuples | relallvisible
> few | 2 | 9 | 0
> lowered | 2 | 81 | 0
> t | 1 | 81 | 0
> t_pkey | 2 | 81 | 0
SELECT tablename, attname FROM found;
> tablename | attname
> t | b
ANALYZE t;
REINDEX INDEX CONCURRENTLY few;
TABLE found;
> tablename | attname | inherited | null_frac | avg_width | n_distinct | common | most_common_freqs | bounds | correlation
> few | expr | f | 0 | 4 | -1 | NULL | NULL | {0,4,8,14,18} | 0.8333333
> lowered | expr | f | 0 | 4 | 4 | {0,1} | {0.25925925,0.24691358} | {2,3} | 0.27409667
> lowered | lower | f | 0.012345679 | 6 | 3 | {b0,b1,b2} | {0.33333334,0.33333334,0.32098764} | NULL | 0.32388654
> t | a | f | 0 | 4 | -1 | NULL | NULL | {0,24,49,74,99} | 0.99977416
> t | b | f | 0.012345679 | 3 | 3 | {B0,B1,B2} | {0.33333334,0.33333334,0.32098764} | NULL | 0.32388654
ALTER TABLE t ALTER b TYPE varchar;
SELECT tablename, attname FROM found;
> tablename | attname
> few | expr
> t | a
VACUUM FREEZE t;
SELECT relallvisible, relallfrozen FROM pg_class WHERE relname = 't';
> relallvisible | relallfrozen
> 1 | 1

-- A build counts the table only if background vacuum would.
INSERT INTO t VALUES (-1, NULL);
> (1)
CREATE INDEX untended ON t (a);
SELECT * FROM counts WHERE relname IN ('t', 'untended');
> relname | relpages | reltuples | relallvisible
> t | 1 | 81 | 1
> untended | 2 | 82 | 0
ALTER TABLE t RESET (autovacuum_enabled);
REINDEX INDEX untended;
SELECT * FROM counts WHERE relname = 't';
> relname | relpages | reltuples | relallvisible
> t | 1 | 82 | 0
DROP TABLE t;

-- Parents have statistics of their whole trees.
CREATE TABLE parent (a int, b text);
CREATE TABLE child (extra int, b text, a int);
ALTER TABLE child INHERIT parent;
ALTER TABLE parent ALTER b SET (n_distinct_inherited = 9);
INSERT INTO parent VALUES (1, 'p'), (2, 'p');
> (2)
INSERT INTO child VALUES (0, 'c', 5), (0, NULL, 4), (0, 'c', 3);
> (3)
CREATE TABLE whole (k int) PARTITION BY RANGE (k);
CREATE TABLE high PARTITION OF whole FOR VALUES FROM (10) TO (20);
CREATE TABLE low PARTITION OF whole FOR VALUES FROM (0) TO (10);
INSERT INTO whole SELECT generate_series(0, 19);
> (20)
ANALYZE parent;
ANALYZE ONLY whole;
TABLE found;
> tablename | attname | inherited | null_frac | avg_width | n_distinct | common | most_common_freqs | bounds | correlation
> child | a | f | 0 | 4 | -1 | NULL | NULL | {3,4,5} | -1
> child | b | f | 0.33333334 | 2 | -0.33333334 | {c} | {0.6666667} | NULL | 1
> child | extra | f | 0 | 4 | -0.33333334 | {0} | {1} | NULL | 1
> parent | a | f | 0 | 4 | -1 | NULL | NULL | {1,2} | 1
> parent | a | t | 0 | 4 | -1 | NULL | NULL | {1,2,3,4,5} | 0.6
> parent | b | f | 0 | 2 | -0.5 | {p} | {1} | NULL | 1
> parent | b | t | 0.2 | 2 | 9 | {c,p} | {0.4,0.4} | NULL | -0.6
> whole | k | t | 0 | 4 | -1 | NULL | NULL | {0,4,9,14,19} | -0.5037594
TABLE counts;
> relname | relpages | reltuples | relallvisible
> child | 1 | 3 | 0
> high | 0 | -1 | 0
> low | 0 | -1 | 0
> parent | 1 | 2 | 0
> whole | -1 | 20 | 0

-- Only those who could read all rows see sample values.
CREATE ROLE analyze_reader;
GRANT SELECT ON parent, child TO analyze_reader;
ALTER TABLE child ENABLE ROW LEVEL SECURITY;
SET ROLE analyze_reader;
SELECT DISTINCT tablename FROM pg_stats WHERE schemaname = 'public';
> tablename
> parent
SELECT count(*) FROM pg_statistic;
> ERROR 42501: permission denied for table pg_statistic
RESET ROLE;
DROP OWNED BY analyze_reader;
DROP ROLE analyze_reader;
