-- Which plan is chosen, and the rows of the shapes that the planner rewrites.
SET max_parallel_workers_per_gather = 0;
CREATE TABLE team (id int PRIMARY KEY, name text NOT NULL) WITH (autovacuum_enabled = off);
CREATE TABLE member (id int PRIMARY KEY, team_id int REFERENCES team, score int, joined timestamp)
    WITH (autovacuum_enabled = off);
CREATE INDEX ON member (team_id, score);
CREATE INDEX ON member (joined);
INSERT INTO team SELECT i, 'team ' || i FROM generate_series(1, 40) i;
INSERT INTO member SELECT i, nullif(i % 41, 0), i * 7 % 100, timestamp '2024-01-01' + i * interval '1 hour'
    FROM generate_series(1, 3000) i;
VACUUM ANALYZE team, member;
-- Costs.
EXPLAIN SELECT * FROM member WHERE id = 7;
EXPLAIN SELECT * FROM member WHERE team_id = 7 OR id < 5;
EXPLAIN SELECT m.id, t.name FROM member m JOIN team t ON t.id = m.team_id WHERE m.score = 3;
EXPLAIN SELECT team_id, count(*) FROM member GROUP BY team_id;
EXPLAIN SELECT id FROM member ORDER BY score LIMIT 5;
-- Equalities carry constants to every table.
EXPLAIN (COSTS OFF) SELECT FROM member m JOIN team t ON t.id = m.team_id WHERE t.id = 3;
EXPLAIN (COSTS OFF) SELECT m.id FROM team t LEFT JOIN member m ON t.id = m.team_id WHERE t.id = 3;
EXPLAIN (COSTS OFF) SELECT FROM member WHERE id = 1 AND id = 2;
-- Joins that are dropped, or become other joins.
EXPLAIN (COSTS OFF) SELECT m.score FROM member m LEFT JOIN team t ON t.id = m.team_id;
EXPLAIN (COSTS OFF) SELECT a.score, b.joined FROM member a JOIN member b USING (id) WHERE a.score = 3;
EXPLAIN (COSTS OFF) SELECT score FROM member WHERE id IN (SELECT id FROM member WHERE score = 3);
EXPLAIN (COSTS OFF) SELECT t.id FROM team t LEFT JOIN member m ON m.team_id = t.id WHERE m.team_id IS NULL;
EXPLAIN (COSTS OFF) SELECT t.id FROM team t LEFT JOIN member m ON m.team_id = t.id WHERE m.score = 3;
EXPLAIN (COSTS OFF) UPDATE team SET name = '' WHERE id IN (SELECT team_id FROM member WHERE id < 20);
-- The collapse limit keeps the order as written.
SET join_collapse_limit = 1;
EXPLAIN (COSTS OFF) SELECT FROM member a JOIN member b ON a.score = b.id JOIN team t ON t.id = a.team_id WHERE t.name = 'x';
RESET join_collapse_limit;
EXPLAIN (COSTS OFF) SELECT FROM member a JOIN member b ON a.score = b.id JOIN team t ON t.id = a.team_id WHERE t.name = 'x';
-- Orders that an index gives, in whole or in part.
EXPLAIN (COSTS OFF) SELECT min(id), max(joined) FROM member;
EXPLAIN (COSTS OFF) SELECT * FROM member ORDER BY team_id, id LIMIT 3;
EXPLAIN (COSTS OFF) SELECT score FROM member WHERE team_id = 3 ORDER BY score DESC LIMIT 1;
EXPLAIN (COSTS OFF) SELECT id FROM member UNION ALL SELECT id FROM team ORDER BY 1 LIMIT 2;
EXPLAIN (COSTS OFF) DECLARE c CURSOR FOR SELECT * FROM member m JOIN team t ON t.id = m.team_id;
-- A cast hides a column from its index.
EXPLAIN (COSTS OFF) SELECT * FROM member WHERE id::bigint = 7;
-- A subquery that stays one is hashed if it is tested often.
EXPLAIN (COSTS OFF) SELECT id FROM member m WHERE score = 3 OR EXISTS (SELECT FROM team WHERE id = m.score);
-- What a subquery under an outer join computes is null where it has no row.
SELECT t.id, s.one, s.score FROM team t LEFT JOIN (SELECT id, 1 AS one, coalesce(score, 0) AS score FROM member WHERE id < 3) s
    USING (id) WHERE t.id < 4 ORDER BY 1;
SELECT t.id, s.least FROM team t LEFT JOIN LATERAL (SELECT a.id, least(t.id, a.id, b.id) FROM team a, team b WHERE b.id = 2) s
    ON s.id = t.id + 37 WHERE t.id < 5 ORDER BY 1;
SET from_collapse_limit = 2;
SELECT count(x) FROM team t LEFT JOIN (SELECT coalesce(a.id + x, 0) AS x FROM team a,
    LATERAL (SELECT b.id AS x FROM team b, LATERAL (SELECT a.id, b.id OFFSET 0) s WHERE b.id < 3) l) s ON t.id = 1;
RESET from_collapse_limit;
-- A window that only a condition reads is still computed, and an aggregate that nothing reads is not.
SELECT id FROM (SELECT id, row_number() OVER (ORDER BY id DESC) AS n FROM team) s WHERE n < 3;
SELECT team_id FROM (SELECT team_id, sum(1 / (id - id)) FROM member WHERE id = 1 GROUP BY 1) s;
SELECT FROM team a FULL JOIN team b ON a.id < b.id;
-- A backward scan yields the rows of one posting list in the order of the heap.
CREATE TABLE job (id int, priority int) WITH (autovacuum_enabled = off);
INSERT INTO job SELECT i, i / 4 FROM generate_series(1, 11) i;
CREATE INDEX ON job (priority);
SET enable_sort = off;
SELECT ARRAY(SELECT id FROM job ORDER BY priority DESC FOR UPDATE);
