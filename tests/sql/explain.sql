-- Plans of everyday statements on tables that were never analyzed.
CREATE TABLE account (id int PRIMARY KEY, owner text, balance int);
CREATE TABLE entry (id int PRIMARY KEY, account int, amount int);
CREATE INDEX ON entry (account);
CREATE VIEW rich AS SELECT * FROM account WHERE balance > 100;
EXPLAIN (COSTS OFF) SELECT 1;
> QUERY PLAN
> Result
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE false;
> QUERY PLAN
> Result
>   One-Time Filter: false
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE now() > '2000-01-01';
> QUERY PLAN
> Result
>   One-Time Filter: (now() > '2000-01-01 00:00:00+00'::timestamp with time zone)
>   ->  Seq Scan on account
EXPLAIN (COSTS OFF) SELECT * FROM account a WHERE balance > 0 AND owner = 'x';
> QUERY PLAN
> Seq Scan on account a
>   Filter: ((balance > 0) AND (owner = 'x'::text))
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE 1 = id AND balance > 0 FOR UPDATE;
> QUERY PLAN
> LockRows
>   ->  Index Scan using account_pkey on account
>         Index Cond: (id = 1)
>         Filter: (balance > 0)
EXPLAIN (COSTS OFF) SELECT id FROM account WHERE id = 1;
> QUERY PLAN
> Index Only Scan using account_pkey on account
>   Index Cond: (id = 1)
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE id IN (1, 2);
> QUERY PLAN
> Bitmap Heap Scan on account
>   Recheck Cond: (id = ANY ('{1,2}'::integer[]))
>   ->  Bitmap Index Scan on account_pkey
>         Index Cond: (id = ANY ('{1,2}'::integer[]))
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE id > 5;
> QUERY PLAN
> Bitmap Heap Scan on account
>   Recheck Cond: (id > 5)
>   ->  Bitmap Index Scan on account_pkey
>         Index Cond: (id > 5)
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE id BETWEEN 5 AND 9;
> QUERY PLAN
> Bitmap Heap Scan on account
>   Recheck Cond: ((id >= 5) AND (id <= 9))
>   ->  Bitmap Index Scan on account_pkey
>         Index Cond: ((id >= 5) AND (id <= 9))
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE id = 1 OR id = 2;
> QUERY PLAN
> Bitmap Heap Scan on account
>   Recheck Cond: ((id = 1) OR (id = 2))
>   ->  Bitmap Index Scan on account_pkey
>         Index Cond: (id = ANY ('{1,2}'::integer[]))
EXPLAIN (COSTS OFF) SELECT * FROM entry WHERE account = 1 AND amount > 0;
> QUERY PLAN
> Bitmap Heap Scan on entry
>   Recheck Cond: (account = 1)
>   Filter: (amount > 0)
>   ->  Bitmap Index Scan on entry_account_idx
>         Index Cond: (account = 1)
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE ctid = '(0,1)';
> QUERY PLAN
> Tid Scan on account
>   TID Cond: (ctid = '(0,1)'::tid)
EXPLAIN (COSTS OFF) SELECT * FROM account ORDER BY id;
> QUERY PLAN
> Index Scan using account_pkey on account
EXPLAIN (COSTS OFF) SELECT * FROM account ORDER BY id DESC LIMIT 1;
> QUERY PLAN
> Limit
>   ->  Index Scan Backward using account_pkey on account
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE balance = 0 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED;
> QUERY PLAN
> Limit
>   ->  LockRows
>         ->  Index Scan using account_pkey on account
>               Filter: (balance = 0)
EXPLAIN (COSTS OFF) SELECT * FROM account ORDER BY balance + 1 DESC, lower(owner) NULLS FIRST;
> QUERY PLAN
> Sort
>   Sort Key: ((balance + 1)) DESC, (lower(owner)) NULLS FIRST
>   ->  Seq Scan on account
EXPLAIN (COSTS OFF) SELECT count(*) FROM account;
> QUERY PLAN
> Aggregate
>   ->  Seq Scan on account
EXPLAIN (COSTS OFF) SELECT owner, sum(balance) FROM account GROUP BY owner HAVING count(*) > 1 ORDER BY 2;
> QUERY PLAN
> Sort
>   Sort Key: (sum(balance))
>   ->  HashAggregate
>         Group Key: owner
>         Filter: (count(*) > 1)
>         ->  Seq Scan on account
EXPLAIN (COSTS OFF) SELECT DISTINCT owner FROM account;
> QUERY PLAN
> HashAggregate
>   Group Key: owner
>   ->  Seq Scan on account
EXPLAIN (COSTS OFF) SELECT DISTINCT ON (owner) * FROM account ORDER BY owner, balance;
> QUERY PLAN
> Unique
>   ->  Sort
>         Sort Key: owner, balance
>         ->  Seq Scan on account
EXPLAIN (COSTS OFF) SELECT * FROM account a JOIN entry e ON e.account = a.id;
> QUERY PLAN
> Hash Join
>   Hash Cond: (e.account = a.id)
>   ->  Seq Scan on entry e
>   ->  Hash
>         ->  Seq Scan on account a
EXPLAIN (COSTS OFF) SELECT * FROM account a LEFT JOIN entry e ON e.account = a.id AND e.amount > a.balance;
> QUERY PLAN
> Hash Right Join
>   Hash Cond: (e.account = a.id)
>   Join Filter: (e.amount > a.balance)
>   ->  Seq Scan on entry e
>   ->  Hash
>         ->  Seq Scan on account a
EXPLAIN (COSTS OFF) SELECT * FROM account a JOIN entry e ON e.account = a.id WHERE e.id = 1 FOR UPDATE;
> QUERY PLAN
> LockRows
>   ->  Nested Loop
>         ->  Index Scan using entry_pkey on entry e
>               Index Cond: (id = 1)
>         ->  Index Scan using account_pkey on account a
>               Index Cond: (id = e.account)
EXPLAIN (COSTS OFF) SELECT * FROM account a JOIN entry e ON e.amount > a.balance;
> QUERY PLAN
> Nested Loop
>   Join Filter: (e.amount > a.balance)
>   ->  Seq Scan on entry e
>   ->  Materialize
>         ->  Seq Scan on account a
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE balance NOT IN (SELECT amount FROM entry);
> QUERY PLAN
> Seq Scan on account
>   Filter: (NOT (ANY (balance = (hashed SubPlan 1).col1)))
>   SubPlan 1
>     ->  Seq Scan on entry
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE balance = (SELECT sum(balance) FROM account);
> QUERY PLAN
> Seq Scan on account
>   Filter: (balance = (InitPlan 1).col1)
>   InitPlan 1
>     ->  Aggregate
>           ->  Seq Scan on account account_1
EXPLAIN (COSTS OFF) SELECT (SELECT sum(amount) FROM entry WHERE account = a.id) FROM account a;
> QUERY PLAN
> Seq Scan on account a
>   SubPlan 1
>     ->  Aggregate
>           ->  Bitmap Heap Scan on entry
>                 Recheck Cond: (account = a.id)
>                 ->  Bitmap Index Scan on entry_account_idx
>                       Index Cond: (account = a.id)
EXPLAIN (COSTS OFF) SELECT EXISTS (SELECT FROM entry);
> QUERY PLAN
> Result
>   InitPlan 1
>     ->  Seq Scan on entry
EXPLAIN (COSTS OFF) SELECT * FROM rich WHERE id = 1;
> QUERY PLAN
> Index Scan using account_pkey on account
>   Index Cond: (id = 1)
>   Filter: (balance > 100)
EXPLAIN (COSTS OFF) SELECT * FROM (SELECT * FROM account LIMIT 5) s WHERE balance > 0;
> QUERY PLAN
> Subquery Scan on s
>   Filter: (s.balance > 0)
>   ->  Limit
>         ->  Seq Scan on account
EXPLAIN (COSTS OFF) SELECT * FROM (SELECT * FROM account LIMIT 5) s;
> QUERY PLAN
> Limit
>   ->  Seq Scan on account
EXPLAIN (COSTS OFF) WITH w AS MATERIALIZED (SELECT * FROM account) SELECT * FROM w WHERE id = 1;
> QUERY PLAN
> CTE Scan on w
>   Filter: (id = 1)
>   CTE w
>     ->  Seq Scan on account
EXPLAIN (COSTS OFF) WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 3) SELECT * FROM r;
> QUERY PLAN
> CTE Scan on r
>   CTE r
>     ->  Recursive Union
>           ->  Result
>           ->  WorkTable Scan on r r_1
>                 Filter: (i < 3)
EXPLAIN (COSTS OFF) SELECT balance FROM account UNION ALL SELECT amount FROM entry UNION ALL SELECT 1;
> QUERY PLAN
> Append
>   ->  Seq Scan on account
>   ->  Seq Scan on entry
>   ->  Result
EXPLAIN (COSTS OFF) SELECT balance FROM account UNION SELECT amount FROM entry;
> QUERY PLAN
> HashAggregate
>   Group Key: account.balance
>   ->  Append
>         ->  Seq Scan on account
>         ->  Seq Scan on entry
EXPLAIN (COSTS OFF) SELECT balance FROM account EXCEPT SELECT amount FROM entry;
> QUERY PLAN
> HashSetOp Except
>   ->  Seq Scan on account
>   ->  Seq Scan on entry
EXPLAIN (COSTS OFF) SELECT * FROM generate_series(1, 3) g WHERE g > 1;
> QUERY PLAN
> Function Scan on generate_series g
>   Filter: (g > 1)
EXPLAIN (COSTS OFF) SELECT generate_series(1, 3);
> QUERY PLAN
> ProjectSet
>   ->  Result
EXPLAIN (COSTS OFF) SELECT * FROM (VALUES (1), (2)) v (x) WHERE x > 1;
> QUERY PLAN
> Values Scan on "*VALUES*"
>   Filter: (column1 > 1)
EXPLAIN (COSTS OFF) INSERT INTO account VALUES (1, 'a', 0);
> QUERY PLAN
> Insert on account
>   ->  Result
EXPLAIN (COSTS OFF) INSERT INTO account VALUES (1, 'a', 0), (2, 'b', 0) ON CONFLICT DO NOTHING;
> QUERY PLAN
> Insert on account
>   Conflict Resolution: NOTHING
>   ->  Values Scan on "*VALUES*"
EXPLAIN (COSTS OFF) INSERT INTO account VALUES (1, 'a', 0) ON CONFLICT (id) DO UPDATE SET balance = 1 WHERE account.balance < excluded.balance;
> QUERY PLAN
> Insert on account
>   Conflict Resolution: UPDATE
>   Conflict Arbiter Indexes: account_pkey
>   Conflict Filter: (account.balance < excluded.balance)
>   ->  Result
EXPLAIN (COSTS OFF) INSERT INTO account SELECT id FROM entry WHERE amount > 0;
> QUERY PLAN
> Insert on account
>   ->  Seq Scan on entry
>         Filter: (amount > 0)
EXPLAIN (COSTS OFF) UPDATE account SET balance = 0 WHERE id = 1;
> QUERY PLAN
> Update on account
>   ->  Index Scan using account_pkey on account
>         Index Cond: (id = 1)
EXPLAIN (COSTS OFF) UPDATE account a SET balance = amount FROM entry e WHERE e.account = a.id;
> QUERY PLAN
> Update on account a
>   ->  Hash Join
>         Hash Cond: (e.account = a.id)
>         ->  Seq Scan on entry e
>         ->  Hash
>               ->  Seq Scan on account a
EXPLAIN (COSTS OFF) UPDATE account SET balance = 0 WHERE id = (SELECT id FROM account WHERE balance > 0 LIMIT 1 FOR UPDATE SKIP LOCKED);
> QUERY PLAN
> Update on account
>   InitPlan 1
>     ->  Limit
>           ->  LockRows
>                 ->  Seq Scan on account account_1
>                       Filter: (balance > 0)
>   ->  Index Scan using account_pkey on account
>         Index Cond: (id = (InitPlan 1).col1)
EXPLAIN (COSTS OFF) UPDATE account SET balance = 0 WHERE id IN (SELECT id FROM account WHERE balance > 0 LIMIT 2 FOR UPDATE SKIP LOCKED);
> QUERY PLAN
> Update on account
>   ->  Nested Loop
>         ->  Unique
>               ->  Sort
>                     Sort Key: "ANY_subquery".id
>                     ->  Subquery Scan on "ANY_subquery"
>                           ->  Limit
>                                 ->  LockRows
>                                       ->  Seq Scan on account account_1
>                                             Filter: (balance > 0)
>         ->  Index Scan using account_pkey on account
>               Index Cond: (id = "ANY_subquery".id)
EXPLAIN (COSTS OFF) DELETE FROM entry WHERE account = 1 RETURNING id;
> QUERY PLAN
> Delete on entry
>   ->  Bitmap Heap Scan on entry
>         Recheck Cond: (account = 1)
>         ->  Bitmap Index Scan on entry_account_idx
>               Index Cond: (account = 1)
EXPLAIN (COSTS OFF) WITH gone AS (DELETE FROM entry RETURNING *) SELECT count(*) FROM gone;
> QUERY PLAN
> Aggregate
>   CTE gone
>     ->  Delete on entry
>           ->  Seq Scan on entry
>   ->  CTE Scan on gone
EXPLAIN (COSTS OFF) MERGE INTO account a USING entry e ON e.account = a.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (e.account);
> QUERY PLAN
> Merge on account a
>   ->  Hash Left Join
>         Hash Cond: (e.account = a.id)
>         ->  Seq Scan on entry e
>         ->  Hash
>               ->  Seq Scan on account a
EXPLAIN (COSTS OFF) CREATE TABLE copy AS SELECT * FROM account;
> QUERY PLAN
> Seq Scan on account
PREPARE one (int) AS SELECT * FROM account WHERE id = $1 ORDER BY id;
EXPLAIN (COSTS OFF) EXECUTE one (7);
> QUERY PLAN
> Index Scan using account_pkey on account
>   Index Cond: (id = 7)

