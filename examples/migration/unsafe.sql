SET lock_timeout = '2s';
BEGIN;
ALTER TABLE invoice ADD CONSTRAINT positive CHECK (total > 0) NOT VALID;
ALTER TABLE invoice VALIDATE CONSTRAINT positive;
COMMIT;
