-- Which plan is chosen, and the rows of the shapes that the planner rewrites.
SET max_parallel_workers_per_gather = 0;
CREATE TABLE team (id int PRIMARY KEY, name text NOT NULL) WITH (autovacuum_enabled = off);
CREATE TABLE member (id int PRIMARY KEY, team_id int REFERENCES team, score int, joined timestamp)
    WITH (autovacuum_enabled = off);
CREATE INDEX ON member (team_id, score);
CREATE INDEX ON member (joined);
INSERT INTO team SELECT i, 'team ' || i FROM generate_series(1, 40) i;
> (40)
INSERT INTO member SELECT i, nullif(i % 41, 0), i * 7 % 100, timestamp '2024-01-01' + i * interval '1 hour'
    FROM generate_series(1, 3000) i;
> (3000)
VACUUM ANALYZE team, member;
-- Costs.
EXPLAIN SELECT * FROM member WHERE id = 7;
> QUERY PLAN
> Index Scan using member_pkey on member  (cost=0.28..8.30 rows=1 width=20)
>   Index Cond: (id = 7)
EXPLAIN SELECT * FROM member WHERE team_id = 7 OR id < 5;
> QUERY PLAN
> Bitmap Heap Scan on member  (cost=9.18..30.35 rows=78 width=20)
>   Recheck Cond: ((team_id = 7) OR (id < 5))
>   ->  BitmapOr  (cost=9.18..9.18 rows=78 width=0)
>         ->  Bitmap Index Scan on member_team_id_score_idx  (cost=0.00..4.83 rows=74 width=0)
>               Index Cond: (team_id = 7)
>         ->  Bitmap Index Scan on member_pkey  (cost=0.00..4.31 rows=4 width=0)
>               Index Cond: (id < 5)
EXPLAIN SELECT m.id, t.name FROM member m JOIN team t ON t.id = m.team_id WHERE m.score = 3;
> QUERY PLAN
> Hash Join  (cost=1.90..59.49 rows=30 width=11)
>   Hash Cond: (m.team_id = t.id)
>   ->  Seq Scan on member m  (cost=0.00..57.50 rows=30 width=8)
>         Filter: (score = 3)
>   ->  Hash  (cost=1.40..1.40 rows=40 width=11)
>         ->  Seq Scan on team t  (cost=0.00..1.40 rows=40 width=11)
EXPLAIN SELECT team_id, count(*) FROM member GROUP BY team_id;
> QUERY PLAN
> HashAggregate  (cost=65.00..65.40 rows=40 width=12)
>   Group Key: team_id
>   ->  Seq Scan on member  (cost=0.00..50.00 rows=3000 width=4)
EXPLAIN SELECT id FROM member ORDER BY score LIMIT 5;
> QUERY PLAN
> Limit  (cost=99.83..99.84 rows=5 width=8)
>   ->  Sort  (cost=99.83..107.33 rows=3000 width=8)
>         Sort Key: score
>         ->  Seq Scan on member  (cost=0.00..50.00 rows=3000 width=8)
-- Equalities carry constants to every table.
EXPLAIN (COSTS OFF) SELECT FROM member m JOIN team t ON t.id = m.team_id WHERE t.id = 3;
> QUERY PLAN
> Nested Loop
>   ->  Seq Scan on team t
>         Filter: (id = 3)
>   ->  Index Only Scan using member_team_id_score_idx on member m
>         Index Cond: (team_id = 3)
EXPLAIN (COSTS OFF) SELECT m.id FROM team t LEFT JOIN member m ON t.id = m.team_id WHERE t.id = 3;
> QUERY PLAN
> Nested Loop Left Join
>   ->  Seq Scan on team t
>         Filter: (id = 3)
>   ->  Bitmap Heap Scan on member m
>         Recheck Cond: (team_id = 3)
>         ->  Bitmap Index Scan on member_team_id_score_idx
>               Index Cond: (team_id = 3)
EXPLAIN (COSTS OFF) SELECT FROM member WHERE id = 1 AND id = 2;
> QUERY PLAN
> Result
>   One-Time Filter: false
-- Joins that are dropped, or become other joins.
EXPLAIN (COSTS OFF) SELECT m.score FROM member m LEFT JOIN team t ON t.id = m.team_id;
> QUERY PLAN
> Seq Scan on member m
EXPLAIN (COSTS OFF) SELECT a.score, b.joined FROM member a JOIN member b USING (id) WHERE a.score = 3;
> QUERY PLAN
> Seq Scan on member b
>   Filter: (score = 3)
EXPLAIN (COSTS OFF) SELECT score FROM member WHERE id IN (SELECT id FROM member WHERE score = 3);
> QUERY PLAN
> Seq Scan on member
>   Filter: (score = 3)
EXPLAIN (COSTS OFF) SELECT t.id FROM team t LEFT JOIN member m ON m.team_id = t.id WHERE m.team_id IS NULL;
> QUERY PLAN
> Nested Loop Anti Join
>   ->  Seq Scan on team t
>   ->  Index Only Scan using member_team_id_score_idx on member m
>         Index Cond: (team_id = t.id)
EXPLAIN (COSTS OFF) SELECT t.id FROM team t LEFT JOIN member m ON m.team_id = t.id WHERE m.score = 3;
> QUERY PLAN
> Nested Loop
>   ->  Seq Scan on team t
>   ->  Index Only Scan using member_team_id_score_idx on member m
>         Index Cond: ((team_id = t.id) AND (score = 3))
EXPLAIN (COSTS OFF) UPDATE team SET name = '' WHERE id IN (SELECT team_id FROM member WHERE id < 20);
> QUERY PLAN
> Update on team
>   ->  Hash Right Semi Join
>         Hash Cond: (member.team_id = team.id)
>         ->  Index Scan using member_pkey on member
>               Index Cond: (id < 20)
>         ->  Hash
>               ->  Seq Scan on team
-- The collapse limit keeps the order as written.
SET join_collapse_limit = 1;
EXPLAIN (COSTS OFF) SELECT FROM member a JOIN member b ON a.score = b.id JOIN team t ON t.id = a.team_id WHERE t.name = 'x';
> QUERY PLAN
> Hash Join
>   Hash Cond: (a.team_id = t.id)
>   ->  Hash Join
>         Hash Cond: (a.score = b.id)
>         ->  Seq Scan on member a
>         ->  Hash
>               ->  Seq Scan on member b
>   ->  Hash
>         ->  Seq Scan on team t
>               Filter: (name = 'x'::text)
RESET join_collapse_limit;
EXPLAIN (COSTS OFF) SELECT FROM member a JOIN member b ON a.score = b.id JOIN team t ON t.id = a.team_id WHERE t.name = 'x';
> QUERY PLAN
> Merge Join
>   Merge Cond: (b.id = a.score)
>   ->  Index Only Scan using member_pkey on member b
>   ->  Sort
>         Sort Key: a.score
>         ->  Nested Loop
>               ->  Seq Scan on team t
>                     Filter: (name = 'x'::text)
>               ->  Index Only Scan using member_team_id_score_idx on member a
>                     Index Cond: (team_id = t.id)
-- Orders that an index gives, in whole or in part.
EXPLAIN (COSTS OFF) SELECT min(id), max(joined) FROM member;
> QUERY PLAN
> Result
>   InitPlan 1
>     ->  Limit
>           ->  Index Only Scan using member_pkey on member
>   InitPlan 2
>     ->  Limit
>           ->  Index Only Scan Backward using member_joined_idx on member member_1
>                 Index Cond: (joined IS NOT NULL)
EXPLAIN (COSTS OFF) SELECT * FROM member ORDER BY team_id, id LIMIT 3;
> QUERY PLAN
> Limit
>   ->  Incremental Sort
>         Sort Key: team_id, id
>         Presorted Key: team_id
>         ->  Index Scan using member_team_id_score_idx on member
EXPLAIN (COSTS OFF) SELECT score FROM member WHERE team_id = 3 ORDER BY score DESC LIMIT 1;
> QUERY PLAN
> Limit
>   ->  Index Only Scan Backward using member_team_id_score_idx on member
>         Index Cond: (team_id = 3)
EXPLAIN (COSTS OFF) SELECT id FROM member UNION ALL SELECT id FROM team ORDER BY 1 LIMIT 2;
> QUERY PLAN
> Limit
>   ->  Merge Append
>         Sort Key: member.id
>         ->  Index Only Scan using member_pkey on member
>         ->  Index Only Scan using team_pkey on team
EXPLAIN (COSTS OFF) DECLARE c CURSOR FOR SELECT * FROM member m JOIN team t ON t.id = m.team_id;
> QUERY PLAN
> Hash Join
>   Hash Cond: (m.team_id = t.id)
>   ->  Seq Scan on member m
>   ->  Hash
>         ->  Seq Scan on team t
-- A cast hides a column from its index.
EXPLAIN (COSTS OFF) SELECT * FROM member WHERE id::bigint = 7;
> QUERY PLAN
> Seq Scan on member
>   Filter: ((id)::bigint = 7)
-- A subquery that stays one is hashed if it is tested often.
EXPLAIN (COSTS OFF) SELECT id FROM member m WHERE score = 3 OR EXISTS (SELECT FROM team WHERE id = m.score);
> QUERY PLAN
> Seq Scan on member m
>   Filter: ((score = 3) OR (ANY (score = (hashed SubPlan 2).col1)))
>   SubPlan 2
>     ->  Seq Scan on team
-- What a subquery under an outer join computes is null where it has no row.
SELECT t.id, s.one, s.score FROM team t LEFT JOIN (SELECT id, 1 AS one, coalesce(score, 0) AS score FROM member WHERE id < 3) s
    USING (id) WHERE t.id < 4 ORDER BY 1;
