-- (row).* stands only where a list of values can.
CREATE TYPE pair AS (a int, b int);
CREATE TABLE t (p pair);
CREATE TABLE flat (a int, b int);
INSERT INTO t VALUES ((1, 2));
> (1)
SELECT (p).*, ROW((p).*, 3) FROM t;
> a | b | row
> 1 | 2 | (1,2,3)
INSERT INTO flat VALUES (((1, 2)::pair).*);
> (1)
UPDATE flat SET (b, a) = ROW((p).*) FROM t RETURNING a, b;
> a | b
> 2 | 1
VALUES (((1, 2)::pair).*);
> column1 | column2
> 1 | 2
SELECT 1 FROM t WHERE (p).* IS NULL;
> ERROR 0A000: row expansion via "*" is not supported here
> POSITION: 24
SELECT to_json((p).*) FROM t;
> ERROR 0A000: row expansion via "*" is not supported here
> POSITION: 17
SELECT 1 FROM t ORDER BY (p).*;
> ERROR 0A000: row expansion via "*" is not supported here
> POSITION: 27
CREATE INDEX ON t (((p).*));
> ERROR 0A000: row expansion via "*" is not supported here
> POSITION: 22
