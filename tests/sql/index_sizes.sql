-- An index has as many pages as PostgreSQL's of the same history, since plans depend on that.
CREATE FUNCTION pages(t regclass) RETURNS TABLE (index text, pages bigint) LANGUAGE sql AS $$
    SELECT indexrelid::regclass::text, pg_relation_size(indexrelid) / 8192 FROM pg_index WHERE indrelid = t ORDER BY 1
$$;
CREATE TABLE shape (id int, big bigint, few int, one int, run int, hash text, word text, amount numeric, maybe int)
    WITH (autovacuum_enabled = off);
CREATE UNIQUE INDEX ascending ON shape (id);
CREATE INDEX descending ON shape (id DESC);
CREATE INDEX including ON shape (id) INCLUDE (word);
CREATE INDEX half_full ON shape (big) WITH (fillfactor = 50);
CREATE INDEX few_values ON shape (few);
CREATE INDEX not_deduplicated ON shape (few) WITH (deduplicate_items = off);
CREATE INDEX one_value ON shape (one);
CREATE INDEX descending_runs ON shape (run DESC);
CREATE INDEX ascending_in_groups ON shape (few, id);
CREATE UNIQUE INDEX random_text ON shape (hash);
CREATE INDEX short_pivots ON shape (word, hash);
CREATE INDEX numerics ON shape (amount);
CREATE UNIQUE INDEX many_nulls ON shape (maybe);
CREATE INDEX three_levels ON shape (repeat(hash, 14)) WHERE few = 3;
SELECT sum(pages) FROM pages('shape');
> sum
> 14
CREATE VIEW made AS
    SELECT i, i * 7919 % 100003 AS big, i % 7 AS few, 1 AS one, i / 50 AS run, md5(i::text), repeat('w', i % 40), i % 500 AS amount,
        CASE WHEN i % 3 = 0 THEN i END
    FROM generate_series(1, 5000) i;

-- Rows arrive in order.
INSERT INTO shape SELECT * FROM made;
> (5000)
SELECT * FROM pages('shape');
> index | pages
> ascending | 16
> ascending_in_groups | 17
> descending | 27
> descending_runs | 10
> few_values | 9
> half_full | 18
> including | 30
> many_nulls | 13
> not_deduplicated | 16
> numerics | 21
> one_value | 6
> random_text | 47
> short_pivots | 69
> three_levels | 69

-- A build fills its pages evenly.
REINDEX TABLE shape;
SELECT * FROM pages('shape');
> index | pages
> ascending | 16
> ascending_in_groups | 16
> descending | 16
> descending_runs | 7
> few_values | 7
> half_full | 27
> including | 30
> many_nulls | 16
> not_deduplicated | 16
> numerics | 16
> one_value | 7
> random_text | 38
> short_pivots | 50
> three_levels | 54

-- Rows arrive in no order. Keys of many widths are left out, since two places to split them can be equally good.
DROP INDEX short_pivots;
TRUNCATE shape;
INSERT INTO shape SELECT * FROM made ORDER BY md5(i || 'x');
> (5000)
SELECT * FROM pages('shape');
> index | pages
> ascending | 21
> ascending_in_groups | 21
> descending | 20
> descending_runs | 7
> few_values | 9
> half_full | 18
> including | 39
> many_nulls | 12
> not_deduplicated | 16
> numerics | 21
> one_value | 6
> random_text | 44
> three_levels | 70

-- Deletes give nothing back.
DELETE FROM shape WHERE id > 10;
> (4990)
VACUUM shape;
SELECT sum(pages) FROM pages('shape');
> sum
> 304

-- Vacuum marks the pages that are all visible. A change clears the mark, and a row lock does not.
CREATE TEMPORARY TABLE marked (id int PRIMARY KEY, pad char(1500) DEFAULT '');
ALTER TABLE marked ALTER pad SET STORAGE PLAIN;
INSERT INTO marked SELECT generate_series(1, 18);
> (18)
ANALYZE marked;
SELECT relpages, relallvisible FROM pg_class WHERE relname = 'marked';
> relpages | relallvisible
> 4 | 0
VACUUM marked;
SELECT relpages, relallvisible FROM pg_class WHERE relname = 'marked';
> relpages | relallvisible
> 4 | 4
SELECT id FROM marked WHERE id = 1 FOR UPDATE;
> id
> 1
DELETE FROM marked WHERE id = 6;
> (1)
INSERT INTO marked VALUES (19);
> (1)
ANALYZE marked;
SELECT relpages, relallvisible FROM pg_class WHERE relname = 'marked';
> relpages | relallvisible
> 4 | 2
VACUUM (INDEX_CLEANUP off) marked;
SELECT relpages, relallvisible FROM pg_class WHERE relname = 'marked';
> relpages | relallvisible
> 4 | 3
VACUUM marked;
SELECT relpages, relallvisible FROM pg_class WHERE relname = 'marked';
> relpages | relallvisible
> 4 | 4
VACUUM FULL marked;
SELECT relpages, relallvisible FROM pg_class WHERE relname = 'marked';
> relpages | relallvisible
> 4 | 0
