# Two transactions each check a rule and then break the other's check. Whichever way they read, one must fail.

setup
{
  CREATE TABLE purse (kind text PRIMARY KEY, coins numeric NOT NULL);
  INSERT INTO purse VALUES ('day', 60), ('night', 60);
  CREATE TABLE crew (id int PRIMARY KEY, may_lead bool);
  INSERT INTO crew VALUES (1, true);
  CREATE TABLE voyage (id int PRIMARY KEY, leader int);
  CREATE TABLE mooring (berth int, since int, until int, PRIMARY KEY (berth, since));
  INSERT INTO mooring VALUES (1, 10, 11);
}
teardown { DROP TABLE purse, crew, voyage, mooring; }

session a
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_spend { UPDATE purse SET coins = coins - 100 WHERE kind = 'day'; }
step a_total { SELECT sum(coins) FROM purse; }
step a_may_lead { SELECT count(*) FROM crew WHERE id = 1 AND may_lead; }
step a_sail { INSERT INTO voyage VALUES (1, 1); }
step a_is_free { SELECT count(*) FROM mooring WHERE berth = 1 AND since < 14 AND until > 13; }
step a_moor { INSERT INTO mooring VALUES (1, 13, 14); }
step a_mark { SAVEPOINT s; }
step a_undo { ROLLBACK TO s; }
step a_end { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_spend { UPDATE purse SET coins = coins - 100 WHERE kind = 'night'; }
step b_total { SELECT sum(coins) FROM purse; }
step b_leads { SELECT count(*) FROM voyage WHERE leader = 1; }
step b_demote { UPDATE crew SET may_lead = false WHERE id = 1; }
step b_dismiss { DELETE FROM crew WHERE id = 1; }
step b_is_free { SELECT count(*) FROM mooring WHERE berth = 1 AND since < 15 AND until > 12; }
step b_move { UPDATE mooring SET since = 12, until = 15 WHERE berth = 1 AND since = 10; }
step b_end { COMMIT; }

permutation a_spend a_total b_spend a_end b_total b_end
permutation a_spend b_spend a_total b_total b_end a_end
permutation a_may_lead b_leads a_sail a_end b_demote b_end
permutation b_leads b_dismiss a_may_lead b_end a_sail a_end
permutation a_is_free a_moor b_is_free b_move a_end b_end
permutation b_is_free b_move a_is_free b_end a_moor a_end
# One conflict alone is harmless.
permutation a_may_lead b_demote b_end a_sail a_end
# What was read in a subtransaction stays read, but what was written there is gone.
permutation a_mark a_may_lead a_undo a_sail b_leads b_demote a_end b_end
permutation a_may_lead a_mark a_sail a_undo b_leads b_demote a_end b_end
