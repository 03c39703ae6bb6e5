-- Where a recursive query may read itself.
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n + 1 FROM r WHERE n < 3 AND EXISTS (SELECT FROM r)) TABLE r;
> ERROR 42P19: recursive reference to query "r" must not appear within a subquery
> POSITION: 97
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT (SELECT max(n) FROM r)) TABLE r;
> ERROR 42P19: recursive reference to query "r" must not appear within a subquery
> POSITION: 68
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT a.n FROM r a, r b) TABLE r;
> ERROR 42P19: recursive reference to query "r" must not appear more than once
> POSITION: 62
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n FROM (SELECT 1) one LEFT JOIN r ON true) TABLE r;
> ERROR 42P19: recursive reference to query "r" must not appear within an outer join
> POSITION: 80
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n FROM r FULL JOIN (SELECT 1) one ON true) TABLE r;
> ERROR 42P19: recursive reference to query "r" must not appear within an outer join
> POSITION: 55
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n + 1 FROM r LEFT JOIN (SELECT 1) one ON true WHERE n < 3) TABLE r;
> n
> 1
> 2
> 3
WITH RECURSIVE r (n) AS (SELECT 1 UNION (SELECT 2 EXCEPT TABLE r)) TABLE r;
> ERROR 42P19: recursive reference to query "r" must not appear within EXCEPT
> POSITION: 64
WITH RECURSIVE r (n) AS (SELECT 1 UNION (SELECT n + 1 FROM r EXCEPT SELECT 4)) TABLE r;
> n
> 1
> 2
> 3
WITH RECURSIVE r (n) AS (SELECT 1 UNION (SELECT n + 1 FROM r INTERSECT ALL SELECT 2)) TABLE r;
> ERROR 42P19: recursive reference to query "r" must not appear within INTERSECT
> POSITION: 60
WITH RECURSIVE r (n) AS (SELECT 1 UNION (SELECT n + 1 FROM r INTERSECT SELECT 2)) TABLE r;
> n
> 1
> 2
WITH RECURSIVE r (n) AS (SELECT 1 UNION (WITH last AS (TABLE r) SELECT n + 1 FROM last WHERE n < 3)) TABLE r;
> n
> 1
> 2
> 3
WITH RECURSIVE r (n) AS (SELECT 1 UNION TABLE r FOR SHARE) TABLE r;
> ERROR 0A000: FOR UPDATE/SHARE in a recursive query is not implemented
WITH RECURSIVE r (n) AS (SELECT 2 UNION SELECT 1 ORDER BY 1 LIMIT 1) TABLE r;
> n
> 1
WITH RECURSIVE r (n) AS (SELECT B'1' UNION TABLE r) TABLE r;
> ERROR 0A000: could not implement recursive UNION
> DETAIL: All column datatypes must be hashable.
