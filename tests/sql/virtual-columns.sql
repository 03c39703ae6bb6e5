-- A virtual column is computed when it is read. A change computes it only for a constraint that needs it.
CREATE TABLE free (a int, b int GENERATED ALWAYS AS (a * 2));
INSERT INTO free VALUES (2000000000);
> (1)
UPDATE free SET a = a + 1 RETURNING a;
> a
> 2000000001
SELECT b FROM free;
> ERROR 22003: integer out of range
CREATE TABLE checked (a int, b int GENERATED ALWAYS AS (a * 2) CHECK (b < 10), c int GENERATED ALWAYS AS (1 / a));
INSERT INTO checked VALUES (0);
> (1)
INSERT INTO checked VALUES (5);
> ERROR 23514: new row for relation "checked" violates check constraint "checked_b_check"
> DETAIL: Failing row contains (5, virtual, virtual).
> NAMES: public, checked, checked_b_check
CREATE TABLE required (a int, b int GENERATED ALWAYS AS (nullif(a, 0)) NOT NULL);
INSERT INTO required VALUES (0);
> ERROR 23502: null value in column "b" of relation "required" violates not-null constraint
> DETAIL: Failing row contains (0, virtual).
> NAMES: public, required, b
CREATE TABLE whole (a int, b int GENERATED ALWAYS AS (nullif(a, 0)), CHECK (whole IS NOT NULL));
INSERT INTO whole VALUES (1);
> (1)
INSERT INTO whole VALUES (0);
> ERROR 23514: new row for relation "whole" violates check constraint "whole_check"
> DETAIL: Failing row contains (0, virtual).
> NAMES: public, whole, whole_check
