# What ALTER TABLE waits for, and what waits for it.

setup
{
  CREATE TABLE parent (id int PRIMARY KEY);
  CREATE TABLE child (id int PRIMARY KEY, parent int);
  ALTER TABLE child ADD CONSTRAINT old FOREIGN KEY (parent) REFERENCES parent NOT VALID;
  INSERT INTO parent VALUES (1);
  INSERT INTO child VALUES (1, 1);
}
teardown { DROP TABLE child, parent; }

session app
setup { BEGIN; }
step read_parent { SELECT * FROM parent; }
step read_child { SELECT * FROM child; }
step write_parent { INSERT INTO parent VALUES (2); }
step write_child { INSERT INTO child VALUES (2, NULL); }
step app_commit { COMMIT; }

session migration
setup { BEGIN; }
step add_key { ALTER TABLE child ADD FOREIGN KEY (id) REFERENCES parent; }
step validate { ALTER TABLE child VALIDATE CONSTRAINT old; }
step drop_key { ALTER TABLE child DROP CONSTRAINT old; }
step not_null { ALTER TABLE child ALTER parent SET NOT NULL; }
step retype { ALTER TABLE child ALTER id TYPE text USING 'n' || id, ADD seen boolean DEFAULT false; }
step impatient { SET LOCAL lock_timeout = '10ms'; ALTER TABLE child ADD seen boolean, DROP CONSTRAINT old; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

# A new foreign key stops writers of the other table, and dropping one even its readers.
permutation read_parent add_key write_parent commit app_commit
permutation read_parent drop_key app_commit commit
# Validation stops nobody.
permutation write_child validate write_parent commit app_commit
# The scan sees what it waited for.
permutation write_child not_null app_commit commit
permutation write_child add_key app_commit commit
# A reader that waited sees the new table, or the old one.
permutation retype read_child commit app_commit
permutation retype read_child rollback app_commit
# A timeout on the second table undoes what was done to the first.
permutation read_parent impatient(*) rollback read_child app_commit