-- Estimates are in PostgreSQL's units.
EXPLAIN SELECT * FROM account;
> QUERY PLAN
> Seq Scan on account  (cost=0.00..22.00 rows=1200 width=40)
EXPLAIN SELECT * FROM account WHERE id = 1;
> QUERY PLAN
> Index Scan using account_pkey on account  (cost=0.15..8.17 rows=1 width=40)
>   Index Cond: (id = 1)

-- A setting turns a kind of scan off, unless there is no other.
SET enable_seqscan = off;
SET enable_indexonlyscan = off;
EXPLAIN (COSTS OFF) SELECT owner FROM account;
> QUERY PLAN
> Seq Scan on account
>   Disabled: true
EXPLAIN (COSTS OFF) SELECT id FROM account WHERE id = 1;
> QUERY PLAN
> Index Scan using account_pkey on account
>   Index Cond: (id = 1)
RESET ALL;

-- Only ANALYZE runs the statement.
EXPLAIN (COSTS OFF) INSERT INTO account VALUES (1, 'a', 0);
> QUERY PLAN
> Insert on account
>   ->  Result
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) CREATE TABLE three AS SELECT * FROM generate_series(1, 3);
> QUERY PLAN
> Function Scan on generate_series (actual rows=3.00 loops=1)
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT * FROM three;
> QUERY PLAN
> Seq Scan on three (actual rows=3.00 loops=1)
SELECT count(*) FROM account;
> count
> 0

