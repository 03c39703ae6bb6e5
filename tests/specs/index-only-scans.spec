# An index-only scan trusts a page only while it is all visible, and a serializable one then locks the whole page.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, n int) WITH (autovacuum_enabled = off);
  INSERT INTO item SELECT i, 0 FROM generate_series(1, 5) i;
  CREATE TABLE note (n int);
}

teardown { DROP TABLE item, note; }

session reader
setup { SET enable_seqscan = off; SET enable_bitmapscan = off; }
step r_begin { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step r_one { SELECT id FROM item WHERE id = 1; }
step r_all { SELECT array_agg(id) FROM item WHERE id > 0; }
step r_note { INSERT INTO note VALUES (1); }
step r_commit { COMMIT; }

session writer
step w_begin { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM note; }
step w_update { UPDATE item SET n = 1 WHERE ctid = '(0,2)'; }
step w_change { DELETE FROM item WHERE id = 2; INSERT INTO item VALUES (6, 0); }
step w_commit { COMMIT; }

session cleaner
step vacuum { VACUUM item; }

# The lock on a row leaves its neighbour free, and the lock on a page does not.
permutation r_begin r_one w_begin w_update r_note w_commit r_commit
permutation vacuum r_begin r_one w_begin w_update r_note w_commit r_commit

# Vacuum does not mark a page while a snapshot still misses its changes.
permutation vacuum r_begin r_all w_change vacuum r_all r_commit vacuum r_all
