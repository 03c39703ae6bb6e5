# The table and index locks that everyday statements hold until their transaction ends.

setup
{
  CREATE TABLE owner (id serial PRIMARY KEY, mail text UNIQUE);
  CREATE TABLE pet (id int PRIMARY KEY, owner int REFERENCES owner ON DELETE SET NULL, age int);
  CREATE INDEX pet_age ON pet (age);
  CREATE VIEW old_pet AS SELECT * FROM pet WHERE age > 9;
  INSERT INTO owner (mail) VALUES ('a'), ('b');
  INSERT INTO pet VALUES (1, 1, 10);
}
teardown { DROP VIEW old_pet; DROP TABLE pet, owner; }

session app
setup { BEGIN; }
step read { SELECT count(*) FROM old_pet; }
step lock_join { SELECT p.id FROM pet p JOIN owner o ON o.id = p.owner FOR SHARE OF p; }
step insert { INSERT INTO pet VALUES (2, 2, 1); }
step insert_orphan { INSERT INTO pet VALUES (2, NULL, 1); }
step insert_serial { INSERT INTO owner (mail) VALUES ('c'); }
step upsert { INSERT INTO pet VALUES (1) ON CONFLICT (id) DO NOTHING; }
step update { UPDATE old_pet SET age = 11; }
step update_key { UPDATE owner SET id = 5 WHERE id = 2; }
step delete { DELETE FROM owner WHERE id = 1; }
step truncate { TRUNCATE pet; }
step lock_view { LOCK old_pet IN SHARE MODE; }
step savepoint { SAVEPOINT s; LOCK owner IN EXCLUSIVE MODE; SAVEPOINT t; LOCK pet; ROLLBACK TO t; RELEASE s; }
step held
{
  SELECT relation::regclass::text AS relation, string_agg(mode, ' ' ORDER BY mode) AS modes FROM pg_locks
  WHERE pid = pg_backend_pid() AND relation::regclass::text NOT LIKE 'pg_%' GROUP BY 1 ORDER BY 1;
}
teardown { ROLLBACK; }

permutation read held
permutation lock_join held
permutation insert held
permutation insert_orphan held
permutation insert_serial held
permutation upsert held
permutation update held
permutation update_key held
permutation delete held
permutation truncate held
permutation lock_view held
permutation savepoint held
