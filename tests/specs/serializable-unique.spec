# A duplicate key is a serialization failure if both transactions had looked for it first.

setup
{
  CREATE TABLE ticket (id int PRIMARY KEY, seat int UNIQUE DEFERRABLE INITIALLY DEFERRED);
}
teardown { DROP TABLE ticket; }

session a
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_look { SELECT * FROM ticket WHERE id = 7; }
step a_take { INSERT INTO ticket VALUES (7, 1); }
step a_end { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_look { SELECT * FROM ticket WHERE id = 7; }
step b_take { INSERT INTO ticket VALUES (7, 2); }
step b_unless { INSERT INTO ticket SELECT 7, 2 WHERE NOT EXISTS (SELECT FROM ticket WHERE id = 7); }
step b_upsert { INSERT INTO ticket VALUES (7, 2) ON CONFLICT (id) DO NOTHING; }
step b_seat { INSERT INTO ticket VALUES (8, 1); }
step b_end { COMMIT; }

permutation a_look b_look a_take b_take a_end b_end
permutation a_look b_look a_take a_end b_take b_end
permutation a_look a_take b_take a_end b_end
permutation b_look a_take b_take a_end b_end
permutation a_look a_take b_unless a_end b_end
permutation a_look a_take b_upsert a_end b_end
permutation a_look a_take b_seat a_end b_end