-- As JSON.
EXPLAIN (COSTS OFF, FORMAT JSON) UPDATE account SET owner = (SELECT '"') WHERE id > 1;
> QUERY PLAN
> [
>   {
>     "Plan": {
>       "Node Type": "ModifyTable",
>       "Operation": "Update",
>       "Parallel Aware": false,
>       "Async Capable": false,
>       "Relation Name": "account",
>       "Alias": "account",
>       "Disabled": false,
>       "Plans": [
>         {
>           "Node Type": "Result",
>           "Parent Relationship": "InitPlan",
>           "Subplan Name": "InitPlan 1",
>           "Parallel Aware": false,
>           "Async Capable": false,
>           "Disabled": false
>         },
>         {
>           "Node Type": "Bitmap Heap Scan",
>           "Parent Relationship": "Outer",
>           "Parallel Aware": false,
>           "Async Capable": false,
>           "Relation Name": "account",
>           "Alias": "account",
>           "Disabled": false,
>           "Recheck Cond": "(id > 1)",
>           "Plans": [
>             {
>               "Node Type": "Bitmap Index Scan",
>               "Parent Relationship": "Outer",
>               "Parallel Aware": false,
>               "Async Capable": false,
>               "Index Name": "account_pkey",
>               "Disabled": false,
>               "Index Cond": "(id > 1)"
>             }
>           ]
>         }
>       ]
>     }
>   }
> ]

