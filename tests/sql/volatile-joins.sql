-- The sequence counts how often the condition of an outer join is tested.
CREATE SEQUENCE calls;
CREATE FUNCTION two() RETURNS int LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('calls'); RETURN 2; END $$;
CREATE TABLE t (id int);
INSERT INTO t VALUES (1), (2), (3);
> (3)
CREATE TABLE s (id int);
INSERT INTO s VALUES (1), (3), (4);
> (3)
SELECT count(*) FROM t LEFT JOIN s ON t.id = s.id AND two() = 2;
> count
> 3
SELECT currval('calls');
> currval
> 2
MERGE INTO t USING s ON t.id = s.id AND two() = 2 WHEN MATCHED THEN UPDATE SET id = t.id WHEN NOT MATCHED BY SOURCE THEN UPDATE SET id = t.id;
> (3)
SELECT currval('calls');
> currval
> 6
MERGE INTO t USING s ON t.id = s.id AND two() = 2 WHEN NOT MATCHED THEN INSERT VALUES (9) WHEN NOT MATCHED BY SOURCE THEN DELETE;
> (2)
SELECT currval('calls');
> currval
> 10
