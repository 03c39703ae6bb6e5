CREATE TABLE t (id int PRIMARY KEY, n int DEFAULT 0, twice int GENERATED ALWAYS AS (n * 2) VIRTUAL);
CREATE TABLE allowed AS VALUES (1), (2);
> (2)
CREATE VIEW positive AS SELECT id, n FROM t WHERE n > 0;
CREATE VIEW small AS SELECT n AS units, id FROM positive WHERE n < 10 WITH LOCAL CHECK OPTION;
CREATE VIEW even AS SELECT * FROM small WHERE units % 2 = 0 WITH CHECK OPTION;
CREATE VIEW unchecked AS SELECT * FROM small WHERE units <> 5;
CREATE VIEW listed AS SELECT * FROM t WHERE id IN (TABLE allowed) AND twice < 100 WITH CHECK OPTION;
SELECT relname, reloptions FROM pg_class WHERE relname IN ('small', 'even') ORDER BY 1;
> relname | reloptions
> even | {check_option=cascaded}
> small | {check_option=local}

-- LOCAL checks the view's own condition, and those of views below that ask for it. CASCADED checks all.
INSERT INTO small VALUES (-1, 1);
> (1)
INSERT INTO small VALUES (10, 2);
> ERROR 44000: new row violates check option for view "small"
> DETAIL: Failing row contains (2, 10, virtual).
INSERT INTO small VALUES (NULL, 2);
> ERROR 44000: new row violates check option for view "small"
> DETAIL: Failing row contains (2, null, virtual).
INSERT INTO even VALUES (-3, 2);
> ERROR 44000: new row violates check option for view "positive"
> DETAIL: Failing row contains (2, -3, virtual).
INSERT INTO even VALUES (11, 2);
> ERROR 44000: new row violates check option for view "small"
> DETAIL: Failing row contains (2, 11, virtual).
INSERT INTO even VALUES (3, 2);
> ERROR 44000: new row violates check option for view "even"
> DETAIL: Failing row contains (2, 3, virtual).
INSERT INTO even VALUES (4, 2) RETURNING *;
> units | id
> 4 | 2
INSERT INTO unchecked VALUES (5, 3);
> (1)
INSERT INTO unchecked VALUES (50, 4);
> ERROR 44000: new row violates check option for view "small"
> DETAIL: Failing row contains (4, 50, virtual).
UPDATE even SET units = units + 1;
> ERROR 44000: new row violates check option for view "even"
> DETAIL: Failing row contains (2, 5, virtual).
UPDATE even SET units = units + 2 RETURNING *;
> units | id
> 6 | 2
UPDATE listed SET n = 50 WHERE id = 1;
> ERROR 44000: new row violates check option for view "listed"
> DETAIL: Failing row contains (1, 50, virtual).
UPDATE listed SET id = 9 WHERE id = 1;
> ERROR 44000: new row violates check option for view "listed"
> DETAIL: Failing row contains (9, -1, virtual).
UPDATE listed SET n = 49 WHERE id = 1;
> (1)
INSERT INTO even VALUES (3, 2);
> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
> DETAIL: Key (id)=(2) already exists.
> NAMES: public, t, t_pkey
DELETE FROM even;
> (1)

ALTER VIEW small RESET (check_option);
INSERT INTO small VALUES (10, 5);
> (1)
ALTER VIEW positive SET (check_option = local);
INSERT INTO small (id) VALUES (6);
> ERROR 44000: new row violates check option for view "positive"
> DETAIL: Failing row contains (6, 0, virtual).
SELECT id, n FROM t ORDER BY id;
> id | n
> 1 | 49
> 3 | 5
> 5 | 10

CREATE VIEW summed AS SELECT sum(n) FROM t WITH CHECK OPTION;
> ERROR 0A000: WITH CHECK OPTION is supported only on automatically updatable views
> HINT: Views that return aggregate functions are not automatically updatable.
CREATE VIEW computed AS SELECT n + 1 FROM t WITH CHECK OPTION;
> ERROR 0A000: WITH CHECK OPTION is supported only on automatically updatable views
> HINT: Views that have no updatable columns are not automatically updatable.
CREATE VIEW joined AS SELECT id FROM t, allowed;
ALTER VIEW joined SET (check_option = cascaded);
> ERROR 0A000: WITH CHECK OPTION is supported only on automatically updatable views
> HINT: Views that do not select from a single table or view are not automatically updatable.
