# The READ COMMITTED recheck gives PostgreSQL's outcome through each method of joining.

setup
{
  CREATE TABLE shelf (id int PRIMARY KEY, room text);
  CREATE TABLE box (id int PRIMARY KEY, shelf int, kg int);
  CREATE TABLE label (shelf int, most int);
  CREATE TABLE crate (id int, shelf int, kg int) PARTITION BY LIST (id);
  CREATE TABLE crate2 PARTITION OF crate FOR VALUES IN (2, 3);
  CREATE TABLE crate1 PARTITION OF crate DEFAULT;
  INSERT INTO shelf VALUES (1, 'attic'), (2, 'cellar');
  INSERT INTO box VALUES (1, 1, 5), (2, 2, 6), (3, 1, 4);
  INSERT INTO crate TABLE box;
  INSERT INTO label SELECT g % 3 + 1, g FROM generate_series(1, 30) g;
  ANALYZE shelf, box, label, crate;
}
teardown { DROP TABLE box, shelf, label, crate; }

session mover
setup { BEGIN; }
step move { UPDATE box SET shelf = 2 WHERE id = 1; UPDATE crate SET shelf = 2 WHERE id = 1; }
step fill { UPDATE box SET kg = 7 WHERE id = 1; UPDATE crate SET kg = 7 WHERE id = 1; }
step done { COMMIT; }

session other
setup { BEGIN; }
step hashed { SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off; }
step merged { SET LOCAL enable_nestloop = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_hashagg = off; }
step looped { SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; }
step inner { UPDATE box b SET kg = kg + 100 FROM shelf s WHERE s.id = b.shelf RETURNING b.id, kg, room; }
step semi { UPDATE box SET kg = -kg WHERE shelf IN (SELECT shelf FROM label) RETURNING id, kg; }
step semi_unequal
{
  SELECT * FROM box WHERE EXISTS (SELECT FROM label l WHERE l.shelf = box.shelf AND l.most > kg) FOR UPDATE;
}
step anti
{
  DELETE FROM box WHERE NOT EXISTS (SELECT FROM label l WHERE l.shelf = box.shelf + 7) RETURNING *;
}
step left
{
  SELECT b.*, l.* FROM box b LEFT JOIN (SELECT shelf, coalesce(most, 0), 1 AS one FROM label WHERE most = 21) l
  ON l.shelf = b.shelf FOR UPDATE OF b;
}
step left_unmatched
{
  SELECT b.*, l.* FROM box b LEFT JOIN (SELECT 1 AS one, most FROM label) l
  ON l.most IS NOT DISTINCT FROM nullif(b.kg, 7) FOR UPDATE OF b;
}
step in_union
{
  SELECT * FROM box b JOIN (SELECT id FROM shelf UNION ALL SELECT most FROM label) u
  ON u.id = b.shelf FOR UPDATE OF b;
}
step not_in_union
{
  SELECT * FROM box b WHERE NOT EXISTS
    (SELECT FROM (SELECT id + 1 AS id FROM shelf UNION ALL SELECT -most FROM label) u WHERE u.id = b.shelf) FOR UPDATE;
}
step grouped
{
  UPDATE box SET kg = n FROM (SELECT shelf, count(*) AS n FROM label GROUP BY shelf) g
  WHERE g.shelf = box.shelf RETURNING box.*;
}
step listed
{
  UPDATE box SET kg = kg + g FROM (VALUES (1), (2)) v (shelf), generate_series(6, 6) g
  WHERE v.shelf = box.shelf AND kg <= g + 1 RETURNING box.*;
}
step parted { UPDATE crate c SET kg = kg + 100 FROM shelf s WHERE s.id = c.shelf AND kg < 10 RETURNING c.*; }
teardown { ROLLBACK; }

permutation hashed move inner done
permutation hashed fill inner done
permutation merged move inner done
permutation merged fill inner done
permutation looped move inner done
permutation looped fill inner done
permutation hashed move semi done
permutation hashed fill semi done
permutation merged move semi done
permutation merged fill semi done
permutation looped move semi done
permutation looped fill semi done
permutation hashed move semi_unequal done
permutation hashed fill semi_unequal done
permutation merged move semi_unequal done
permutation merged fill semi_unequal done
permutation looped move semi_unequal done
permutation looped fill semi_unequal done
permutation hashed move anti done
permutation hashed fill anti done
permutation merged move anti done
permutation merged fill anti done
permutation looped move anti done
permutation looped fill anti done
permutation hashed move left done
permutation hashed fill left done
permutation merged move left done
permutation merged fill left done
permutation looped move left done
permutation looped fill left done
permutation looped move left_unmatched done
permutation looped fill left_unmatched done
permutation hashed move in_union done
permutation hashed fill in_union done
permutation merged move in_union done
permutation merged fill in_union done
permutation looped move in_union done
permutation looped fill in_union done
permutation hashed move grouped done
permutation hashed fill grouped done
permutation merged move grouped done
permutation merged fill grouped done
permutation looped move grouped done
permutation looped fill grouped done
permutation hashed move listed done
permutation hashed fill listed done
permutation merged move listed done
permutation merged fill listed done
permutation looped move listed done
permutation looped fill listed done
permutation hashed move parted done
permutation hashed fill parted done
permutation merged move parted done
permutation merged fill parted done
permutation looped move parted done
permutation looped fill parted done
permutation hashed move not_in_union done
permutation hashed fill not_in_union done
permutation looped move not_in_union done
permutation looped fill not_in_union done