-- Bad options.
EXPLAIN (COLOUR) SELECT 1;
> ERROR 42601: unrecognized EXPLAIN option "colour"
> POSITION: 10
EXPLAIN (FORMAT html) SELECT 1;
> ERROR 22023: unrecognized value for EXPLAIN option "format": "html"
> POSITION: 10
EXPLAIN (TIMING) SELECT 1;
> ERROR 22023: EXPLAIN option TIMING requires ANALYZE
EXPLAIN (COSTS 5) SELECT 1;
> ERROR 42601: costs requires a Boolean value

-- It needs the privileges of its statement.
CREATE ROLE explain_stranger;
SET ROLE explain_stranger;
EXPLAIN SELECT * FROM account;
> ERROR 42501: permission denied for table account
RESET ROLE;
DROP ROLE explain_stranger;

-- Small tables that were analyzed are read in sequence.
INSERT INTO account SELECT i, 'o' || i, i FROM generate_series(1, 10) i;
> (10)
INSERT INTO entry SELECT i, i % 10 + 1, i FROM generate_series(1, 50) i;
> (50)
ANALYZE account, entry;
EXPLAIN (COSTS OFF) SELECT id FROM account WHERE id = 1;
> QUERY PLAN
> Seq Scan on account
>   Filter: (id = 1)
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE id IN (1, 2);
> QUERY PLAN
> Seq Scan on account
>   Filter: (id = ANY ('{1,2}'::integer[]))
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE id > 5;
> QUERY PLAN
> Seq Scan on account
>   Filter: (id > 5)
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE id = 1 OR id = 2;
> QUERY PLAN
> Seq Scan on account
>   Filter: ((id = 1) OR (id = 2))
EXPLAIN (COSTS OFF) SELECT * FROM account ORDER BY id;
> QUERY PLAN
> Sort
>   Sort Key: id
>   ->  Seq Scan on account
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE balance = 0 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED;
> QUERY PLAN
> Limit
>   ->  LockRows
>         ->  Sort
>               Sort Key: id
>               ->  Seq Scan on account
>                     Filter: (balance = 0)
EXPLAIN (COSTS OFF) SELECT * FROM account a JOIN entry e ON e.account = a.id;
> QUERY PLAN
> Hash Join
>   Hash Cond: (e.account = a.id)
>   ->  Seq Scan on entry e
>   ->  Hash
>         ->  Seq Scan on account a
EXPLAIN (COSTS OFF) SELECT * FROM account a LEFT JOIN entry e ON e.account = a.id AND e.amount > a.balance;
> QUERY PLAN
> Hash Right Join
>   Hash Cond: (e.account = a.id)
>   Join Filter: (e.amount > a.balance)
>   ->  Seq Scan on entry e
>   ->  Hash
>         ->  Seq Scan on account a
EXPLAIN (COSTS OFF) UPDATE account SET balance = 0 WHERE id = 1;
> QUERY PLAN
> Update on account
>   ->  Seq Scan on account
>         Filter: (id = 1)
EXPLAIN (COSTS OFF) UPDATE account a SET balance = amount FROM entry e WHERE e.account = a.id;
> QUERY PLAN
> Update on account a
>   ->  Hash Join
>         Hash Cond: (e.account = a.id)
>         ->  Seq Scan on entry e
>         ->  Hash
>               ->  Seq Scan on account a
EXPLAIN (COSTS OFF) UPDATE account SET balance = 0 WHERE id = (SELECT id FROM account WHERE balance > 0 LIMIT 1 FOR UPDATE SKIP LOCKED);
> QUERY PLAN
> Update on account
>   InitPlan 1
>     ->  Limit
>           ->  LockRows
>                 ->  Seq Scan on account account_1
>                       Filter: (balance > 0)
>   ->  Seq Scan on account
>         Filter: (id = (InitPlan 1).col1)
EXPLAIN (COSTS OFF) UPDATE account SET balance = 0 WHERE id IN (SELECT id FROM account WHERE balance > 0 LIMIT 2 FOR UPDATE SKIP LOCKED);
> QUERY PLAN
> Update on account
>   ->  Hash Semi Join
>         Hash Cond: (account.id = "ANY_subquery".id)
>         ->  Seq Scan on account
>         ->  Hash
>               ->  Subquery Scan on "ANY_subquery"
>                     ->  Limit
>                           ->  LockRows
>                                 ->  Seq Scan on account account_1
>                                       Filter: (balance > 0)
EXPLAIN (COSTS OFF) DELETE FROM entry WHERE account = 1 RETURNING id;
> QUERY PLAN
> Delete on entry
>   ->  Seq Scan on entry
>         Filter: (account = 1)
EXPLAIN (COSTS OFF) MERGE INTO account a USING entry e ON e.account = a.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (e.account);
> QUERY PLAN
> Merge on account a
>   ->  Hash Left Join
>         Hash Cond: (e.account = a.id)
>         ->  Seq Scan on entry e
>         ->  Hash
>               ->  Seq Scan on account a

