CREATE TABLE stock (id int PRIMARY KEY, amount int, site text DEFAULT 'north');
INSERT INTO stock VALUES (1, 10, 'north'), (2, 20, 'south'), (3, 30, 'north');
> (3)
CREATE VIEW north AS SELECT amount AS units, id AS sku, amount * 2 AS halves FROM stock WHERE site = 'north' AND id NOT IN (SELECT 99);
ALTER VIEW north ALTER units SET DEFAULT 1;
-- ON CONFLICT finds the row whether or not the view shows it.
INSERT INTO north VALUES (5, 1), (5, 2), (5, 4) ON CONFLICT (sku) DO UPDATE SET units = north.halves + excluded.halves RETURNING *, old.units;
> units | sku | halves | units
> 30 | 1 | 60 | 10
> 50 | 2 | 100 | 20
> 5 | 4 | 10 | NULL
INSERT INTO north (sku) VALUES (1), (5) ON CONFLICT DO NOTHING RETURNING *;
> units | sku | halves
> 1 | 5 | 2
INSERT INTO north (sku) VALUES (1) ON CONFLICT (sku) DO UPDATE SET units = DEFAULT WHERE excluded.* IS NOT NULL RETURNING *;
> units | sku | halves
> 1 | 1 | 2
INSERT INTO north (sku) VALUES (1) ON CONFLICT (sku) DO UPDATE SET halves = 1;
> ERROR 0A000: cannot insert into column "halves" of view "north"
> DETAIL: View columns that are not columns of their base relation are not updatable.
INSERT INTO north (sku) VALUES (1) ON CONFLICT (units) DO NOTHING;
> ERROR 42P10: there is no unique or exclusion constraint matching the ON CONFLICT specification
-- To MERGE, a hidden row is no row of the target.
MERGE INTO north USING (VALUES (2)) s (sku) ON north.sku = s.sku WHEN NOT MATCHED THEN INSERT (sku) VALUES (s.sku);
> ERROR 23505: duplicate key value violates unique constraint "stock_pkey"
> DETAIL: Key (id)=(2) already exists.
> NAMES: public, stock, stock_pkey
MERGE INTO north n USING (VALUES (1), (3), (6)) s (sku) ON n.sku = s.sku
    WHEN MATCHED AND n.halves > 10 THEN UPDATE SET units = 0
    WHEN MATCHED THEN DO NOTHING
    WHEN NOT MATCHED THEN INSERT (sku) VALUES (s.sku)
    WHEN NOT MATCHED BY SOURCE THEN DELETE
    RETURNING merge_action(), n.*, old.halves;
> merge_action | units | sku | halves | halves
> UPDATE | 0 | 3 | 0 | 60
> DELETE | 5 | 4 | 10 | 10
> DELETE | 1 | 5 | 2 | 2
> INSERT | 1 | 6 | 2 | NULL
SELECT * FROM stock ORDER BY id;
> id | amount | site
> 1 | 1 | north
> 2 | 50 | south
> 3 | 0 | north
> 6 | 1 | north
MERGE INTO north USING stock ON false WHEN MATCHED THEN UPDATE SET halves = 1;
> ERROR 0A000: cannot merge into column "halves" of view "north"
> DETAIL: View columns that are not columns of their base relation are not updatable.
CREATE VIEW few WITH (security_barrier) AS SELECT * FROM north WHERE units < 5 WITH CHECK OPTION;
MERGE INTO few USING (VALUES (1)) s (sku) ON few.sku = s.sku WHEN MATCHED THEN UPDATE SET units = 9;
> ERROR 44000: new row violates check option for view "few"
> DETAIL: Failing row contains (1, 9, north).
MERGE INTO few USING (VALUES (1)) s (sku) ON few.sku = s.sku WHEN MATCHED THEN UPDATE SET units = 4 WHEN NOT MATCHED BY SOURCE THEN UPDATE SET units = 2;
> (3)
INSERT INTO few VALUES (1, 2) ON CONFLICT (sku) DO UPDATE SET units = 1;
> ERROR 44000: new row violates check option for view "north"
> DETAIL: Failing row contains (2, 1, south).
-- INSTEAD OF triggers must make all the changes, or none.
CREATE VIEW totals AS SELECT site, sum(amount) AS total FROM stock GROUP BY site;
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% % %', TG_OP, old, new; RETURN CASE WHEN TG_OP = 'DELETE' THEN old ELSE new END; END $$;
CREATE TRIGGER put INSTEAD OF INSERT ON totals FOR EACH ROW EXECUTE FUNCTION tell();
MERGE INTO totals USING stock ON false WHEN NOT MATCHED THEN INSERT VALUES ('x') WHEN MATCHED THEN DELETE;
> ERROR 55000: cannot delete from view "totals"
> DETAIL: Views containing GROUP BY are not automatically updatable.
> HINT: To enable deleting from the view using MERGE, provide an INSTEAD OF DELETE trigger.
CREATE TRIGGER rest INSTEAD OF UPDATE OR DELETE ON totals FOR EACH ROW EXECUTE FUNCTION tell();
MERGE INTO totals t USING (VALUES ('north'), ('west')) s (site) ON t.site = s.site
    WHEN MATCHED THEN UPDATE SET total = total + 1
    WHEN NOT MATCHED THEN INSERT VALUES (s.site)
    WHEN NOT MATCHED BY SOURCE THEN DELETE
    RETURNING merge_action(), s.site, old, new;
