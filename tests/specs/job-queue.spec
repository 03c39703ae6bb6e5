# Workers that claim jobs lock only the rows that they take.

setup
{
  CREATE TABLE job (id int PRIMARY KEY, rank int, worker text);
  CREATE INDEX ON job (rank DESC) WHERE worker IS NULL;
  INSERT INTO job SELECT n, n % 3, NULL FROM generate_series(1, 5) n;
}
teardown { DROP TABLE job; }

session a
setup { BEGIN; }
step a_one { UPDATE job SET worker = 'a' WHERE id = (SELECT id FROM job WHERE worker IS NULL ORDER BY rank DESC, id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id; }
step a_offset { SELECT id FROM job ORDER BY id OFFSET 1 LIMIT 1 FOR KEY SHARE; }
step a_lazy { WITH everything AS (SELECT id FROM job ORDER BY id FOR UPDATE) SELECT * FROM everything LIMIT 1; }
step a_end { COMMIT; }

session b
setup { BEGIN; }
step b_batch
{
  WITH taken AS (DELETE FROM job WHERE id IN (SELECT id FROM job WHERE worker IS NULL ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED) RETURNING id)
  SELECT * FROM taken ORDER BY id;
}
step b_free { SELECT id FROM job ORDER BY id FOR UPDATE SKIP LOCKED; }
step b_weak { SELECT id FROM job ORDER BY id FOR NO KEY UPDATE NOWAIT; }
step b_end { COMMIT; }

permutation a_one b_batch a_one b_free a_end b_end
permutation a_offset b_free b_weak a_end b_end
permutation a_lazy b_free b_weak a_end b_end
