# After a wait, MERGE picks its clause again for the row's latest version, also through a trigger and a partition.

setup
{
  CREATE TABLE stock (id int, level int, note text) PARTITION BY RANGE (level);
  CREATE TABLE stock_low PARTITION OF stock FOR VALUES FROM (0) TO (100);
  CREATE TABLE stock_high PARTITION OF stock FOR VALUES FROM (100) TO (1000);
  CREATE TABLE watched (id int PRIMARY KEY, level int, note text);
  INSERT INTO stock VALUES (1, 50, 'new'); INSERT INTO watched VALUES (1, 50, 'new');
  CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN RAISE NOTICE '%: % to %', TG_OP, OLD, NEW; RETURN coalesce(NEW, OLD); END $$;
  CREATE TRIGGER tell BEFORE INSERT OR UPDATE OR DELETE ON watched FOR EACH ROW EXECUTE FUNCTION tell();
}
teardown { DROP TABLE stock, watched; DROP FUNCTION tell; }

session a
setup { BEGIN; }
step a_lower { UPDATE stock SET level = 20; UPDATE watched SET level = 20; }
step a_raise { UPDATE stock SET level = 90; UPDATE watched SET level = 90; }
step a_move { UPDATE stock SET level = 500; }
step a_rekey { UPDATE stock SET id = 2; UPDATE watched SET id = 2; }
step a_delete { DELETE FROM stock; DELETE FROM watched; }
step a_commit { COMMIT; }

session b
step b_stock
{
  MERGE INTO stock t USING (VALUES (1)) s (id) ON t.id = s.id
  WHEN MATCHED AND level < 30 THEN DELETE
  WHEN MATCHED AND level < 60 THEN UPDATE SET note = 'middle'
  WHEN MATCHED THEN UPDATE SET level = level * 2, note = 'doubled'
  WHEN NOT MATCHED BY SOURCE THEN UPDATE SET note = 'orphan'
  WHEN NOT MATCHED THEN INSERT VALUES (s.id, 1, 'added')
  RETURNING merge_action(), old.level, new.*;
}
step b_watched
{
  WITH done AS (
    MERGE INTO watched t USING (SELECT 1 AS id) s ON t.id = s.id
    WHEN MATCHED AND level < 30 THEN DELETE
    WHEN MATCHED AND level < 60 THEN UPDATE SET note = 'middle'
    WHEN MATCHED THEN UPDATE SET level = level * 2, note = 'doubled'
    WHEN NOT MATCHED THEN INSERT VALUES (s.id, 1, 'added')
    RETURNING t.*)
  SELECT * FROM done;
}
step b_read { SELECT tableoid::regclass, * FROM stock UNION ALL SELECT tableoid::regclass, * FROM watched ORDER BY 2, 3, 4; }

permutation a_lower b_stock a_commit b_read
permutation a_raise b_stock a_commit b_read
permutation a_move b_stock a_commit b_read
permutation a_rekey b_stock a_commit b_read
permutation a_delete b_stock a_commit b_read
permutation a_lower b_watched a_commit b_read
permutation a_raise b_watched a_commit b_read
permutation a_rekey b_watched a_commit b_read
permutation a_delete b_watched a_commit b_read
