BEGIN;
SELECT id FROM account WHERE id IN (1, 2) ORDER BY id FOR NO KEY UPDATE;
UPDATE account SET balance = balance - 5 WHERE id = 2;
UPDATE account SET balance = balance + 5 WHERE id = 1;
COMMIT;
