-- What each node passes up, and how its expressions and relations are named.
CREATE TABLE a (id int PRIMARY KEY, kind int, note text, code varchar(10), label text COLLATE "POSIX");
CREATE TABLE b (id int PRIMARY KEY, a int, amount numeric);
CREATE INDEX ON a (code, (kind + 1));
CREATE TABLE parent (id int, v int);
CREATE TABLE child () INHERITS (parent);
CREATE TABLE ranged (id int PRIMARY KEY, v int) PARTITION BY RANGE (id);
CREATE TABLE high PARTITION OF ranged FOR VALUES FROM (10) TO (20);
CREATE TABLE low PARTITION OF ranged FOR VALUES FROM (0) TO (10);
EXPLAIN (VERBOSE, COSTS OFF) SELECT 1, kind + 1, substring(note FROM 1 FOR 2), trim(LEADING note), a FROM a ORDER BY 2;
> QUERY PLAN
> Sort
>   Output: 1, ((kind + 1)), (SUBSTRING(note FROM 1 FOR 2)), (TRIM(LEADING FROM note)), a.*
>   Sort Key: ((a.kind + 1))
>   ->  Seq Scan on public.a
>         Output: 1, (kind + 1), SUBSTRING(note FROM 1 FOR 2), TRIM(LEADING FROM note), a.*
EXPLAIN (VERBOSE, COSTS OFF) SELECT id FROM a ORDER BY code, label DESC;
> QUERY PLAN
> Sort
>   Output: id, code, label
>   Sort Key: a.code, a.label COLLATE "POSIX" DESC
>   ->  Seq Scan on public.a
>         Output: id, code, label
EXPLAIN (COSTS OFF) SELECT id FROM a ORDER BY code COLLATE "C";
> QUERY PLAN
> Sort
>   Sort Key: ((code)::character varying(10)) COLLATE "C"
>   ->  Seq Scan on a
EXPLAIN (VERBOSE, COSTS OFF) SELECT random(), kind FROM a ORDER BY note LIMIT 1;
> QUERY PLAN
> Limit
>   Output: (random()), kind, note
>   ->  Result
>         Output: random(), kind, note
>         ->  Sort
>               Output: kind, note
>               Sort Key: a.note
>               ->  Seq Scan on public.a
>                     Output: kind, note
EXPLAIN (VERBOSE, COSTS OFF) SELECT kind + 1, sum(id), count(*) + 1 FROM a GROUP BY kind + 1 HAVING max(note) > 'a' ORDER BY 2;
> QUERY PLAN
> Sort
>   Output: ((kind + 1)), (sum(id)), ((count(*) + 1))
>   Sort Key: (sum(a.id))
>   ->  HashAggregate
>         Output: ((kind + 1)), sum(id), (count(*) + 1)
>         Group Key: (a.kind + 1)
>         Filter: (max(a.note) > 'a'::text)
>         ->  Seq Scan on public.a
>               Output: (kind + 1), id, note
EXPLAIN (VERBOSE, COSTS OFF) SELECT count(*) FROM a GROUP BY kind;
> QUERY PLAN
> HashAggregate
>   Output: count(*), kind
>   Group Key: a.kind
>   ->  Seq Scan on public.a
>         Output: id, kind, note, code, label
EXPLAIN (VERBOSE, COSTS OFF) SELECT DISTINCT kind FROM a;
> QUERY PLAN
> HashAggregate
>   Output: kind
>   Group Key: a.kind
>   ->  Seq Scan on public.a
>         Output: id, kind, note, code, label
EXPLAIN (VERBOSE, COSTS OFF) SELECT DISTINCT ON (kind) note FROM a ORDER BY kind, id;
> QUERY PLAN
> Unique
>   Output: note, kind, id
>   ->  Sort
>         Output: note, kind, id
>         Sort Key: a.kind, a.id
>         ->  Seq Scan on public.a
>               Output: note, kind, id
EXPLAIN (VERBOSE, COSTS OFF) SELECT kind, grouping(kind, note), count(*) FROM a GROUP BY CUBE (kind, note);
> QUERY PLAN
> MixedAggregate
>   Output: kind, GROUPING(kind, note), count(*), note
>   Hash Key: a.kind, a.note
>   Hash Key: a.kind
>   Hash Key: a.note
>   Group Key: ()
>   ->  Seq Scan on public.a
>         Output: id, kind, note, code, label
EXPLAIN (VERBOSE, COSTS OFF) SELECT max(id), min(id) + 1 FROM a;
> QUERY PLAN
> Result
>   Output: (InitPlan 1).col1, ((InitPlan 2).col1 + 1)
>   InitPlan 1
>     ->  Limit
>           Output: a.id
>           ->  Index Only Scan Backward using a_pkey on public.a
>                 Output: a.id
>   InitPlan 2
>     ->  Limit
>           Output: a_1.id
>           ->  Index Only Scan using a_pkey on public.a a_1
>                 Output: a_1.id
EXPLAIN (VERBOSE, COSTS OFF) SELECT note, rank() OVER (ORDER BY kind), sum(id) OVER (PARTITION BY code) + 1 FROM a;
> QUERY PLAN
> WindowAgg
>   Output: note, rank() OVER w2, ((sum(id) OVER w1) + 1), kind, code
>   Window: w2 AS (ORDER BY a.kind ROWS UNBOUNDED PRECEDING)
>   ->  Sort
>         Output: kind, code, note, id, (sum(id) OVER w1)
>         Sort Key: a.kind
>         ->  WindowAgg
>               Output: kind, code, note, id, sum(id) OVER w1
>               Window: w1 AS (PARTITION BY a.code)
>               ->  Sort
>                     Output: kind, code, note, id
>                     Sort Key: a.code
>                     ->  Seq Scan on public.a
>                           Output: kind, code, note, id
EXPLAIN (VERBOSE, COSTS OFF) SELECT generate_series(1, kind) + 1, note FROM a;
> QUERY PLAN
> Result
>   Output: ((generate_series(1, kind)) + 1), note
>   ->  ProjectSet
>         Output: generate_series(1, kind), note
>         ->  Seq Scan on public.a
>               Output: id, kind, note, code, label
EXPLAIN (VERBOSE, COSTS OFF) SELECT id, generate_series(1, kind) FROM a ORDER BY note;
> QUERY PLAN
> ProjectSet
>   Output: id, generate_series(1, kind), note
>   ->  Result
>         Output: kind, id, note
>         ->  Sort
>               Output: id, note, kind
>               Sort Key: a.note
>               ->  Seq Scan on public.a
>                     Output: id, note, kind
EXPLAIN (VERBOSE, COSTS OFF) SELECT g FROM generate_series(1, 3) WITH ORDINALITY t (g, n) WHERE n > 1;
> QUERY PLAN
> Function Scan on pg_catalog.generate_series t
>   Output: g
>   Function Call: generate_series(1, 3)
>   Filter: (t.n > 1)
EXPLAIN (VERBOSE, COSTS OFF) SELECT x FROM a t (x, y) WHERE y = 1;
> QUERY PLAN
> Seq Scan on public.a t
>   Output: x
>   Filter: (t.y = 1)
EXPLAIN (VERBOSE, COSTS OFF) SELECT * FROM a, upper(a.note) u WHERE u > 'A';
> QUERY PLAN
> Nested Loop
>   Output: a.id, a.kind, a.note, a.code, a.label, u.u
>   ->  Seq Scan on public.a
>         Output: a.id, a.kind, a.note, a.code, a.label
>   ->  Function Scan on pg_catalog.upper u
>         Output: u.u
>         Function Call: upper(a.note)
>         Filter: (u.u > 'A'::text)
EXPLAIN (COSTS OFF) SELECT * FROM now();
> QUERY PLAN
> Function Scan on now
EXPLAIN (VERBOSE, COSTS OFF) SELECT (SELECT sum(a.id) + b.id FROM b) FROM a;
> QUERY PLAN
> Aggregate
>   Output: (SubPlan 1)
>   ->  Seq Scan on public.a
>         Output: a.id, a.kind, a.note, a.code, a.label
>   SubPlan 1
>     ->  Seq Scan on public.b
>           Output: (sum(a.id) + b.id)
EXPLAIN (VERBOSE, COSTS OFF) DELETE FROM a RETURNING new.id, old.id, id;
> QUERY PLAN
> Delete on public.a
>   Output: new.id, old.id, id
>   ->  Seq Scan on public.a
>         Output: ctid
-- Joins, and values from outside a node.
EXPLAIN (VERBOSE, COSTS OFF) SELECT b.amount, a.note FROM a JOIN b ON b.a = a.id;
> QUERY PLAN
> Hash Join
>   Output: b.amount, a.note
>   Inner Unique: true
>   Hash Cond: (b.a = a.id)
>   ->  Seq Scan on public.b
>         Output: b.id, b.a, b.amount
>   ->  Hash
>         Output: a.note, a.id
>         ->  Seq Scan on public.a
>               Output: a.note, a.id
EXPLAIN (VERBOSE, COSTS OFF) SELECT b, a.note FROM a JOIN b ON b.a = a.id;
> QUERY PLAN
> Hash Join
>   Output: b.*, a.note
>   Inner Unique: true
>   Hash Cond: (b.a = a.id)
>   ->  Seq Scan on public.b
>         Output: b.*, b.a
>   ->  Hash
>         Output: a.note, a.id
>         ->  Seq Scan on public.a
>               Output: a.note, a.id
EXPLAIN (VERBOSE, COSTS OFF) SELECT a.note FROM a JOIN b ON b.a = a.id FOR UPDATE OF b;
> QUERY PLAN
> LockRows
>   Output: a.note, b.ctid, a.ctid
>   ->  Hash Join
>         Output: a.note, b.ctid, a.ctid
>         Inner Unique: true
>         Hash Cond: (b.a = a.id)
>         ->  Seq Scan on public.b
>               Output: b.ctid, b.a
>         ->  Hash
>               Output: a.note, a.ctid, a.id
>               ->  Seq Scan on public.a
>                     Output: a.note, a.ctid, a.id
EXPLAIN (VERBOSE, COSTS OFF) SELECT a.id, s.one FROM a LEFT JOIN (SELECT 1 AS one, a FROM b) s ON s.a = a.id ORDER BY 2;
> QUERY PLAN
> Sort
>   Output: a.id, (1)
>   Sort Key: (1)
>   ->  Hash Right Join
>         Output: a.id, (1)
>         Inner Unique: true
>         Hash Cond: (b.a = a.id)
>         ->  Seq Scan on public.b
>               Output: b.a, 1
>         ->  Hash
>               Output: a.id
>               ->  Seq Scan on public.a
>                     Output: a.id
EXPLAIN (VERBOSE, COSTS OFF) SELECT s.* FROM a, LATERAL (SELECT a.kind, b.id FROM b LIMIT 1) s;
> QUERY PLAN
> Nested Loop
>   Output: (a.kind), b.id
>   ->  Seq Scan on public.a
>         Output: a.id, a.kind, a.note, a.code, a.label
>   ->  Limit
>         Output: (a.kind), b.id
>         ->  Seq Scan on public.b
>               Output: a.kind, b.id
EXPLAIN (VERBOSE, COSTS OFF) SELECT * FROM a FULL JOIN (SELECT 1 AS one, a FROM b WHERE false) s ON s.a = a.id;
> QUERY PLAN
> Hash Full Join
>   Output: a.id, a.kind, a.note, a.code, a.label, (1), a
>   Hash Cond: (a.id = a)
>   ->  Seq Scan on public.a
>         Output: a.id, a.kind, a.note, a.code, a.label
>   ->  Hash
>         Output: a, (1)
>         ->  Result
>               Output: a, 1
>               One-Time Filter: false
EXPLAIN (VERBOSE, COSTS OFF) SELECT a.id, b.id FROM a, b WHERE false;
> QUERY PLAN
> Result
>   Output: a.id, b.id
>   One-Time Filter: false
EXPLAIN (VERBOSE, COSTS OFF) SELECT id FROM a WHERE kind IN (SELECT a FROM b);
> QUERY PLAN
> Hash Join
>   Output: a.id
>   Inner Unique: true
>   Hash Cond: (a.kind = b.a)
>   ->  Seq Scan on public.a
>         Output: a.id, a.kind, a.note, a.code, a.label
>   ->  Hash
>         Output: b.a
>         ->  HashAggregate
>               Output: b.a
>               Group Key: b.a
>               ->  Seq Scan on public.b
>                     Output: b.a
-- Subqueries.
EXPLAIN (VERBOSE, COSTS OFF) SELECT * FROM (SELECT id, kind FROM a LIMIT 3) s;
> QUERY PLAN
> Limit
>   Output: a.id, a.kind
>   ->  Seq Scan on public.a
>         Output: a.id, a.kind
EXPLAIN (VERBOSE, COSTS OFF) SELECT kind, id FROM (SELECT id, kind FROM a LIMIT 3) s;
> QUERY PLAN
> Subquery Scan on s
>   Output: s.kind, s.id
>   ->  Limit
>         Output: a.id, a.kind
>         ->  Seq Scan on public.a
>               Output: a.id, a.kind
EXPLAIN (VERBOSE, COSTS OFF) SELECT id FROM (SELECT id, kind FROM a LIMIT 3) s ORDER BY kind;
> QUERY PLAN
> Sort
>   Output: s.id, s.kind
>   Sort Key: s.kind
>   ->  Subquery Scan on s
>         Output: s.id, s.kind
>         ->  Limit
>               Output: a.id, a.kind
>               ->  Seq Scan on public.a
>                     Output: a.id, a.kind
EXPLAIN (VERBOSE, COSTS OFF) SELECT count(*) FROM (SELECT id FROM a ORDER BY kind LIMIT 3) s;
> QUERY PLAN
> Aggregate
>   Output: count(*)
>   ->  Limit
>         Output: NULL::integer, a.kind
>         ->  Sort
>               Output: NULL::integer, a.kind
>               Sort Key: a.kind
>               ->  Seq Scan on public.a
>                     Output: NULL::integer, a.kind
EXPLAIN (VERBOSE, COSTS OFF) SELECT (SELECT 1), ARRAY(SELECT id FROM b WHERE b.a = a.id), EXISTS (SELECT FROM b WHERE amount > kind), kind > ALL (SELECT a FROM b) FROM a;
> QUERY PLAN
> Seq Scan on public.a
>   Output: (InitPlan 1).col1, ARRAY(SubPlan 2), EXISTS(SubPlan 3), (ALL (a.kind > (SubPlan 4).col1))
>   InitPlan 1
>     ->  Result
>           Output: 1
>   SubPlan 2
>     ->  Seq Scan on public.b
>           Output: b.id
>           Filter: (b.a = a.id)
>   SubPlan 3
>     ->  Seq Scan on public.b b_1
>           Filter: (b_1.amount > (a.kind)::numeric)
>   SubPlan 4
>     ->  Materialize
>           Output: b_2.a
>           ->  Seq Scan on public.b b_2
>                 Output: b_2.a
EXPLAIN (VERBOSE, COSTS OFF) SELECT (id, kind) = (SELECT id, a FROM b), (id, kind) < (SELECT id, a FROM b WHERE amount = kind) FROM a;
> QUERY PLAN
> Seq Scan on public.a
>   Output: ((a.id = (InitPlan 1).col1) AND (a.kind = (InitPlan 1).col2)), ((ROW(a.id, a.kind) < ROW((SubPlan 2).col1, (SubPlan 2).col2)))
>   InitPlan 1
>     ->  Seq Scan on public.b
>           Output: b.id, b.a
>   SubPlan 2
>     ->  Seq Scan on public.b b_1
>           Output: b_1.id, b_1.a
>           Filter: (b_1.amount = (a.kind)::numeric)
EXPLAIN (VERBOSE, COSTS OFF) WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 3) SELECT i FROM r;
> QUERY PLAN
> CTE Scan on r
>   Output: r.i
>   CTE r
>     ->  Recursive Union
>           ->  Result
>                 Output: 1
>           ->  WorkTable Scan on r r_1
>                 Output: (r_1.i + 1)
>                 Filter: (r_1.i < 3)
EXPLAIN (VERBOSE, COSTS OFF) SELECT kind, 1 FROM a UNION ALL SELECT a, 2 FROM b ORDER BY 1, 2;
> QUERY PLAN
> Sort
>   Output: a.kind, (1)
>   Sort Key: a.kind, (1)
>   ->  Append
>         ->  Seq Scan on public.a
>               Output: a.kind, 1
>         ->  Seq Scan on public.b
>               Output: b.a, 2
EXPLAIN (VERBOSE, COSTS OFF) SELECT kind FROM a UNION SELECT a FROM b;
> QUERY PLAN
> HashAggregate
>   Output: a.kind
>   Group Key: a.kind
>   ->  Append
>         ->  Seq Scan on public.a
>               Output: a.kind
>         ->  Seq Scan on public.b
>               Output: b.a
EXPLAIN (VERBOSE, COSTS OFF) SELECT kind, 1 FROM a EXCEPT SELECT a, 2 FROM b;
> QUERY PLAN
> HashSetOp Except
>   Output: a.kind, (1)
>   ->  Seq Scan on public.a
>         Output: a.kind, 1
>   ->  Seq Scan on public.b
>         Output: b.a, 2
EXPLAIN (VERBOSE, COSTS OFF) SELECT * FROM (SELECT kind, random() AS r FROM a UNION SELECT a, 1::float8 FROM b) s WHERE r > 0;
> QUERY PLAN
> Subquery Scan on s
>   Output: s.kind, s.r
>   Filter: (s.r > '0'::double precision)
>   ->  HashAggregate
>         Output: a.kind, (random())
>         Group Key: a.kind, (random())
>         ->  Append
>               ->  Seq Scan on public.a
>                     Output: a.kind, random()
>               ->  Seq Scan on public.b
>                     Output: b.a, '1'::double precision
EXPLAIN (VERBOSE, COSTS OFF) SELECT kind FROM a UNION SELECT amount FROM b;
> QUERY PLAN
> HashAggregate
>   Output: (("*SELECT* 1".kind)::numeric)
>   Group Key: (("*SELECT* 1".kind)::numeric)
>   ->  Append
>         ->  Subquery Scan on "*SELECT* 1"
>               Output: "*SELECT* 1".kind
>               ->  Seq Scan on public.a
>                     Output: a.kind
>         ->  Seq Scan on public.b
>               Output: b.amount
-- Children and partitions.
EXPLAIN (VERBOSE, COSTS OFF) SELECT v + 1 FROM parent ORDER BY id;
> QUERY PLAN
> Sort
>   Output: ((parent.v + 1)), parent.id
>   Sort Key: parent.id
>   ->  Result
>         Output: (parent.v + 1), parent.id
>         ->  Append
>               ->  Seq Scan on public.parent parent_1
>                     Output: parent_1.v, parent_1.id
>               ->  Seq Scan on public.child parent_2
>                     Output: parent_2.v, parent_2.id
EXPLAIN (VERBOSE, COSTS OFF) SELECT v + 1 FROM ranged ORDER BY id DESC LIMIT 1;
> QUERY PLAN
> Limit
>   Output: ((ranged.v + 1)), ranged.id
>   ->  Append
>         ->  Index Scan Backward using high_pkey on public.high ranged_2
>               Output: (ranged_2.v + 1), ranged_2.id
>         ->  Index Scan Backward using low_pkey on public.low ranged_1
>               Output: (ranged_1.v + 1), ranged_1.id
EXPLAIN (VERBOSE, COSTS OFF) SELECT v FROM ranged WHERE id = length(current_schema);
> QUERY PLAN
> Append
>   Subplans Removed: 1
>   ->  Index Scan using low_pkey on public.low ranged_1
>         Output: ranged_1.v
>         Index Cond: (ranged_1.id = length((CURRENT_SCHEMA)::text))
EXPLAIN (VERBOSE, COSTS OFF) UPDATE parent SET v = v + 1 RETURNING id;
> QUERY PLAN
> Update on public.parent
>   Output: parent_1.id
>   Update on public.parent parent_1
>   Update on public.child parent_2
>   ->  Result
>         Output: (parent.v + 1), parent.tableoid, parent.ctid
>         ->  Append
>               ->  Seq Scan on public.parent parent_1
>                     Output: parent_1.v, parent_1.tableoid, parent_1.ctid
>               ->  Seq Scan on public.child parent_2
>                     Output: parent_2.v, parent_2.tableoid, parent_2.ctid
EXPLAIN (VERBOSE, COSTS OFF) UPDATE parent SET v = v + 1 WHERE false;
> QUERY PLAN
> Update on public.parent
>   ->  Result
>         Output: (parent.v + 1), NULL::oid, NULL::tid
>         One-Time Filter: false
EXPLAIN (COSTS OFF, FORMAT yaml) DELETE FROM ranged WHERE v = 1;
> QUERY PLAN
> - Plan:
>     Node Type: "ModifyTable"
>     Operation: "Delete"
>     Parallel Aware: false
>     Async Capable: false
>     Relation Name: "ranged"
>     Alias: "ranged"
>     Disabled: false
>     Target Tables:
>       - Relation Name: "low"
>         Alias: "ranged_1"
>       - Relation Name: "high"
>         Alias: "ranged_2"
>     Plans:
>       - Node Type: "Append"
>         Parent Relationship: "Outer"
>         Parallel Aware: false
>         Async Capable: false
>         Disabled: false
>         Subplans Removed: 0
>         Plans:
>           - Node Type: "Seq Scan"
>             Parent Relationship: "Member"
>             Parallel Aware: false
>             Async Capable: false
>             Relation Name: "low"
>             Alias: "ranged_1"
>             Disabled: false
>             Filter: "(v = 1)"
>           - Node Type: "Seq Scan"
>             Parent Relationship: "Member"
>             Parallel Aware: false
>             Async Capable: false
>             Relation Name: "high"
>             Alias: "ranged_2"
>             Disabled: false
>             Filter: "(v = 1)"
-- Changes.
EXPLAIN (VERBOSE, COSTS OFF) INSERT INTO b (id, amount) SELECT id, kind FROM a RETURNING id;
> QUERY PLAN
> Insert on public.b
>   Output: b.id
>   ->  Seq Scan on public.a
>         Output: a.id, NULL::integer, a.kind
EXPLAIN (VERBOSE, COSTS OFF) INSERT INTO b VALUES (1, 2) ON CONFLICT (id) DO UPDATE SET a = (SELECT max(kind) FROM a WHERE id = excluded.a) WHERE b.a <> excluded.a;
> QUERY PLAN
> Insert on public.b
>   Conflict Resolution: UPDATE
>   Conflict Arbiter Indexes: b_pkey
>   Conflict Filter: (b.a <> excluded.a)
>   ->  Result
>         Output: 1, 2, NULL::numeric
>   SubPlan 1
>     ->  Aggregate
>           Output: max(a.kind)
>           ->  Index Scan using a_pkey on public.a
>                 Output: a.id, a.kind, a.note, a.code, a.label
>                 Index Cond: (a.id = excluded.a)
EXPLAIN (VERBOSE, COSTS OFF) UPDATE a SET (kind, note) = (SELECT a, amount::text FROM b WHERE b.id = a.id) RETURNING old.kind, new.kind, id;
> QUERY PLAN
> Update on public.a
>   Output: old.kind, new.kind, a.id
>   ->  Seq Scan on public.a
>         Output: (SubPlan 1).col1, (SubPlan 1).col2, (rescan SubPlan 1), a.ctid
>         SubPlan 1
>           ->  Index Scan using b_pkey on public.b
>                 Output: b.a, (b.amount)::text
>                 Index Cond: (b.id = a.id)
EXPLAIN (VERBOSE, COSTS OFF) UPDATE a SET kind = b.a FROM b WHERE b.id = a.id RETURNING b.amount, a.note;
> QUERY PLAN
> Update on public.a
>   Output: b.amount, a.note
>   ->  Hash Join
>         Output: b.a, a.ctid, b.ctid, b.amount
>         Inner Unique: true
>         Hash Cond: (b.id = a.id)
>         ->  Seq Scan on public.b
>               Output: b.a, b.ctid, b.amount, b.id
>         ->  Hash
>               Output: a.ctid, a.id
>               ->  Seq Scan on public.a
>                     Output: a.ctid, a.id
EXPLAIN (VERBOSE, COSTS OFF) DELETE FROM a USING (SELECT a FROM b LIMIT 1) s WHERE s.a = a.id;
> QUERY PLAN
> Delete on public.a
>   ->  Nested Loop
>         Output: a.ctid, s.*
>         Inner Unique: true
>         ->  Subquery Scan on s
>               Output: s.*, s.a
>               ->  Limit
>                     Output: b.a
>                     ->  Seq Scan on public.b
>                           Output: b.a
>         ->  Index Scan using a_pkey on public.a
>               Output: a.ctid, a.id
>               Index Cond: (a.id = s.a)
EXPLAIN (VERBOSE, COSTS OFF) MERGE INTO a USING b ON a.id = b.id WHEN MATCHED AND a.kind > 0 THEN UPDATE SET kind = b.a WHEN NOT MATCHED THEN INSERT VALUES (b.id) RETURNING merge_action(), a.id;
> QUERY PLAN
> Merge on public.a
>   Output: MERGE_ACTION(), a.id
>   ->  Hash Left Join
>         Output: a.ctid, b.a, b.id, b.ctid
>         Inner Unique: true
>         Hash Cond: (b.id = a.id)
>         ->  Seq Scan on public.b
>               Output: b.a, b.id, b.ctid
>         ->  Hash
>               Output: a.ctid, a.id
>               ->  Seq Scan on public.a
>                     Output: a.ctid, a.id
CREATE VIEW positive AS SELECT * FROM b WHERE EXISTS (SELECT FROM a WHERE a.id = b.a) WITH CHECK OPTION;
EXPLAIN (COSTS OFF) INSERT INTO positive VALUES (1, 1);
> QUERY PLAN
> Insert on b
>   ->  Result
>   SubPlan 1
>     ->  Index Only Scan using a_pkey on a
>           Index Cond: (id = b.a)
SET enable_seqscan = off;
SET enable_bitmapscan = off;
EXPLAIN (VERBOSE, COSTS OFF) SELECT code FROM a WHERE code = 'x';
> QUERY PLAN
> Index Only Scan using a_code_expr_idx on public.a
>   Output: code
>   Index Cond: (a.code = 'x'::text)
EXPLAIN (VERBOSE, COSTS OFF) SELECT note FROM a WHERE code = 'x' AND kind + 1 = 2;
> QUERY PLAN
> Index Scan using a_code_expr_idx on public.a
>   Output: note
>   Index Cond: (((a.code)::text = 'x'::text) AND ((a.kind + 1) = 2))
