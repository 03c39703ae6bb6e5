-- A table that its constraints rule out is not read, so it gets no predicate lock.
CREATE TABLE event (kind int, day int, note text);
CREATE TABLE low (CHECK (kind IN (1, 2) AND day < 10), note text NOT NULL) INHERITS (event);
> NOTICE 00000: moving and merging column "note" with inherited definition
> DETAIL: User-specified column moved to the position of the inherited column.
CREATE TABLE high (gone int, note text, day int, kind int CHECK (3 <= kind OR kind IS NULL));
ALTER TABLE high DROP gone, INHERIT event;
CREATE TABLE unproven () INHERITS (event);
INSERT INTO unproven VALUES (1, 1);
> (1)
ALTER TABLE unproven ADD CHECK (kind = 9) NOT VALID;
INSERT INTO low VALUES (1, 1, 'a'), (NULL, NULL, 'b');
> (2)
INSERT INTO high (kind) VALUES (3), (NULL);
> (2)
CREATE VIEW both_kinds AS SELECT kind FROM low UNION ALL SELECT kind FROM high;
CREATE VIEW scanned AS SELECT string_agg(relation::regclass::text, ' ' ORDER BY relation::regclass::text)
    FROM pg_locks WHERE mode = 'SIReadLock' AND pid = pg_backend_pid();
SET default_transaction_isolation = serializable;
BEGIN;
SELECT count(*) FROM event WHERE kind = 1;
> count
> 2
TABLE scanned;
> string_agg
> event low unproven
ROLLBACK;
BEGIN;
SELECT count(*) FROM event WHERE kind > 2;
> count
> 1
TABLE scanned;
> string_agg
> event high unproven
ROLLBACK;
BEGIN;
SELECT count(*) FROM event WHERE kind IS NULL;
> count
> 2
TABLE scanned;
> string_agg
> event high low unproven
ROLLBACK;
BEGIN;
SELECT count(*) FROM event WHERE note IS NULL;
> count
> 3
TABLE scanned;
> string_agg
> event high unproven
ROLLBACK;
BEGIN;
SELECT count(*) FROM event WHERE kind IN (0, 7);
> count
> 0
TABLE scanned;
> string_agg
> event high unproven
ROLLBACK;
BEGIN;
SELECT count(*) FROM event WHERE kind = 7 OR day >= 10;
> count
> 0
TABLE scanned;
> string_agg
> event high unproven
ROLLBACK;
BEGIN;
UPDATE event SET day = 2 WHERE kind = 2;
TABLE scanned;
> string_agg
> event low unproven
ROLLBACK;
BEGIN;
SELECT count(*) FROM both_kinds WHERE kind = 3;
> count
> 1
TABLE scanned;
> string_agg
> high
ROLLBACK;
BEGIN;
SELECT count(*) FROM low WHERE kind = 3;
> count
> 0
TABLE scanned;
> string_agg
> low
ROLLBACK;
BEGIN;
SET LOCAL constraint_exclusion = on;
SELECT count(*) FROM low WHERE kind = 3;
> count
> 0
TABLE scanned;
> string_agg
> NULL
ROLLBACK;
BEGIN;
SET LOCAL constraint_exclusion = off;
SELECT count(*) FROM event WHERE kind = 1;
> count
> 2
TABLE scanned;
> string_agg
> event high low unproven
ROLLBACK;
EXPLAIN (COSTS OFF) SELECT * FROM event WHERE kind = 1;
> QUERY PLAN
> Append
>   ->  Seq Scan on event event_1
>         Filter: (kind = 1)
>   ->  Seq Scan on low event_2
>         Filter: (kind = 1)
>   ->  Seq Scan on unproven event_3
>         Filter: (kind = 1)
ALTER TABLE high DROP CONSTRAINT high_kind_check;
INSERT INTO high (kind) VALUES (1);
> (1)
SELECT count(*) FROM event WHERE kind = 1;
> count
> 3
