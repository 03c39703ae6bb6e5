# An old snapshot still sees a constraint whose column is gone, but the column's name is the latest.
setup { CREATE TABLE account (id int, balance int CHECK (balance > 0)); }
teardown { DROP TABLE account; }

session reader
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS started; }
step print { SELECT pg_get_constraintdef(oid), pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE conrelid = 'account'::regclass; }
step end { COMMIT; }

session migrator
step drop { ALTER TABLE account DROP balance; }

permutation snapshot drop print end
