# READ COMMITTED rechecks a row that changed during a wait: against the rows it was joined with, and no others.

setup
{
  CREATE TABLE shelf (id int PRIMARY KEY, room text);
  CREATE TABLE box (id int PRIMARY KEY, shelf int, kg int);
  CREATE VIEW light AS SELECT id, kg + 0 AS kg FROM box WHERE kg < 10;
  INSERT INTO shelf VALUES (1, 'attic'), (2, 'cellar');
  INSERT INTO box VALUES (1, 1, 5), (2, 2, 6);
}
teardown { DROP VIEW light; DROP TABLE box, shelf; }

session mover
setup { BEGIN; }
step move { UPDATE box SET shelf = 2, kg = 7 WHERE id = 1; }
step fill { UPDATE box SET kg = 50 WHERE id = 1; UPDATE box SET kg = kg + 1 WHERE id = 1; }
step toss { DELETE FROM box WHERE id = 1; }
step done { COMMIT; }

session other
step joined { UPDATE box b SET kg = kg + 100 FROM shelf s WHERE s.id = b.shelf RETURNING b.id, kg, room; }
step in_list { DELETE FROM box WHERE shelf IN (SELECT id FROM shelf) RETURNING id, kg; }
step if_exists { UPDATE box SET kg = -kg WHERE EXISTS (SELECT FROM shelf s WHERE s.id = shelf) RETURNING id, kg; }
step correlated { SELECT id, kg, (SELECT room FROM shelf s WHERE s.id = shelf) FROM box ORDER BY id FOR UPDATE; }
step sorted { SELECT id, kg FROM box ORDER BY kg FOR SHARE; }
step first { SELECT id, kg FROM box WHERE kg < 10 ORDER BY id LIMIT 1 FOR UPDATE; }
step in_cte { WITH held AS (SELECT * FROM box WHERE kg < 10 FOR UPDATE) SELECT sum(kg) FROM held; }
step via_view { SELECT * FROM light ORDER BY id FOR UPDATE; }
step merged
{
  MERGE INTO box b USING (VALUES (1, 3)) v (shelf, id) ON b.shelf = v.shelf
  WHEN MATCHED AND kg < 10 THEN UPDATE SET kg = 0
  WHEN MATCHED THEN DELETE
  WHEN NOT MATCHED THEN INSERT VALUES (v.id, v.shelf, 1)
  RETURNING merge_action(), b.*;
}
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE box SET kg = 0; }
teardown { ROLLBACK; }

permutation move joined done
permutation fill joined done
permutation move in_list done
permutation move if_exists done
permutation move correlated done
permutation move sorted done
permutation fill first done
permutation toss first done
permutation move in_cte done
permutation fill in_cte done
permutation move via_view done
permutation fill via_view done
permutation move merged done
permutation fill merged done
permutation toss merged done
permutation move repeatable done
permutation toss repeatable done