-- Large ones are searched.
INSERT INTO account SELECT i, 'o' || i, i FROM generate_series(11, 5000) i;
> (4990)
INSERT INTO entry SELECT i, i % 5000 + 1, i FROM generate_series(51, 20000) i;
> (19950)
ANALYZE account, entry;
EXPLAIN (COSTS OFF) SELECT id FROM account WHERE id = 1;
> QUERY PLAN
> Index Only Scan using account_pkey on account
>   Index Cond: (id = 1)
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE id IN (1, 2);
> QUERY PLAN
> Index Scan using account_pkey on account
>   Index Cond: (id = ANY ('{1,2}'::integer[]))
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE id BETWEEN 5 AND 9;
> QUERY PLAN
> Index Scan using account_pkey on account
>   Index Cond: ((id >= 5) AND (id <= 9))
EXPLAIN (COSTS OFF) SELECT * FROM account WHERE id = 1 OR id = 2;
> QUERY PLAN
> Index Scan using account_pkey on account
>   Index Cond: (id = ANY ('{1,2}'::integer[]))
EXPLAIN (COSTS OFF) SELECT * FROM account ORDER BY id;
> QUERY PLAN
> Index Scan using account_pkey on account
EXPLAIN (COSTS OFF) SELECT * FROM account ORDER BY id DESC LIMIT 1;
> QUERY PLAN
> Limit
>   ->  Index Scan Backward using account_pkey on account
EXPLAIN (COSTS OFF) SELECT * FROM account a JOIN entry e ON e.account = a.id;
> QUERY PLAN
> Hash Join
>   Hash Cond: (e.account = a.id)
>   ->  Seq Scan on entry e
>   ->  Hash
>         ->  Seq Scan on account a
EXPLAIN (COSTS OFF) SELECT * FROM account a LEFT JOIN entry e ON e.account = a.id AND e.amount > a.balance;
> QUERY PLAN
> Hash Right Join
>   Hash Cond: (e.account = a.id)
>   Join Filter: (e.amount > a.balance)
>   ->  Seq Scan on entry e
>   ->  Hash
>         ->  Seq Scan on account a
EXPLAIN (COSTS OFF) SELECT * FROM account a JOIN entry e ON e.account = a.id WHERE e.id = 1 FOR UPDATE;
> QUERY PLAN
> LockRows
>   ->  Nested Loop
>         ->  Index Scan using entry_pkey on entry e
>               Index Cond: (id = 1)
>         ->  Index Scan using account_pkey on account a
>               Index Cond: (id = e.account)
EXPLAIN (COSTS OFF) UPDATE account SET balance = 0 WHERE id = 1;
> QUERY PLAN
> Update on account
>   ->  Index Scan using account_pkey on account
>         Index Cond: (id = 1)
EXPLAIN (COSTS OFF) UPDATE account a SET balance = amount FROM entry e WHERE e.account = a.id;
> QUERY PLAN
> Update on account a
>   ->  Hash Join
>         Hash Cond: (e.account = a.id)
>         ->  Seq Scan on entry e
>         ->  Hash
>               ->  Seq Scan on account a
EXPLAIN (COSTS OFF) UPDATE account SET balance = 0 WHERE id = (SELECT id FROM account WHERE balance > 0 LIMIT 1 FOR UPDATE SKIP LOCKED);
> QUERY PLAN
> Update on account
>   InitPlan 1
>     ->  Limit
>           ->  LockRows
>                 ->  Seq Scan on account account_1
>                       Filter: (balance > 0)
>   ->  Index Scan using account_pkey on account
>         Index Cond: (id = (InitPlan 1).col1)
EXPLAIN (COSTS OFF) UPDATE account SET balance = 0 WHERE id IN (SELECT id FROM account WHERE balance > 0 LIMIT 2 FOR UPDATE SKIP LOCKED);
> QUERY PLAN
> Update on account
>   ->  Nested Loop
>         ->  Unique
>               ->  Sort
>                     Sort Key: "ANY_subquery".id
>                     ->  Subquery Scan on "ANY_subquery"
>                           ->  Limit
>                                 ->  LockRows
>                                       ->  Seq Scan on account account_1
>                                             Filter: (balance > 0)
>         ->  Index Scan using account_pkey on account
>               Index Cond: (id = "ANY_subquery".id)
EXPLAIN (COSTS OFF) MERGE INTO account a USING entry e ON e.account = a.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (e.account);
> QUERY PLAN
> Merge on account a
>   ->  Hash Left Join
>         Hash Cond: (e.account = a.id)
>         ->  Seq Scan on entry e
>         ->  Hash
>               ->  Seq Scan on account a

-- An index that only gives the order is never read as a bitmap.
CREATE TABLE only_ordered (id int PRIMARY KEY, note text);
SET enable_seqscan = off;
SET enable_indexscan = off;
EXPLAIN (COSTS OFF) SELECT * FROM only_ordered ORDER BY id;
> QUERY PLAN
> Index Scan using only_ordered_pkey on only_ordered
>   Disabled: true
CREATE FUNCTION own_rows() RETURNS SETOF int LANGUAGE plpgsql AS 'BEGIN RETURN NEXT 1; END';
EXPLAIN (COSTS OFF) SELECT * FROM own_rows() r;
> QUERY PLAN
> Function Scan on own_rows r
