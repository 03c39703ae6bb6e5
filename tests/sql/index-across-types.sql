-- An index on a date or a timestamp searches for values of the wider types, and finds what a scan finds.
SET timezone = 'America/New_York';
CREATE TABLE t (day date, at timestamp);
INSERT INTO t SELECT it, it FROM generate_series(timestamp '2020-10-30', '2020-11-04', '30 min') it;
> (241)
INSERT INTO t VALUES ('-infinity', '-infinity'), ('infinity', 'infinity'), ('300000-01-01', '294276-12-31 23:59'), ('4714-11-24 BC', '4714-11-24 BC');
> (4)
CREATE INDEX ON t (day);
CREATE INDEX ON t (at DESC);
CREATE TABLE bounds (bound timestamptz);
INSERT INTO bounds VALUES ('-infinity'), ('infinity'), (NULL), ('2020-11-01'), ('2020-11-01 01:30-04'), ('2020-11-01 01:30-05'), ('2020-11-02 00:00:00.000001'), ('294276-12-31 23:00+00');
> (8)
SET enable_seqscan = off;
SET enable_bitmapscan = off;
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE day > now();
> QUERY PLAN
> Index Scan using t_day_idx on t
>   Index Cond: (day > now())
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE now() >= at;
> QUERY PLAN
> Index Scan using t_at_idx on t
>   Index Cond: (at <= now())
CREATE VIEW found AS SELECT bound,
    (SELECT count(*) FROM t WHERE day < bound) a, (SELECT count(*) FROM t WHERE day <= bound) b,
    (SELECT count(*) FROM t WHERE day = bound) c, (SELECT count(*) FROM t WHERE bound <= day) d,
    (SELECT count(*) FROM t WHERE day > bound::timestamp) e, (SELECT count(*) FROM t WHERE at < bound) f,
    (SELECT count(*) FROM t WHERE at = bound) g, (SELECT count(*) FROM t WHERE at >= bound) h,
    (SELECT count(*) FROM t WHERE at > bound) i FROM bounds ORDER BY 1;
TABLE found;
> bound | a | b | c | d | e | f | g | h | i
> -infinity | 0 | 1 | 1 | 245 | 244 | 0 | 1 | 245 | 244
> 2020-11-01 00:00:00-04 | 98 | 146 | 48 | 147 | 99 | 98 | 1 | 147 | 146
> 2020-11-01 01:30:00-04 | 146 | 146 | 0 | 99 | 99 | 100 | 0 | 145 | 145
> 2020-11-01 01:30:00-05 | 146 | 146 | 0 | 99 | 99 | 101 | 1 | 144 | 143
> 2020-11-02 00:00:00.000001-05 | 194 | 194 | 0 | 51 | 51 | 147 | 0 | 98 | 98
> 294276-12-31 18:00:00-05 | 243 | 243 | 0 | 2 | 2 | 243 | 0 | 2 | 2
> infinity | 244 | 245 | 1 | 1 | 0 | 244 | 1 | 1 | 0
> NULL | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0
RESET enable_seqscan;
SET enable_indexscan = off;
TABLE found;
> bound | a | b | c | d | e | f | g | h | i
> -infinity | 0 | 1 | 1 | 245 | 244 | 0 | 1 | 245 | 244
> 2020-11-01 00:00:00-04 | 98 | 146 | 48 | 147 | 99 | 98 | 1 | 147 | 146
> 2020-11-01 01:30:00-04 | 146 | 146 | 0 | 99 | 99 | 100 | 0 | 145 | 145
> 2020-11-01 01:30:00-05 | 146 | 146 | 0 | 99 | 99 | 101 | 1 | 144 | 143
> 2020-11-02 00:00:00.000001-05 | 194 | 194 | 0 | 51 | 51 | 147 | 0 | 98 | 98
> 294276-12-31 18:00:00-05 | 243 | 243 | 0 | 2 | 2 | 243 | 0 | 2 | 2
> infinity | 244 | 245 | 1 | 1 | 0 | 244 | 1 | 1 | 0
> NULL | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0
