CREATE VIEW keys AS SELECT conrelid::regclass::text AS "table", conname, conislocal, coninhcount, convalidated, connoinherit
  FROM pg_constraint WHERE connamespace = 'public'::regnamespace ORDER BY 1, 2;
CREATE VIEW columns AS SELECT relname, string_agg(attname || ':' || attinhcount || CASE WHEN attislocal THEN '+' ELSE '' END, ' ' ORDER BY attnum)
  FROM pg_class c JOIN pg_attribute ON attrelid = c.oid WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND attnum > 0 AND NOT attisdropped GROUP BY 1 ORDER BY 1;
CREATE TABLE vehicle (id int PRIMARY KEY, wheels int DEFAULT 4 CONSTRAINT rolls CHECK (wheels > 0), CONSTRAINT mine CHECK (id < 10) NO INHERIT);
CREATE TABLE floater (name text, wheels int DEFAULT 1 CONSTRAINT rolls CHECK (wheels > 0));
CREATE TABLE car (seats int, id int) INHERITS (vehicle);
> NOTICE 00000: moving and merging column "id" with inherited definition
> DETAIL: User-specified column moved to the position of the inherited column.
CREATE TABLE bad (id text) INHERITS (vehicle);
> NOTICE 00000: merging column "id" with inherited definition
> ERROR 42804: column "id" has a type conflict
> DETAIL: integer versus text
CREATE TABLE bad () INHERITS (vehicle, vehicle);
> ERROR 42P07: relation "vehicle" would be inherited from more than once
CREATE TABLE bad () INHERITS (keys);
> ERROR 42809: inherited relation "keys" is not a table or foreign table
CREATE TABLE bad () INHERITS (car, floater);
> NOTICE 00000: merging multiple inherited definitions of column "wheels"
> ERROR 42611: column "wheels" inherits conflicting default values
> HINT: To resolve the conflict, specify a default explicitly.
CREATE TABLE bad (CONSTRAINT rolls CHECK (wheels > 1)) INHERITS (vehicle);
> ERROR 42710: constraint "rolls" for relation "bad" already exists
CREATE TABLE bad () INHERITS (vehicle) PARTITION BY LIST (id);
> ERROR 42P17: cannot create partitioned table as inheritance child
CREATE TABLE duck (wheels int DEFAULT 6) INHERITS (car, floater);
> NOTICE 00000: merging multiple inherited definitions of column "wheels"
> NOTICE 00000: moving and merging column "wheels" with inherited definition
> DETAIL: User-specified column moved to the position of the inherited column.
CREATE TABLE bus (LIKE car INCLUDING ALL) INHERITS (vehicle);
> NOTICE 00000: merging column "id" with inherited definition
> NOTICE 00000: merging column "wheels" with inherited definition
> NOTICE 00000: merging constraint "rolls" with inherited definition
SELECT * FROM columns;
> relname | string_agg
> bus | id:1+ wheels:1+ seats:0+
> car | id:1+ wheels:1 seats:0+
> duck | id:1 wheels:2+ seats:1 name:1
> floater | name:0+ wheels:0+
> vehicle | id:0+ wheels:0+
SELECT * FROM keys;
> table | conname | conislocal | coninhcount | convalidated | connoinherit
> bus | rolls | t | 1 | t | f
> bus | vehicle_id_not_null | t | 1 | t | f
> car | rolls | f | 1 | t | f
> car | vehicle_id_not_null | f | 1 | t | f
> duck | rolls | f | 2 | t | f
> duck | vehicle_id_not_null | f | 1 | t | f
> floater | rolls | t | 0 | t | f
> vehicle | mine | t | 0 | t | t
> vehicle | rolls | t | 0 | t | f
> vehicle | vehicle_id_not_null | t | 0 | t | f
> vehicle | vehicle_pkey | t | 0 | t | t
SELECT inhrelid::regclass, inhparent::regclass, inhseqno FROM pg_inherits ORDER BY 1, 3;
> inhrelid | inhparent | inhseqno
> car | vehicle | 1
> duck | car | 1
> duck | floater | 2
> bus | vehicle | 1
INSERT INTO vehicle VALUES (1);
> (1)
INSERT INTO car (id, seats) VALUES (1, 5), (20, 2);
> (2)
INSERT INTO duck (id, name) VALUES (3, 'quack');
> (1)
INSERT INTO duck (wheels) VALUES (1);
> ERROR 23502: null value in column "id" of relation "duck" violates not-null constraint
> DETAIL: Failing row contains (null, 1, null, null).
> NAMES: public, duck, id
SELECT tableoid::regclass, * FROM vehicle;
> tableoid | id | wheels
> vehicle | 1 | 4
> car | 1 | 4
> car | 20 | 4
> duck | 3 | 6
SELECT * FROM ONLY vehicle;
> id | wheels
> 1 | 4
SELECT * FROM floater*;
> name | wheels
> quack | 6
EXPLAIN (COSTS OFF) SELECT * FROM vehicle WHERE wheels = 4;
> QUERY PLAN
> Append
>   ->  Seq Scan on vehicle vehicle_1
>         Filter: (wheels = 4)
>   ->  Seq Scan on car vehicle_2
>         Filter: (wheels = 4)
>   ->  Seq Scan on bus vehicle_3
>         Filter: (wheels = 4)
>   ->  Seq Scan on duck vehicle_4
>         Filter: (wheels = 4)
UPDATE floater SET wheels = wheels + 1 RETURNING *;
> name | wheels
> quack | 7
UPDATE vehicle SET wheels = 0 WHERE id = 3;
> ERROR 23514: new row for relation "duck" violates check constraint "rolls"
> DETAIL: Failing row contains (3, 0).
> NAMES: public, duck, rolls
UPDATE ONLY car SET seats = seats + 1;
> (2)
SELECT * FROM duck;
> id | wheels | seats | name
> 3 | 7 | NULL | quack
MERGE INTO vehicle v USING (VALUES (20), (5)) s (id) ON v.id = s.id WHEN MATCHED THEN UPDATE SET wheels = 3 WHEN NOT MATCHED THEN INSERT VALUES (s.id);
> (2)
DELETE FROM ONLY vehicle WHERE id = 1;
> (1)
SELECT tableoid::regclass, * FROM vehicle FOR SHARE;
> tableoid | id | wheels
> vehicle | 5 | 4
> car | 1 | 4
> car | 20 | 3
> duck | 3 | 7
COPY vehicle TO STDOUT;
> 5	4
CREATE VIEW plain AS SELECT id FROM ONLY vehicle;
SELECT pg_get_viewdef('plain');
> pg_get_viewdef
>  SELECT id
>    FROM ONLY vehicle;
UPDATE plain SET id = id + 1;
> (1)
DROP VIEW plain;
-- A foreign key sees no children.
CREATE TABLE trip (vehicle int REFERENCES vehicle);
INSERT INTO trip VALUES (20);
> ERROR 23503: insert or update on table "trip" violates foreign key constraint "trip_vehicle_fkey"
> DETAIL: Key (vehicle)=(20) is not present in table "vehicle".
> NAMES: public, trip, trip_vehicle_fkey
DROP TABLE trip;
-- Changes go down.
ALTER TABLE ONLY vehicle ADD colour text;
> ERROR 42P16: column must be added to child tables too
ALTER TABLE vehicle ADD seats text;
> ERROR 42804: child table "car" has different type for column "seats"
ALTER TABLE vehicle ADD serial int GENERATED ALWAYS AS IDENTITY;
> ERROR 42P16: cannot recursively add identity column to table that has child tables
ALTER TABLE vehicle ADD seats int, ADD colour text NOT NULL DEFAULT 'red';
> NOTICE 00000: merging definition of column "seats" for child "car"
> NOTICE 00000: merging definition of column "seats" for child "bus"
ALTER TABLE vehicle ALTER wheels TYPE bigint;
> ERROR 42P16: cannot alter inherited column "wheels" of relation "duck"
ALTER TABLE vehicle RENAME wheels TO tyres;
> ERROR 42P16: cannot rename inherited column "wheels"
ALTER TABLE vehicle ALTER id TYPE bigint;
ALTER TABLE car ALTER id TYPE int;
> ERROR 42P16: cannot alter inherited column "id"
> POSITION: 23
ALTER TABLE vehicle ALTER seats SET NOT NULL;
> ERROR 23502: column "seats" of relation "vehicle" contains null values
> NAMES: public, vehicle, seats
ALTER TABLE ONLY floater ALTER name SET NOT NULL;
ALTER TABLE vehicle ADD CONSTRAINT small CHECK (id < 10);
> ERROR 23514: check constraint "small" of relation "car" is violated by some row
> NAMES: public, car, small
ALTER TABLE vehicle ADD CONSTRAINT small CHECK (id < 10) NOT VALID;
ALTER TABLE ONLY vehicle VALIDATE CONSTRAINT small;
> ERROR 42P16: constraint must be validated on child tables too
ALTER TABLE vehicle VALIDATE CONSTRAINT small;
> ERROR 23514: check constraint "small" of relation "car" is violated by some row
> NAMES: public, car, small
DELETE FROM vehicle WHERE id > 9;
> (1)
ALTER TABLE vehicle VALIDATE CONSTRAINT small;
ALTER TABLE car ADD CONSTRAINT small CHECK (id < 10);
> NOTICE 00000: merging constraint "small" with inherited definition
ALTER TABLE car DROP CONSTRAINT rolls;
> ERROR 42P16: cannot drop inherited constraint "rolls" of relation "car"
ALTER TABLE car ALTER colour DROP NOT NULL;
> ERROR 42P16: cannot drop inherited constraint "vehicle_colour_not_null" of relation "car"
ALTER TABLE bus ALTER colour SET NOT NULL;
SELECT * FROM keys;
> table | conname | conislocal | coninhcount | convalidated | connoinherit
> bus | rolls | t | 1 | t | f
> bus | small | f | 1 | t | f
> bus | vehicle_colour_not_null | t | 1 | t | f
> bus | vehicle_id_not_null | t | 1 | t | f
> car | rolls | f | 1 | t | f
> car | small | t | 1 | t | f
> car | vehicle_colour_not_null | f | 1 | t | f
> car | vehicle_id_not_null | f | 1 | t | f
> duck | rolls | f | 2 | t | f
> duck | small | f | 1 | t | f
> duck | vehicle_colour_not_null | f | 1 | t | f
> duck | vehicle_id_not_null | f | 1 | t | f
> floater | floater_name_not_null | t | 0 | t | t
> floater | rolls | t | 0 | t | f
> vehicle | mine | t | 0 | t | t
> vehicle | rolls | t | 0 | t | f
> vehicle | small | t | 0 | t | f
> vehicle | vehicle_colour_not_null | t | 0 | t | f
> vehicle | vehicle_id_not_null | t | 0 | t | f
> vehicle | vehicle_pkey | t | 0 | t | t
ALTER TABLE vehicle DROP CONSTRAINT small, DROP CONSTRAINT rolls, ALTER colour DROP NOT NULL;
ALTER TABLE car DROP colour;
> ERROR 42P16: cannot drop inherited column "colour"
ALTER TABLE vehicle DROP seats;
ALTER TABLE ONLY vehicle DROP colour;
SELECT * FROM columns;
> relname | string_agg
> bus | id:1+ wheels:1+ seats:0+ colour:0+
> car | id:1+ wheels:1 seats:0+ colour:0+
> duck | id:1 wheels:2+ seats:1 name:1 colour:1
> floater | name:0+ wheels:0+
> vehicle | id:0+ wheels:0+
SELECT * FROM keys;
> table | conname | conislocal | coninhcount | convalidated | connoinherit
> bus | rolls | t | 0 | t | f
> bus | vehicle_colour_not_null | t | 0 | t | f
> bus | vehicle_id_not_null | t | 1 | t | f
> car | small | t | 0 | t | f
> car | vehicle_id_not_null | f | 1 | t | f
> duck | rolls | f | 1 | t | f
> duck | small | f | 1 | t | f
> duck | vehicle_id_not_null | f | 1 | t | f
> floater | floater_name_not_null | t | 0 | t | t
> floater | rolls | t | 0 | t | f
> vehicle | mine | t | 0 | t | t
> vehicle | vehicle_id_not_null | t | 0 | t | f
> vehicle | vehicle_pkey | t | 0 | t | t
-- Links come and go.
CREATE TABLE bike (id bigint);
ALTER TABLE bike INHERIT vehicle;
> ERROR 42804: column "id" in child table "bike" must be marked NOT NULL
ALTER TABLE bike ALTER id SET NOT NULL;
ALTER TABLE bike INHERIT vehicle;
> ERROR 42804: child table is missing column "wheels"
ALTER TABLE bike ADD wheels int;
ALTER TABLE bike INHERIT vehicle;
ALTER TABLE bike INHERIT vehicle;
> ERROR 42P07: relation "vehicle" would be inherited from more than once
ALTER TABLE vehicle INHERIT duck;
> ERROR 42P07: circular inheritance not allowed
> DETAIL: "duck" is already a child of "vehicle".
ALTER TABLE bike NO INHERIT car;
> ERROR 42P01: relation "car" is not a parent of relation "bike"
ALTER TABLE duck NO INHERIT car;
SELECT * FROM columns;
> relname | string_agg
> bike | id:1+ wheels:1+
> bus | id:1+ wheels:1+ seats:0+ colour:0+
> car | id:1+ wheels:1 seats:0+ colour:0+
> duck | id:0+ wheels:1+ seats:0+ name:1 colour:0+
> floater | name:0+ wheels:0+
> vehicle | id:0+ wheels:0+
CREATE TEMP TABLE loaner () INHERITS (vehicle);
CREATE TABLE bad () INHERITS (loaner);
> ERROR 42809: cannot inherit from temporary relation "loaner"
TRUNCATE ONLY vehicle;
SELECT tableoid::regclass, * FROM vehicle;
> tableoid | id | wheels
> car | 1 | 4
TRUNCATE vehicle;
SELECT count(*) FROM car;
> count
> 0
DROP TABLE loaner;
DROP TABLE vehicle;
> ERROR 2BP01: cannot drop table vehicle because other objects depend on it
> DETAIL: table car depends on table vehicle
> table bus depends on table vehicle
> table bike depends on table vehicle
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP TABLE vehicle CASCADE;
> NOTICE 00000: drop cascades to 3 other objects
> DETAIL: drop cascades to table car
> drop cascades to table bus
> drop cascades to table bike
SELECT * FROM duck;
> id | wheels | seats | name | colour
> 3 | 7 | NULL | quack | red