> NOTICE 00000: DELETE (south,50) <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: UPDATE (north,8) (north,9)
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: INSERT <NULL> (west,)
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> merge_action | site | old | new
> DELETE | NULL | (south,50) | NULL
> UPDATE | north | (north,8) | (north,9)
> INSERT | west | NULL | (west,)
INSERT INTO totals VALUES ('east') ON CONFLICT DO NOTHING;
> NOTICE 00000: INSERT <NULL> (east,)
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> (1)
CREATE TRIGGER put INSTEAD OF INSERT ON north FOR EACH ROW EXECUTE FUNCTION tell();
MERGE INTO north USING stock ON false WHEN NOT MATCHED THEN INSERT VALUES (1) WHEN MATCHED THEN DELETE;
> ERROR 0A000: cannot merge into view "north"
> DETAIL: MERGE is not supported for views with INSTEAD OF triggers for some actions but not all.
> HINT: To enable merging into the view, either provide a full set of INSTEAD OF triggers or drop the existing INSTEAD OF triggers.
SELECT pg_relation_is_updatable('totals', false), pg_relation_is_updatable('totals', true), pg_column_is_updatable('north', 3::int2, false);
> pg_relation_is_updatable | pg_relation_is_updatable | pg_column_is_updatable
> 0 | 28 | f

-- ON CONFLICT can ask for an index with a certain collation or operator class.
CREATE TABLE word (text varchar);
CREATE UNIQUE INDEX ON word (text COLLATE "C" text_pattern_ops);
CREATE VIEW words AS TABLE word;
INSERT INTO words VALUES ('a'), ('a') ON CONFLICT (text COLLATE "C" varchar_pattern_ops) DO NOTHING;
> (1)
INSERT INTO words VALUES ('a') ON CONFLICT (text COLLATE "POSIX") DO NOTHING;
> ERROR 42P10: there is no unique or exclusion constraint matching the ON CONFLICT specification
INSERT INTO words VALUES ('a') ON CONFLICT (text text_ops) DO NOTHING;
> ERROR 42P10: there is no unique or exclusion constraint matching the ON CONFLICT specification
INSERT INTO words VALUES ('a') ON CONFLICT (text no_ops) DO NOTHING;
> ERROR 42704: operator class "no_ops" does not exist for access method "btree"

-- A session can forbid itself the use of views.
PREPARE read_words AS TABLE words;
SET restrict_nonsystem_relation_kind = view, 'foreign-table';
EXECUTE read_words;
> text
> a
DELETE FROM words;
> ERROR 55000: access to non-system view "words" is restricted
SELECT viewname FROM pg_views WHERE viewname = 'words';
> viewname
> words
SET restrict_nonsystem_relation_kind = 'index';
> ERROR 22023: invalid value for parameter "restrict_nonsystem_relation_kind": "index"
> DETAIL: Unrecognized key word: "index".
RESET restrict_nonsystem_relation_kind;
