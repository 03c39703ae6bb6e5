-- What wrote `format-1/`. The server was killed at the end, so there is a checkpoint and a log that is not sealed.
CREATE ROLE app LOGIN PASSWORD 'secret' VALID UNTIL '2100-01-01';
ALTER ROLE app SET lock_timeout = '2s';
ALTER SYSTEM SET deadlock_timeout = '250ms';
CREATE SCHEMA shop AUTHORIZATION app;
CREATE EXTENSION pgrowlocks;
CREATE TABLE shop.customers (
    id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name varchar(20) NOT NULL CHECK (name <> ''),
    tags text[] DEFAULT ARRAY['new'],
    shout text GENERATED ALWAYS AS (upper(name)) STORED
);
CREATE UNIQUE INDEX ON shop.customers (lower(name) DESC) WHERE id > 0;
CREATE TABLE shop.orders (id serial PRIMARY KEY, customer int REFERENCES shop.customers ON DELETE CASCADE, total numeric(8, 2));
CREATE VIEW shop.totals AS
    WITH sums AS (SELECT customer, sum(total) FILTER (WHERE total > 0) AS total FROM shop.orders GROUP BY 1)
    SELECT name, coalesce(total, 0) AS total FROM shop.customers c LEFT JOIN sums ON customer = c.id
    WHERE name NOT IN (SELECT 'nobody' UNION SELECT unnest(ARRAY['none'])) ORDER BY name;
CREATE TABLE shop.kinds AS SELECT true AS b, 1.5::float8 AS f, 1e30 AS n, 'x'::char(3) AS c, '\x00ff'::bytea AS y,
    date '2020-02-29' AS d, time '12:00' AS t, timestamp '2020-02-29 12:00' AS ts, interval '1 mon 2 days' AS i,
    'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS u, '{"a": [1]}'::jsonb AS j, inet '10.0.0.1/8' AS ip;
INSERT INTO shop.customers (name) VALUES ('Ada'), ('Bo'), ('Cy');
INSERT INTO shop.orders (customer, total) VALUES (1, 10), (1, 2.5), (2, 7);
CREATE MATERIALIZED VIEW shop.names AS SELECT name FROM shop.customers;
GRANT SELECT ON shop.totals TO app;
COMMENT ON TABLE shop.orders IS 'what was bought';
CHECKPOINT;
DELETE FROM shop.customers WHERE name = 'Bo';
UPDATE shop.customers SET name = 'Cyd' WHERE name = 'Cy';
ALTER TABLE shop.orders ADD note text DEFAULT 'none';
INSERT INTO shop.orders (customer, total, note) VALUES (3, 1, repeat('long', 2500));
