BEGIN;
UPDATE account SET balance = balance - 5 WHERE id = 2;
UPDATE account SET balance = balance + 5 WHERE id = 1;
COMMIT;
