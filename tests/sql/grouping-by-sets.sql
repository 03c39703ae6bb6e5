-- Set-returning functions as keys of a grouping.
CREATE TABLE post (id int PRIMARY KEY, tags text[], score int);
INSERT INTO post VALUES (1, '{a,b}', 10), (2, '{b,c,b}', 1), (3, NULL, 5), (4, '{NULL}', 7);
> (4)
SELECT unnest(tags) AS tag, count(*), sum(score) FROM post GROUP BY tag ORDER BY 1;
> tag | count | sum
> a | 1 | 10
> b | 3 | 12
> c | 1 | 1
> NULL | 1 | 7
SELECT unnest(tags), count(*) FROM post GROUP BY unnest(tags) HAVING count(*) < 3 ORDER BY unnest(tags) DESC;
> unnest | count
> NULL | 1
> c | 1
> a | 1
SELECT count(*) FROM post GROUP BY unnest(tags) ORDER BY 1;
> count
> 1
> 1
> 1
> 3
SELECT upper(unnest(tags)), max(id) FROM post GROUP BY 1 ORDER BY 1;
> upper | max
> A | 1
> B | 2
> C | 2
> NULL | 4
SELECT unnest(tags), unnest(tags) || '!', rank() OVER (ORDER BY count(*)) FROM post GROUP BY 1 ORDER BY 1;
> unnest | ?column? | rank
> a | a! | 1
> b | b! | 4
> c | c! | 1
> NULL | NULL | 1
SELECT generate_series(1, length(unnest(tags)) + id), count(*) FROM post GROUP BY 1 ORDER BY 1;
> generate_series | count
> 1 | 5
> 2 | 5
> 3 | 3
SELECT unnest(tags), generate_series(1, id), count(*) FROM post GROUP BY 1, 2 ORDER BY 1, 2;
> unnest | generate_series | count
> a | 1 | 1
> b | 1 | 1
> b | NULL | 2
> c | 2 | 1
> NULL | 1 | 2
> NULL | 2 | 2
> NULL | 3 | 2
> NULL | 4 | 1
SELECT unnest(tags), generate_series(1, count(*)) FROM post GROUP BY 1 ORDER BY 1, 2;
> unnest | generate_series
> a | 1
> b | 1
> b | 2
> b | 3
> c | 1
> NULL | 1
SELECT unnest(tags), id, score FROM post GROUP BY 1, id ORDER BY 1, 2;
> unnest | id | score
> a | 1 | 10
> b | 1 | 10
> b | 2 | 1
> c | 2 | 1
> NULL | 4 | 7
SELECT unnest(tags), tags, count(*) FROM post GROUP BY ROLLUP (1, 2) ORDER BY 1, 2, 3;
> unnest | tags | count
> a | {a,b} | 1
> a | NULL | 1
> b | {a,b} | 1
> b | {b,c,b} | 2
> b | NULL | 3
> c | {b,c,b} | 1
> c | NULL | 1
> NULL | {NULL} | 1
> NULL | NULL | 1
> NULL | NULL | 6
SELECT * FROM (SELECT unnest(tags) tag, count(*) FROM post GROUP BY 1) counted WHERE tag = 'b';
> tag | count
> b | 3
SELECT DISTINCT unnest(tags) FROM post ORDER BY unnest(tags);
> unnest
> a
> b
> c
> NULL
CREATE VIEW counted AS SELECT unnest(tags) AS tag, count(*) FROM post GROUP BY 1;
SELECT * FROM counted ORDER BY 1;
> tag | count
> a | 1
> b | 3
> c | 1
> NULL | 1
SELECT pg_get_viewdef('counted');
> pg_get_viewdef
>  SELECT unnest(tags) AS tag,
>     count(*) AS count
>    FROM post
>   GROUP BY (unnest(tags));
SELECT unnest(tags), score FROM post GROUP BY 1;
> ERROR 42803: column "post.score" must appear in the GROUP BY clause or be used in an aggregate function
> POSITION: 22
SELECT unnest(tags) FROM post GROUP BY score;
> ERROR 42803: column "post.tags" must appear in the GROUP BY clause or be used in an aggregate function
> POSITION: 15
SELECT 1 FROM post GROUP BY unnest(array_agg(id));
> ERROR 42803: aggregate functions are not allowed in GROUP BY
> POSITION: 36
SELECT unnest(ARRAY[rank() OVER ()]) FROM post GROUP BY 1;
> ERROR 42P20: window functions are not allowed in GROUP BY
> POSITION: 21
SELECT unnest(tags), CASE WHEN id > 1 THEN unnest(tags) END FROM post;
> ERROR 0A000: set-returning functions are not allowed in CASE
> HINT: You might be able to move the set-returning function into a LATERAL FROM item.
> POSITION: 44
SELECT unnest(tags), count(unnest(tags)) FROM post GROUP BY 1;
> ERROR 0A000: aggregate function calls cannot contain set-returning function calls
> HINT: You might be able to move the set-returning function into a LATERAL FROM item.
> POSITION: 28
SELECT unnest(tags) FROM post GROUP BY 1 HAVING unnest(tags) = 'a';
> ERROR 0A000: set-returning functions are not allowed in HAVING
> POSITION: 49
SELECT count(unnest(tags) || unnest(tags) || id) FROM post;
> ERROR 0A000: aggregate function calls cannot contain set-returning function calls
> HINT: You might be able to move the set-returning function into a LATERAL FROM item.
> POSITION: 14
SELECT coalesce(unnest(tags), unnest(tags)) FROM post;
> ERROR 0A000: set-returning functions are not allowed in COALESCE
> HINT: You might be able to move the set-returning function into a LATERAL FROM item.
> POSITION: 31
-- Two targets that are written alike are two keys.
SELECT n AS a, n AS b, n + 1, grouping(n) FROM generate_series(1, 2) n GROUP BY ROLLUP (b), a ORDER BY 1, 2;
> a | b | ?column? | grouping
> 1 | 1 | 2 | 0
> 1 | NULL | 2 | 1
> 2 | 2 | 3 | 0
> 2 | NULL | 3 | 1
SELECT n AS a, n AS b, n + 1 FROM generate_series(1, 2) n GROUP BY GROUPING SETS (b, a) ORDER BY 1, 2;
> a | b | ?column?
> 1 | NULL | 2
> 2 | NULL | 3
> NULL | 1 | NULL
> NULL | 2 | NULL
SELECT n AS a, n AS b FROM generate_series(1, 2) n GROUP BY ROLLUP (b) ORDER BY 1, 2;
> a | b
> 1 | 1
> 2 | 2
> NULL | NULL
