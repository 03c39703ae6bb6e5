# The queries that rules make of a statement share its snapshot, and each waits for rows by itself.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, price int);
  CREATE TABLE total (amount int);
  CREATE VIEW cheap AS SELECT * FROM item WHERE price < 10;
  INSERT INTO item VALUES (1, 1);
  INSERT INTO total VALUES (1);
  CREATE RULE summed AS ON UPDATE TO item DO UPDATE total SET amount = amount + new.price - old.price;
  CREATE TABLE stock (id int PRIMARY KEY, units int);
  CREATE VIEW low AS SELECT * FROM stock WHERE units < 10;
  INSERT INTO stock VALUES (1, 1);
}

teardown { DROP TABLE item, total, stock CASCADE; }

session a
setup { BEGIN; }
step a_update { UPDATE item SET price = 5; }
step a_insert { INSERT INTO item VALUES (2, 2); UPDATE total SET amount = amount + 2; }
step a_rule { CREATE RULE frozen AS ON UPDATE TO item DO INSTEAD NOTHING; }
step a_restock { UPDATE stock SET units = 50; }
step a_commit { COMMIT; }

session b
step b_update { UPDATE cheap SET price = price + 1; }
step b_merge { MERGE INTO low USING (VALUES (1)) s (id) ON low.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (2, 0); }
step b_read { SELECT * FROM item, total ORDER BY id; TABLE stock; }

# The action reads the old price, and the statement itself the new one.
permutation a_update b_update a_commit b_read
# A row that is committed while the action waits stays unseen.
permutation a_insert b_update a_commit b_read
# A statement that has waited for the table gets the new rule.
permutation a_rule b_update a_commit b_read
# A row that leaves the view meanwhile is no longer matched.
permutation a_restock b_merge a_commit b_read
