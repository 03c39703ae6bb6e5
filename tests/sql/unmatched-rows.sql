-- The hashed rows that found no match come in the order of PostgreSQL's buckets.
CREATE TABLE target (id int, name text);
CREATE TABLE source (id int, name text);
INSERT INTO target SELECT i, 'n' || i FROM generate_series(1, 12) i;
> (12)
INSERT INTO target VALUES (3, 'again'), (NULL, NULL);
> (2)
INSERT INTO source VALUES (5, 'n5'), (20, 'n20');
> (2)
ANALYZE target;
SELECT array_agg(t.name) FROM source s FULL JOIN target t ON t.id = s.id;
> array_agg
> {n5,NULL,NULL,n11,n12,n10,n2,n8,n6,n4,n1,again,n3,n9,n7}
SELECT array_agg(t.id) FROM source s FULL JOIN target t ON t.name = s.name;
> array_agg
> {5,NULL,NULL,9,2,12,10,1,6,7,4,11,3,3,8}
SELECT array_agg(t.id) FROM source s FULL JOIN target t ON t.id = s.id AND t.name = s.name;
> array_agg
> {5,NULL,NULL,4,3,12,3,1,2,7,10,9,8,6,11}
MERGE INTO target t USING source s ON t.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (s.id) WHEN NOT MATCHED BY SOURCE THEN DELETE RETURNING merge_action(), t.*;
> merge_action | id | name
> INSERT | 20 | NULL
> DELETE | NULL | NULL
> DELETE | 11 | n11
> DELETE | 12 | n12
> DELETE | 10 | n10
> DELETE | 2 | n2
> DELETE | 8 | n8
> DELETE | 6 | n6
> DELETE | 4 | n4
> DELETE | 1 | n1
> DELETE | 3 | again
> DELETE | 3 | n3
> DELETE | 9 | n9
> DELETE | 7 | n7
