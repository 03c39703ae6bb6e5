-- How large the planner takes a table to be.

-- A table that was never counted has ten pages or more, filled by the widths of its types.
CREATE TABLE widths (a char(3), b varchar(5), c varchar(50), d varchar(900), e numeric(10, 2), f varbit(20), g text, h int2) WITH (autovacuum_enabled = off);
EXPLAIN SELECT * FROM widths;
> QUERY PLAN
> Seq Scan on widths  (cost=0.00..11.00 rows=100 width=735)
CREATE TABLE t (id int, note text) WITH (autovacuum_enabled = off, fillfactor = 50);
EXPLAIN SELECT * FROM t;
> QUERY PLAN
> Seq Scan on t  (cost=0.00..16.30 rows=630 width=36)

-- That does not hold for a parent, nor for a table that was found empty.
CREATE TABLE child () INHERITS (widths) WITH (autovacuum_enabled = off);
EXPLAIN SELECT h FROM ONLY widths;
> QUERY PLAN
> Seq Scan on widths  (cost=0.00..0.00 rows=1 width=2)
ANALYZE t;
EXPLAIN SELECT * FROM t;
> QUERY PLAN
> Seq Scan on t  (cost=0.00..0.00 rows=1 width=36)

-- The last count is scaled to the pages that there are now.
INSERT INTO t SELECT g, 'abc' FROM generate_series(1, 300) g;
> (300)
EXPLAIN SELECT * FROM t;
> QUERY PLAN
> Seq Scan on t  (cost=0.00..4.89 rows=189 width=36)
ANALYZE t;
INSERT INTO t SELECT g, 'abc' FROM generate_series(1, 500) g;
> (500)
EXPLAIN SELECT * FROM t;
> QUERY PLAN
> Seq Scan on t  (cost=0.00..16.00 rows=800 width=8)
SELECT pg_restore_relation_stats('schemaname', 'public', 'relname', 't', 'relpages', 1000, 'reltuples', 7000::real);
> pg_restore_relation_stats
> t
EXPLAIN SELECT * FROM t;
> QUERY PLAN
> Seq Scan on t  (cost=0.00..8.56 rows=56 width=8)

-- TRUNCATE forgets the count, but not the widths.
TRUNCATE t;
EXPLAIN SELECT * FROM t;
> QUERY PLAN
> Seq Scan on t  (cost=0.00..21.30 rows=1130 width=8)
