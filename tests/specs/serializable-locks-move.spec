# A read stays on record when its row is updated or moved, when its index page splits, and when its index goes.

setup
{
  CREATE TABLE shelf (id int PRIMARY KEY, code int, note text);
  CREATE INDEX shelf_code ON shelf (code);
  INSERT INTO shelf SELECT n * 10, n * 10, 'old' FROM generate_series(1, 1000) n;
  CREATE TABLE flag (n int);
}
teardown { DROP TABLE IF EXISTS shelf, flag; }

session reader
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step by_id { SELECT note FROM shelf WHERE id = 50; }
step by_code { SELECT note FROM shelf WHERE code = 55; }
step raise { INSERT INTO flag VALUES (1); COMMIT; }

session writer
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; SELECT count(*) FROM flag; }
step change { UPDATE shelf SET note = 'new' WHERE id = 50; }
step change_other { UPDATE shelf SET note = 'new' WHERE id = 60; }
step add_near { INSERT INTO shelf VALUES (20000, 55); }
step add_far { INSERT INTO shelf VALUES (20000, 9995); }
step truncate { TRUNCATE shelf; }
step drop { DROP TABLE shelf; }
step finish { COMMIT; }

session admin
step heat { UPDATE shelf SET note = 'hot' WHERE id = 40; }
step crowd { INSERT INTO shelf SELECT -n, -n FROM generate_series(1, 900) n; }
step drop_index { DROP INDEX shelf_code; }
step reindex { REINDEX INDEX shelf_code; }
step rewrite { VACUUM FULL shelf; }
step retype { ALTER TABLE shelf ALTER code TYPE bigint; }
step locks
{
  SELECT locktype, relation::regclass::text, page, tuple FROM pg_locks
  WHERE mode = 'SIReadLock' AND relation::regclass::text LIKE 'shelf%' ORDER BY 2, 3, 4;
}

permutation by_id raise locks heat change finish
permutation by_id raise change_other add_far finish
permutation by_code raise add_near finish
permutation by_code raise add_far finish
permutation by_code raise crowd add_near finish
permutation by_code raise drop_index locks add_far finish
permutation by_code raise reindex locks add_far finish
permutation by_id raise rewrite locks change_other finish
permutation by_id raise retype locks finish
permutation by_id raise truncate finish
permutation by_id raise drop finish
