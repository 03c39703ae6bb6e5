BEGIN;
SELECT count FROM stock WHERE item = 'lamp' \gset
UPDATE stock SET count = :count - 1 WHERE item = 'lamp';
COMMIT;
