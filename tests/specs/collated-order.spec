# Rows are locked in the order of their collation, and two spellings of one key wait for each other.

setup
{
  CREATE COLLATION no_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
  CREATE TABLE users (name text COLLATE no_case PRIMARY KEY);
  INSERT INTO users VALUES ('ann'), ('Bob'), ('Cy');
}

teardown { DROP TABLE users; DROP COLLATION no_case; }

session holder
setup { BEGIN; }
step hold { SELECT name FROM users WHERE name = 'BOB' FOR UPDATE; }
step add_upper { INSERT INTO users VALUES ('DEE'); }
step release { COMMIT; }

session other
step lock_collated { SELECT name FROM users ORDER BY name FOR UPDATE; }
step lock_bytewise { SELECT name FROM users ORDER BY name COLLATE "C" FOR UPDATE; }
step add_lower { INSERT INTO users VALUES ('dee'); }

session observer
step free { SELECT name FROM users ORDER BY name FOR UPDATE SKIP LOCKED; }

permutation hold lock_collated free release
permutation hold lock_bytewise free release
permutation add_upper add_lower release
