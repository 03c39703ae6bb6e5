-- RETURNING cannot read xmin and the like of a routed row, unless its partition has the columns in other places.
CREATE TABLE parent (a int PRIMARY KEY, b int) PARTITION BY LIST (a);
CREATE TABLE alike PARTITION OF parent FOR VALUES IN (1);
CREATE TABLE alike_too PARTITION OF parent FOR VALUES IN (3);
CREATE TABLE swapped (b int, a int NOT NULL);
ALTER TABLE parent ATTACH PARTITION swapped FOR VALUES IN (2);
INSERT INTO parent VALUES (1) RETURNING xmin;
> ERROR 0A000: cannot retrieve a system column in this context
INSERT INTO parent VALUES (1) RETURNING new.cmin;
> ERROR 0A000: cannot retrieve a system column in this context
MERGE INTO parent USING (VALUES (1)) s (a) ON false WHEN NOT MATCHED THEN INSERT VALUES (s.a) RETURNING parent.xmax;
> ERROR 0A000: cannot retrieve a system column in this context
INSERT INTO parent VALUES (1) RETURNING tableoid::regclass, ctid IS NULL, old.xmin;
> tableoid | ?column? | xmin
> alike | f | NULL
INSERT INTO parent VALUES (1) ON CONFLICT (a) DO UPDATE SET b = 1 RETURNING xmax = 0;
> ERROR 0A000: cannot retrieve a system column in this context
UPDATE parent SET b = 2 RETURNING xmax = 0;
> ?column?
> t
UPDATE parent SET a = 3 RETURNING xmax = 0;
> ?column?
> t
UPDATE parent SET a = 2 RETURNING xmax = 0;
> ?column?
> t
UPDATE parent SET a = 1 RETURNING xmax = 0;
> ERROR 0A000: cannot retrieve a system column in this context
INSERT INTO parent VALUES (2) ON CONFLICT (a) DO UPDATE SET b = 1 RETURNING xmax = 0;
> ?column?
> f
DELETE FROM parent RETURNING xmax = 0;
> ?column?
> f
INSERT INTO parent VALUES (2) RETURNING xmax = 0;
> ?column?
> t
