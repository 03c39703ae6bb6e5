-- A prepared statement is planned for its values five times, and after that only while that is cheaper.
CREATE TABLE jobs (id int PRIMARY KEY, k int, state text) WITH (autovacuum_enabled = off);
INSERT INTO jobs SELECT i, i, CASE WHEN i <= 3 THEN 'new' ELSE 'done' END FROM generate_series(1, 3000) i;
> (3000)
CREATE UNIQUE INDEX open_jobs ON jobs (k) WHERE state = 'new';
ANALYZE jobs;
CREATE VIEW counts AS SELECT name, generic_plans, custom_plans FROM pg_prepared_statements ORDER BY 1;
PREPARE by_id (int) AS SELECT state FROM jobs WHERE id = $1;
EXPLAIN (COSTS OFF) EXECUTE by_id (1);
> QUERY PLAN
> Index Scan using jobs_pkey on jobs
>   Index Cond: (id = 1)
EXECUTE by_id (2);
> state
> new
EXECUTE by_id (3);
> state
> new
EXECUTE by_id (4);
> state
> done
EXPLAIN (COSTS OFF) EXECUTE by_id (NULL);
> QUERY PLAN
> Result
>   One-Time Filter: false
EXPLAIN (COSTS OFF) EXECUTE by_id (6);
> QUERY PLAN
> Index Scan using jobs_pkey on jobs
>   Index Cond: (id = $1)
-- Only a custom plan can use the partial index, so it stays cheaper.
PREPARE by_state (text) AS SELECT max(id + k) FROM jobs WHERE state = $1;
EXECUTE by_state ('new');
> max
> 6
EXECUTE by_state ('new');
> max
> 6
EXECUTE by_state ('new');
> max
> 6
EXECUTE by_state ('new');
> max
> 6
EXECUTE by_state ('new');
> max
> 6
EXPLAIN (COSTS OFF) EXECUTE by_state ('new');
> QUERY PLAN
> Aggregate
>   ->  Index Scan using open_jobs on jobs
TABLE counts;
> name | generic_plans | custom_plans
> by_id | 1 | 5
> by_state | 0 | 6
SET plan_cache_mode = force_generic_plan;
EXPLAIN (COSTS OFF) EXECUTE by_state ('new');
> QUERY PLAN
> Aggregate
>   ->  Seq Scan on jobs
>         Filter: (state = $1)
SET plan_cache_mode = force_custom_plan;
EXPLAIN (COSTS OFF) EXECUTE by_id (7);
> QUERY PLAN
> Index Scan using jobs_pkey on jobs
>   Index Cond: (id = 7)
RESET plan_cache_mode;
TABLE counts;
> name | generic_plans | custom_plans
> by_id | 1 | 6
> by_state | 1 | 6
-- The arbiter is found while the value is known.
PREPARE upsert (int, text) AS INSERT INTO jobs VALUES ($1, 1, 'new') ON CONFLICT (k) WHERE state = $2 DO NOTHING;
EXECUTE upsert (5000, 'new');
EXECUTE upsert (5000, 'done');
> ERROR 42P10: there is no unique or exclusion constraint matching the ON CONFLICT specification
SET plan_cache_mode = force_generic_plan;
EXECUTE upsert (5000, 'new');
> ERROR 42P10: there is no unique or exclusion constraint matching the ON CONFLICT specification
RESET plan_cache_mode;
-- A custom plan computes with the values, where a routine's simple expression does not.
PREPARE guarded (int) AS SELECT CASE WHEN id < 0 THEN 1 / $1 END FROM jobs WHERE id = 1;
EXECUTE guarded (0);
> ERROR 22012: division by zero
DO $$ DECLARE zero int := 0; r int; BEGIN r := CASE WHEN random() < 0 THEN 1 / zero END; RAISE NOTICE 'simple'; SELECT CASE WHEN id < 0 THEN 1 / zero END INTO r FROM jobs; END $$;
> NOTICE 00000: simple
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
> ERROR 22012: division by zero
> CONTEXT: SQL statement "SELECT CASE WHEN id < 0 THEN 1 / zero END        FROM jobs"
> PL/pgSQL function inline_code_block line 1 at SQL statement
-- The statements of routines have custom plans too, so this reads only the index.
CREATE FUNCTION in_state(wanted text) RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT sum(id) FROM jobs WHERE state = wanted); END $$;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT in_state('new');
> in_state
> 6
SELECT count(*) FROM pg_locks WHERE mode = 'SIReadLock' AND locktype = 'relation' AND relation = 'jobs'::regclass AND pid = pg_backend_pid();
> count
> 0
COMMIT;
-- No plan is kept for a column whose values differ in frequency. Only a scan of the table locks all of it.
CREATE TABLE skewed (k int, n int) WITH (autovacuum_enabled = off);
INSERT INTO skewed SELECT CASE WHEN i <= 10 THEN i + 1 ELSE 1 END, i FROM generate_series(1, 3000) i;
> (3000)
CREATE INDEX ON skewed (k);
ANALYZE skewed;
CREATE VIEW scanned AS SELECT count(*) FROM pg_locks WHERE mode = 'SIReadLock' AND locktype = 'relation' AND relation = 'skewed'::regclass AND pid = pg_backend_pid();
PREPARE by_k (int) AS SELECT n FROM skewed WHERE k = $1 OFFSET 5000;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT n FROM skewed WHERE k = 2 OFFSET 5000;
> n
SELECT n FROM skewed WHERE k = 3 OFFSET 5000;
> n
SELECT n FROM skewed WHERE k = 4 OFFSET 5000;
> n
EXECUTE by_k (2);
> n
EXECUTE by_k (3);
> n
EXECUTE by_k (4);
> n
TABLE scanned;
> count
> 0
SELECT n FROM skewed WHERE k = 1 OFFSET 5000;
> n
TABLE scanned;
> count
> 1
ROLLBACK;
BEGIN ISOLATION LEVEL SERIALIZABLE;
EXECUTE by_k (1);
> n
TABLE scanned;
> count
> 1
ROLLBACK;
