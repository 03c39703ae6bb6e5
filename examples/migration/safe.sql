SET lock_timeout = '2s';
ALTER TABLE invoice ADD CONSTRAINT positive CHECK (total > 0) NOT VALID;
ALTER TABLE invoice VALIDATE CONSTRAINT positive;
CREATE INDEX CONCURRENTLY ON invoice (customer_id);
ALTER TABLE customer ALTER id TYPE bigint; -- tuplock: accept rewrite because it has a few hundred rows
