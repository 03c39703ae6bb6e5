# What readers see of a refresh, and what a refresh sees of the tables.
setup
{
  CREATE TABLE sale (id int PRIMARY KEY, amount int);
  INSERT INTO sale VALUES (1, 10), (2, 20);
  CREATE MATERIALIZED VIEW report AS SELECT * FROM sale;
  CREATE UNIQUE INDEX ON report (id);
}
teardown { DROP TABLE sale CASCADE; }

session refresher
step change { UPDATE sale SET amount = 11 WHERE id = 1; }
step plain { BEGIN; REFRESH MATERIALIZED VIEW report; }
step concurrent { BEGIN; REFRESH MATERIALIZED VIEW CONCURRENTLY report; }
step commit { COMMIT; }

session reader
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM sale; }
step begin { BEGIN; }
step read { SELECT * FROM report ORDER BY id; }
step sell { INSERT INTO sale VALUES (3, 30); }
step again { REFRESH MATERIALIZED VIEW CONCURRENTLY report; }
step end { COMMIT; }

permutation change plain read commit
permutation change concurrent read again commit read
# An older snapshot sees the rows of a plain refresh, but not those of a concurrent one.
permutation snapshot change plain commit read end
permutation snapshot change concurrent commit read end
# A refresh has its snapshot before it waits for the view.
permutation begin read plain sell end commit read