> id | one | score
> 1 | 1 | 7
> 2 | 1 | 14
> 3 | NULL | NULL
SELECT t.id, s.least FROM team t LEFT JOIN LATERAL (SELECT a.id, least(t.id, a.id, b.id) FROM team a, team b WHERE b.id = 2) s
    ON s.id = t.id + 37 WHERE t.id < 5 ORDER BY 1;
> id | least
> 1 | 1
> 2 | 2
> 3 | 2
> 4 | NULL
SET from_collapse_limit = 2;
SELECT count(x) FROM team t LEFT JOIN (SELECT coalesce(a.id + x, 0) AS x FROM team a,
    LATERAL (SELECT b.id AS x FROM team b, LATERAL (SELECT a.id, b.id OFFSET 0) s WHERE b.id < 3) l) s ON t.id = 1;
> count
> 80
RESET from_collapse_limit;
-- A window that only a condition reads is still computed, and an aggregate that nothing reads is not.
SELECT id FROM (SELECT id, row_number() OVER (ORDER BY id DESC) AS n FROM team) s WHERE n < 3;
> id
> 40
> 39
SELECT team_id FROM (SELECT team_id, sum(1 / (id - id)) FROM member WHERE id = 1 GROUP BY 1) s;
> team_id
> 1
SELECT FROM team a FULL JOIN team b ON a.id < b.id;
> ERROR 0A000: FULL JOIN is only supported with merge-joinable or hash-joinable join conditions
-- A long list of tables is not searched in full.
SELECT count(*) FROM team a LEFT JOIN team b ON b.id = a.id + 1, team c LEFT JOIN team d ON d.id = c.id + 1, team e, team f,
    team g LEFT JOIN (team h JOIN team i ON h.id = i.id + 1) ON h.id = g.id + 1, team j, team k, team l, team m, team n, team o
    WHERE c.id = a.id + 1 AND e.id = c.id + 1 AND f.id = e.id + 1 AND g.id = f.id + 1 AND j.id = g.id + 1 AND k.id = j.id + 1
    AND l.id = k.id + 1 AND m.id = l.id + 1 AND n.id = m.id + 1 AND o.id = n.id + 1;
> count
> 30
-- A backward scan yields the rows of one posting list in the order of the heap.
CREATE TABLE job (id int, priority int) WITH (autovacuum_enabled = off);
INSERT INTO job SELECT i, i / 4 FROM generate_series(1, 11) i;
> (11)
CREATE INDEX ON job (priority);
SET enable_sort = off;
SELECT ARRAY(SELECT id FROM job ORDER BY priority DESC FOR UPDATE);
> array
> {8,9,10,11,4,5,6,7,1,2,3}
