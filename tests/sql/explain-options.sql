-- The options and formats of EXPLAIN, and the statements that it takes.
CREATE TABLE item (id int PRIMARY KEY, kind int, note text);
CREATE TABLE part (id int, item int REFERENCES item);
INSERT INTO item SELECT i, i % 3, 'n' || i FROM generate_series(1, 10) i;
> (10)
EXPLAIN (COSTS OFF, FORMAT yaml, VERBOSE) SELECT note FROM item WHERE kind < 2 AND note <> '"<&>' ORDER BY kind DESC;
> QUERY PLAN
> - Plan:
>     Node Type: "Sort"
>     Parallel Aware: false
>     Async Capable: false
>     Disabled: false
>     Output:
>       - "note"
>       - "kind"
>     Sort Key:
>       - "item.kind DESC"
>     Plans:
>       - Node Type: "Seq Scan"
>         Parent Relationship: "Outer"
>         Parallel Aware: false
>         Async Capable: false
>         Relation Name: "item"
>         Schema: "public"
>         Alias: "item"
>         Disabled: false
>         Output:
>           - "note"
>           - "kind"
>         Filter: "((item.kind < 2) AND (item.note <> '\"<&>'::text))"
EXPLAIN (COSTS OFF, FORMAT xml, VERBOSE) SELECT note FROM item WHERE kind < 2 AND note <> '"<&>' ORDER BY kind DESC;
> QUERY PLAN
> <explain xmlns="http://www.postgresql.org/2009/explain">
>   <Query>
>     <Plan>
>       <Node-Type>Sort</Node-Type>
>       <Parallel-Aware>false</Parallel-Aware>
>       <Async-Capable>false</Async-Capable>
>       <Disabled>false</Disabled>
>       <Output>
>         <Item>note</Item>
>         <Item>kind</Item>
>       </Output>
>       <Sort-Key>
>         <Item>item.kind DESC</Item>
>       </Sort-Key>
>       <Plans>
>         <Plan>
>           <Node-Type>Seq Scan</Node-Type>
>           <Parent-Relationship>Outer</Parent-Relationship>
>           <Parallel-Aware>false</Parallel-Aware>
>           <Async-Capable>false</Async-Capable>
>           <Relation-Name>item</Relation-Name>
>           <Schema>public</Schema>
>           <Alias>item</Alias>
>           <Disabled>false</Disabled>
>           <Output>
>             <Item>note</Item>
>             <Item>kind</Item>
>           </Output>
>           <Filter>((item.kind &lt; 2) AND (item.note &lt;&gt; '"&lt;&amp;&gt;'::text))</Filter>
>         </Plan>
>       </Plans>
>     </Plan>
>   </Query>
> </explain>
EXPLAIN (COSTS OFF, FORMAT json, VERBOSE) SELECT note FROM item WHERE kind < 2 AND note <> '"<&>' ORDER BY kind DESC;
> QUERY PLAN
> [
>   {
>     "Plan": {
>       "Node Type": "Sort",
>       "Parallel Aware": false,
>       "Async Capable": false,
>       "Disabled": false,
>       "Output": ["note", "kind"],
>       "Sort Key": ["item.kind DESC"],
>       "Plans": [
>         {
>           "Node Type": "Seq Scan",
>           "Parent Relationship": "Outer",
>           "Parallel Aware": false,
>           "Async Capable": false,
>           "Relation Name": "item",
>           "Schema": "public",
>           "Alias": "item",
>           "Disabled": false,
>           "Output": ["note", "kind"],
>           "Filter": "((item.kind < 2) AND (item.note <> '\"<&>'::text))"
>         }
>       ]
>     }
>   }
> ]
EXPLAIN (COSTS OFF, FORMAT json) SELECT kind, count(*) FROM item GROUP BY ROLLUP (kind);
> QUERY PLAN
> [
>   {
>     "Plan": {
>       "Node Type": "Aggregate",
>       "Strategy": "Mixed",
>       "Partial Mode": "Simple",
>       "Parallel Aware": false,
>       "Async Capable": false,
>       "Disabled": false,
>       "Grouping Sets": [
>         {
>           "Hash Keys": [
>             ["kind"]
>           ]
>         },
>         {
>           "Group Keys": [
>             []
>           ]
>         }
>       ],
>       "Plans": [
>         {
>           "Node Type": "Seq Scan",
>           "Parent Relationship": "Outer",
>           "Parallel Aware": false,
>           "Async Capable": false,
>           "Relation Name": "item",
>           "Alias": "item",
>           "Disabled": false
>         }
>       ]
>     }
>   }
> ]
EXPLAIN (COSTS OFF, FORMAT xml) SELECT kind, count(*) FROM item GROUP BY ROLLUP (kind);
> QUERY PLAN
> <explain xmlns="http://www.postgresql.org/2009/explain">
>   <Query>
>     <Plan>
>       <Node-Type>Aggregate</Node-Type>
>       <Strategy>Mixed</Strategy>
>       <Partial-Mode>Simple</Partial-Mode>
>       <Parallel-Aware>false</Parallel-Aware>
>       <Async-Capable>false</Async-Capable>
>       <Disabled>false</Disabled>
>       <Grouping-Sets>
>         <Grouping-Set>
>           <Hash-Keys>
>             <Hash-Key>
>               <Item>kind</Item>
>             </Hash-Key>
>           </Hash-Keys>
>         </Grouping-Set>
>         <Grouping-Set>
>           <Group-Keys>
>             <Group-Key>
>             </Group-Key>
>           </Group-Keys>
>         </Grouping-Set>
>       </Grouping-Sets>
>       <Plans>
>         <Plan>
>           <Node-Type>Seq Scan</Node-Type>
>           <Parent-Relationship>Outer</Parent-Relationship>
>           <Parallel-Aware>false</Parallel-Aware>
>           <Async-Capable>false</Async-Capable>
>           <Relation-Name>item</Relation-Name>
>           <Alias>item</Alias>
>           <Disabled>false</Disabled>
>         </Plan>
>       </Plans>
>     </Plan>
>   </Query>
> </explain>
EXPLAIN (COSTS OFF, FORMAT yaml) SELECT kind, count(*) FROM item GROUP BY ROLLUP (kind);
> QUERY PLAN
> - Plan:
>     Node Type: "Aggregate"
>     Strategy: "Mixed"
>     Partial Mode: "Simple"
>     Parallel Aware: false
>     Async Capable: false
>     Disabled: false
>     Grouping Sets:
>       - Hash Keys:
>           - ["kind"]
>       - Group Keys:
>           - []
>     Plans:
>       - Node Type: "Seq Scan"
>         Parent Relationship: "Outer"
>         Parallel Aware: false
>         Async Capable: false
>         Relation Name: "item"
>         Alias: "item"
>         Disabled: false
EXPLAIN (COSTS OFF, FORMAT yaml) SELECT (SELECT 1), (SELECT i.kind) FROM item i JOIN part p ON p.item = i.id;
> QUERY PLAN
> - Plan:
>     Node Type: "Hash Join"
>     Parallel Aware: false
>     Async Capable: false
>     Join Type: "Inner"
>     Disabled: false
>     Inner Unique: true
>     Hash Cond: "(p.item = i.id)"
>     Plans:
>       - Node Type: "Result"
>         Parent Relationship: "InitPlan"
>         Subplan Name: "InitPlan 1"
>         Parallel Aware: false
>         Async Capable: false
>         Disabled: false
>       - Node Type: "Seq Scan"
>         Parent Relationship: "Outer"
>         Parallel Aware: false
>         Async Capable: false
>         Relation Name: "part"
>         Alias: "p"
>         Disabled: false
>       - Node Type: "Hash"
>         Parent Relationship: "Inner"
>         Parallel Aware: false
>         Async Capable: false
>         Disabled: false
>         Plans:
>           - Node Type: "Seq Scan"
>             Parent Relationship: "Outer"
>             Parallel Aware: false
>             Async Capable: false
>             Relation Name: "item"
>             Alias: "i"
>             Disabled: false
>       - Node Type: "Result"
>         Parent Relationship: "SubPlan"
>         Subplan Name: "SubPlan 2"
>         Parallel Aware: false
>         Async Capable: false
>         Disabled: false
EXPLAIN (COSTS OFF, FORMAT yaml, BUFFERS) SELECT 1;
> QUERY PLAN
> - Plan:
>     Node Type: "Result"
>     Parallel Aware: false
>     Async Capable: false
>     Disabled: false
>     Shared Hit Blocks: 0
>     Shared Read Blocks: 0
>     Shared Dirtied Blocks: 0
>     Shared Written Blocks: 0
>     Local Hit Blocks: 0
>     Local Read Blocks: 0
>     Local Dirtied Blocks: 0
>     Local Written Blocks: 0
>     Temp Read Blocks: 0
>     Temp Written Blocks: 0
>   Planning:
>     Shared Hit Blocks: 0
>     Shared Read Blocks: 0
>     Shared Dirtied Blocks: 0
>     Shared Written Blocks: 0
>     Local Hit Blocks: 0
>     Local Read Blocks: 0
>     Local Dirtied Blocks: 0
>     Local Written Blocks: 0
>     Temp Read Blocks: 0
>     Temp Written Blocks: 0
EXPLAIN (COSTS OFF, GENERIC_PLAN) SELECT * FROM item WHERE id = $1 AND note > $2;
> QUERY PLAN
> Index Scan using item_pkey on item
>   Index Cond: (id = $1)
>   Filter: (note > $2)
EXPLAIN (GENERIC_PLAN, ANALYZE) SELECT 1;
> ERROR 22023: EXPLAIN options ANALYZE and GENERIC_PLAN cannot be used together
EXPLAIN (WAL) SELECT 1;
> ERROR 22023: EXPLAIN option WAL requires ANALYZE
EXPLAIN (SERIALIZE) SELECT 1;
> ERROR 22023: EXPLAIN option SERIALIZE requires ANALYZE
EXPLAIN (ANALYZE, SERIALIZE words) SELECT 1;
> ERROR 22023: unrecognized value for EXPLAIN option "serialize": "words"
> POSITION: 19
EXPLAIN (FORMAT 1) SELECT 1;
> ERROR 22023: unrecognized value for EXPLAIN option "format": "1"
> POSITION: 10
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF, SERIALIZE) SELECT repeat('x', 5000);
> QUERY PLAN
> Result (actual rows=1.00 loops=1)
> Serialization: output=5kB  format=text
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF, SERIALIZE binary, FORMAT yaml) SELECT 1;
> QUERY PLAN
> - Plan:
>     Node Type: "Result"
>     Parallel Aware: false
>     Async Capable: false
>     Actual Rows: 1.00
>     Actual Loops: 1
>     Disabled: false
>   Triggers:
>   Serialization:
>     Output Volume: 1
>     Format: "binary"
-- Each node has its own figures.
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT * FROM item WHERE kind = 0 LIMIT 2;
> QUERY PLAN
> Limit (actual rows=2.00 loops=1)
>   ->  Seq Scan on item (actual rows=2.00 loops=1)
>         Filter: (kind = 0)
>         Rows Removed by Filter: 4
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT * FROM item LIMIT 0;
> QUERY PLAN
> Limit (actual rows=0.00 loops=1)
>   ->  Seq Scan on item (never executed)
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT (SELECT count(*) FROM item j WHERE j.kind = i.kind) FROM item i;
> QUERY PLAN
> Seq Scan on item i (actual rows=10.00 loops=1)
>   SubPlan 1
>     ->  Aggregate (actual rows=1.00 loops=10)
>           ->  Seq Scan on item j (actual rows=3.40 loops=10)
>                 Filter: (kind = i.kind)
>                 Rows Removed by Filter: 7
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT count(*) FROM item HAVING count(*) > 10;
> QUERY PLAN
> Aggregate (actual rows=0.00 loops=1)
>   Filter: (count(*) > 10)
>   Rows Removed by Filter: 1
>   ->  Seq Scan on item (actual rows=10.00 loops=1)
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) UPDATE item SET note = '' WHERE kind = 1;
> QUERY PLAN
> Update on item (actual rows=0.00 loops=1)
>   ->  Seq Scan on item (actual rows=4.00 loops=1)
>         Filter: (kind = 1)
>         Rows Removed by Filter: 6
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) INSERT INTO item VALUES (1), (2), (11) ON CONFLICT (id) DO UPDATE SET kind = 5 WHERE item.kind = 2 RETURNING id;
> QUERY PLAN
> Insert on item (actual rows=2.00 loops=1)
>   Conflict Resolution: UPDATE
>   Conflict Arbiter Indexes: item_pkey
>   Conflict Filter: (item.kind = 2)
>   Rows Removed by Conflict Filter: 1
>   Tuples Inserted: 1
>   Conflicting Tuples: 2
>   ->  Values Scan on "*VALUES*" (actual rows=3.00 loops=1)
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) INSERT INTO item VALUES (1), (12) ON CONFLICT DO NOTHING;
> QUERY PLAN
> Insert on item (actual rows=0.00 loops=1)
>   Conflict Resolution: NOTHING
>   Tuples Inserted: 1
>   Conflicting Tuples: 1
>   ->  Values Scan on "*VALUES*" (actual rows=2.00 loops=1)
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END';
CREATE TRIGGER watch BEFORE INSERT ON part FOR EACH ROW EXECUTE FUNCTION keep();
CREATE TRIGGER close AFTER INSERT ON part EXECUTE FUNCTION keep();
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) INSERT INTO part VALUES (1, 1), (2, 1);
> QUERY PLAN
> Insert on part (actual rows=0.00 loops=1)
>   ->  Values Scan on "*VALUES*" (actual rows=2.00 loops=1)
> Trigger for constraint part_item_fkey: calls=2
> Trigger close: calls=1
> Trigger watch: calls=2
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) DELETE FROM item WHERE kind = 0;
> QUERY PLAN
> Delete on item (actual rows=0.00 loops=1)
>   ->  Seq Scan on item (actual rows=3.00 loops=1)
>         Filter: (kind = 0)
>         Rows Removed by Filter: 9
> Trigger for constraint part_item_fkey: calls=3
-- Statements that hold a query.
EXPLAIN (COSTS OFF) DECLARE c CURSOR FOR SELECT * FROM item;
> QUERY PLAN
> Seq Scan on item
PREPARE by_kind(int) AS SELECT * FROM item WHERE kind = $1;
EXPLAIN (COSTS OFF) EXECUTE by_kind(1);
> QUERY PLAN
> Seq Scan on item
>   Filter: (kind = 1)
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) CREATE TABLE ones AS EXECUTE by_kind(1);
> QUERY PLAN
> Seq Scan on item (actual rows=4.00 loops=1)
>   Filter: (kind = 1)
>   Rows Removed by Filter: 5
SELECT count(*) FROM ones;
> count
> 4
EXPLAIN (COSTS OFF) CREATE TABLE ones AS SELECT 1;
> ERROR 42P07: relation "ones" already exists
EXPLAIN (COSTS OFF) CREATE TABLE IF NOT EXISTS ones AS SELECT 1;
> NOTICE 42P07: relation "ones" already exists, skipping
> QUERY PLAN
EXPLAIN (COSTS OFF, FORMAT json) CREATE TABLE IF NOT EXISTS ones AS SELECT 1;
> NOTICE 42P07: relation "ones" already exists, skipping
> QUERY PLAN
> [
>   "CREATE TABLE AS"
> ]
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT id INTO ids FROM item;
> QUERY PLAN
> Seq Scan on item (actual rows=9.00 loops=1)
SELECT count(*) FROM ids;
> count
> 9
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) CREATE MATERIALIZED VIEW kinds AS SELECT kind FROM item;
> QUERY PLAN
> Seq Scan on item (actual rows=9.00 loops=1)
SELECT count(*) FROM kinds;
> count
> 9
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) CREATE MATERIALIZED VIEW later AS SELECT kind FROM item WITH NO DATA;
> QUERY PLAN
> Seq Scan on item (never executed)
SELECT count(*) FROM later;
> ERROR 55000: materialized view "later" has not been populated
> HINT: Use the REFRESH MATERIALIZED VIEW command.
EXPLAIN REFRESH MATERIALIZED VIEW kinds;
> QUERY PLAN
> Utility statements have no plan structure
EXPLAIN (FORMAT xml) REFRESH MATERIALIZED VIEW kinds;
> QUERY PLAN
> <explain xmlns="http://www.postgresql.org/2009/explain">
>   <Utility-Statement />
> </explain>
EXPLAIN (FORMAT yaml) REFRESH MATERIALIZED VIEW kinds;
> QUERY PLAN
> - "Utility Statement"
SET plan_cache_mode = force_generic_plan;
EXPLAIN (COSTS OFF) EXECUTE by_kind(1);
> QUERY PLAN
> Seq Scan on item
>   Filter: (kind = $1)
RESET plan_cache_mode;
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) MERGE INTO item USING (VALUES (1)) v (id) ON item.id = v.id WHEN MATCHED THEN UPDATE SET kind = 0;
> QUERY PLAN
> Merge on item (actual rows=0.00 loops=1)
>   Tuples: updated=1
>   ->  Index Scan using item_pkey on item (actual rows=1.00 loops=1)
>         Index Cond: (id = 1)
>         Index Searches: 1
SET work_mem = '8MB';
EXPLAIN (COSTS OFF, SETTINGS) SELECT 1;
> QUERY PLAN
> Result
> Settings: work_mem = '8MB'
EXPLAIN (COSTS OFF, SETTINGS, FORMAT xml) SELECT 1;
> QUERY PLAN
> <explain xmlns="http://www.postgresql.org/2009/explain">
>   <Query>
>     <Plan>
>       <Node-Type>Result</Node-Type>
>       <Parallel-Aware>false</Parallel-Aware>
>       <Async-Capable>false</Async-Capable>
>       <Disabled>false</Disabled>
>     </Plan>
>     <Settings>
>       <work_mem>8MB</work_mem>
>     </Settings>
>   </Query>
> </explain>
