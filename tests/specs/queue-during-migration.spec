# Workers claim jobs through a view while the table under it is validated, indexed and rewritten.

setup
{
  CREATE TABLE job (id int PRIMARY KEY, tries int, done bool DEFAULT false);
  INSERT INTO job VALUES (1, 0), (2, 0), (3, 0);
  ALTER TABLE job ADD CONSTRAINT few CHECK (tries < 5) NOT VALID;
  CREATE VIEW ready AS SELECT id, done FROM job WHERE NOT done;
}

teardown { DROP TABLE job CASCADE; }

session a
step a_begin { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_claim { UPDATE ready SET done = true WHERE id = (SELECT id FROM ready ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING old.done, new.id; }
step a_commit { COMMIT; }

session b
step b_begin { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_claim { WITH next AS (SELECT id FROM ready ORDER BY id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED) MERGE INTO job USING next ON job.id = next.id WHEN MATCHED THEN UPDATE SET done = true RETURNING merge_action(), job.id; }
step b_commit { COMMIT; }

session m
step m_validate { ALTER TABLE job VALIDATE CONSTRAINT few; }
step m_index { CREATE INDEX CONCURRENTLY job_open ON job (id) WHERE NOT done; }
step m_retype { ALTER TABLE job ALTER tries TYPE bigint; }
step m_rows { SELECT * FROM job ORDER BY id; }

permutation a_begin a_claim m_validate b_begin b_claim a_commit b_commit m_rows
permutation a_begin a_claim m_index b_claim a_commit m_rows
permutation a_begin a_claim m_retype b_claim(m_retype) a_commit m_rows
permutation a_begin a_claim m_retype b_begin b_claim(m_retype) a_commit b_commit m_rows
