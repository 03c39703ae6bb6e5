CREATE TABLE shop (id int PRIMARY KEY);
CREATE TABLE sale (year int, region text, shop int REFERENCES shop, amount int CONSTRAINT positive CHECK (amount > 0), PRIMARY KEY (year, region)) PARTITION BY RANGE (year);
CREATE TABLE sale_old PARTITION OF sale FOR VALUES FROM (MINVALUE) TO (2000);
CREATE TABLE sale_new PARTITION OF sale FOR VALUES FROM (2000) TO (2010) PARTITION BY LIST (region);
CREATE TABLE sale_north PARTITION OF sale_new FOR VALUES IN ('n');
CREATE TABLE sale_south PARTITION OF sale_new FOR VALUES IN ('s', 'sw');
CREATE TABLE sale_other PARTITION OF sale DEFAULT;
CREATE INDEX sale_amount ON sale (amount);
CREATE TABLE refund (year int, region text, FOREIGN KEY (year, region) REFERENCES sale ON UPDATE CASCADE ON DELETE CASCADE);
CREATE TABLE sale_next (year int NOT NULL, region text NOT NULL, shop int, amount int CONSTRAINT positive CHECK (amount > 0));
CREATE TABLE sale_ready (LIKE sale INCLUDING ALL, FOREIGN KEY (shop) REFERENCES shop);
CREATE TABLE visit (id int, shop int, note varchar(10)) PARTITION BY HASH (id);
CREATE TABLE visit_0 PARTITION OF visit FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE visit_1 PARTITION OF visit FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE INDEX visit_shop ON ONLY visit (shop);
CREATE INDEX visit_0_shop ON visit_0 (shop);
CREATE INDEX visit_1_shop ON visit_1 (shop);
ALTER INDEX visit_shop ATTACH PARTITION visit_0_shop;
ALTER TABLE visit ADD CONSTRAINT known_shop FOREIGN KEY (shop) REFERENCES shop NOT VALID;
CREATE TABLE vehicle (id int PRIMARY KEY, wheels int);
CREATE TABLE car (seats int) INHERITS (vehicle);
CREATE TABLE van () INHERITS (car);
CREATE INDEX car_seats ON car (seats);
ALTER TABLE vehicle ADD CONSTRAINT rolls CHECK (wheels > 0) NOT VALID;
CREATE TABLE bike (id int NOT NULL, wheels int CONSTRAINT rolls CHECK (wheels > 0));
CREATE VIEW northern AS SELECT * FROM sale WHERE region = 'n';
INSERT INTO shop VALUES (1), (2);
INSERT INTO sale VALUES (1990, 'n', 1, 1), (2005, 'n', 1, 1), (2005, 's', 1, 1);
INSERT INTO refund VALUES (2005, 'n');
INSERT INTO van VALUES (1, 4, 2);
-- statements
SELECT * FROM sale WHERE year = 2005 AND region = 'n'
SELECT * FROM sale WHERE year BETWEEN 1995 AND 2005 AND region <> 'n'
SELECT * FROM sale WHERE year > 2009
SELECT * FROM sale WHERE year IN (1990, 2020) FOR UPDATE
SELECT * FROM sale WHERE year = (SELECT 1990)
SELECT * FROM sale WHERE false
SELECT * FROM sale s JOIN refund r USING (year) WHERE r.year = 1990
SELECT * FROM refund r LEFT JOIN sale s USING (year) WHERE r.year = 1990
SELECT * FROM northern WHERE year = 2005
SELECT * FROM ONLY sale
SELECT * FROM sale_new
SELECT * FROM visit WHERE id = 3
SELECT * FROM visit WHERE id > 3
SELECT * FROM vehicle WHERE id = 1
SELECT * FROM ONLY vehicle
INSERT INTO sale VALUES (2006, 's', 1, 1)
INSERT INTO sale VALUES (2030, 's', NULL, 1)
INSERT INTO sale_north VALUES (2006, 'n', 1, 1)
INSERT INTO sale VALUES (2005, 's', 1, 1) ON CONFLICT (year, region) DO UPDATE SET amount = 2
INSERT INTO refund VALUES (1990, 'n')
INSERT INTO vehicle VALUES (2, 2)
UPDATE sale SET year = 1991 WHERE year = 2005 AND region = 'n'
UPDATE sale_south SET amount = 3
UPDATE vehicle SET wheels = 3
DELETE FROM sale WHERE year = 1990
DELETE FROM shop WHERE id = 2
MERGE INTO sale s USING (VALUES (1990)) v (year) ON s.year = v.year WHEN MATCHED THEN UPDATE SET amount = 5
LOCK TABLE sale_new IN EXCLUSIVE MODE
LOCK TABLE northern IN SHARE MODE
LOCK TABLE vehicle
TRUNCATE sale_new CASCADE
TRUNCATE visit_0
TRUNCATE vehicle
ANALYZE sale
ANALYZE ONLY sale_new
ANALYZE vehicle
VACUUM sale
REINDEX TABLE sale
REINDEX TABLE sale_old
CLUSTER sale USING sale_amount
CREATE TABLE sale_later PARTITION OF sale FOR VALUES FROM (2010) TO (2020)
CREATE TABLE sale_east PARTITION OF sale_new FOR VALUES IN ('e')
CREATE TABLE truck () INHERITS (car)
CREATE TABLE claim (year int, region text, FOREIGN KEY (year, region) REFERENCES sale)
CREATE INDEX ON sale (shop)
CREATE UNIQUE INDEX ON sale_new (region, year)
CREATE INDEX ON visit (shop)
CREATE INDEX ON vehicle (wheels)
ALTER INDEX visit_shop ATTACH PARTITION visit_1_shop
ALTER TABLE sale ATTACH PARTITION sale_next FOR VALUES FROM (2010) TO (2020)
ALTER TABLE sale ATTACH PARTITION sale_ready FOR VALUES FROM (2010) TO (2020)
ALTER TABLE sale_new ATTACH PARTITION sale_next DEFAULT
ALTER TABLE sale DETACH PARTITION sale_old
ALTER TABLE sale_new DETACH PARTITION sale_south
ALTER TABLE visit DETACH PARTITION visit_0
ALTER TABLE bike INHERIT vehicle
ALTER TABLE car NO INHERIT vehicle
ALTER TABLE sale ADD COLUMN tax int DEFAULT 0
ALTER TABLE visit DROP COLUMN shop
ALTER TABLE visit ALTER shop TYPE bigint
ALTER TABLE visit ALTER note TYPE varchar(20)
ALTER TABLE sale ALTER amount SET DEFAULT 1
ALTER TABLE ONLY sale ALTER amount SET DEFAULT 1
ALTER TABLE sale ALTER amount SET NOT NULL
ALTER TABLE sale ALTER amount SET STATISTICS 10
ALTER TABLE sale ADD CHECK (amount < 9)
ALTER TABLE sale DROP CONSTRAINT positive
ALTER TABLE sale DROP CONSTRAINT sale_shop_fkey
ALTER TABLE sale ALTER CONSTRAINT sale_shop_fkey DEFERRABLE
ALTER TABLE sale RENAME amount TO total
ALTER TABLE sale RENAME CONSTRAINT positive TO paid
ALTER TABLE sale RENAME TO deal
ALTER TABLE visit ADD PRIMARY KEY (id)
ALTER TABLE visit ADD UNIQUE (id)
ALTER TABLE visit VALIDATE CONSTRAINT known_shop
ALTER TABLE vehicle VALIDATE CONSTRAINT rolls
ALTER TABLE vehicle ADD COLUMN colour text
ALTER TABLE refund DROP CONSTRAINT refund_year_region_fkey
DROP INDEX sale_amount
DROP TABLE sale_south CASCADE
DROP TABLE sale_old CASCADE
DROP TABLE visit
DROP TABLE van
DROP TABLE vehicle CASCADE
