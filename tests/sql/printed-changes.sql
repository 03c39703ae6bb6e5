-- The statements of a bound body are printed so that a dump can be restored.
CREATE TYPE box2 AS (n int, list int[]);
CREATE DOMAIN ints AS int[];
CREATE TABLE stock (id int PRIMARY KEY, qty int, marks int[], box box2, more ints);
CREATE TABLE delivery (id int, qty int);
CREATE TABLE supplier (sid int);
CREATE PROCEDURE receive() LANGUAGE sql BEGIN ATOMIC MERGE INTO stock USING (VALUES (1), (2)) s (id) ON s.id = stock.id WHEN MATCHED AND s.id = 2 THEN DELETE WHEN MATCHED THEN UPDATE SET qty = stock.qty * 2 WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id); END;
SELECT pg_get_functiondef('receive'::regproc);
> pg_get_functiondef
> CREATE OR REPLACE PROCEDURE public.receive()
>  LANGUAGE sql
> BEGIN ATOMIC
>  MERGE INTO stock
>     USING ( VALUES (1), (2)) s(id)
>     ON (s.id = stock.id)
>     WHEN MATCHED
>      AND (s.id = 2)
>      THEN DELETE
>     WHEN MATCHED
>      THEN UPDATE SET qty = (stock.qty * 2)
>     WHEN NOT MATCHED
>      THEN INSERT (id)
>       VALUES (s.id);
> END
>
CREATE PROCEDURE mirror() LANGUAGE sql BEGIN ATOMIC MERGE INTO stock x USING delivery d JOIN supplier ON sid = d.id ON d.id = x.id WHEN NOT MATCHED AND d.qty > 1 THEN DO NOTHING WHEN NOT MATCHED THEN INSERT DEFAULT VALUES WHEN NOT MATCHED BY SOURCE THEN DELETE RETURNING merge_action(), x.id, old.qty; MERGE INTO stock USING delivery ON true WHEN NOT MATCHED THEN INSERT (id, qty) OVERRIDING USER VALUE VALUES (1, DEFAULT); END;
SELECT pg_get_functiondef('mirror'::regproc);
> pg_get_functiondef
> CREATE OR REPLACE PROCEDURE public.mirror()
>  LANGUAGE sql
> BEGIN ATOMIC
>  MERGE INTO stock x
>     USING (delivery d
>       JOIN supplier ON ((supplier.sid = d.id)))
>     ON (d.id = x.id)
>     WHEN NOT MATCHED BY TARGET
>      AND (d.qty > 1)
>      THEN DO NOTHING
>     WHEN NOT MATCHED BY TARGET
>      THEN INSERT DEFAULT VALUES
>     WHEN NOT MATCHED BY SOURCE
>      THEN DELETE
>    RETURNING MERGE_ACTION() AS "merge_action",
>      x.id,
>      old.qty;
>  MERGE INTO stock
>     USING delivery
>     ON true
>     WHEN NOT MATCHED
>      THEN INSERT (id, qty) OVERRIDING USER VALUE
>       VALUES (1, DEFAULT);
> END
>
CREATE PROCEDURE assign() LANGUAGE sql BEGIN ATOMIC UPDATE stock s SET id = 1, (qty, marks) = (SELECT 1.5, ARRAY[2]), box = NULL; UPDATE stock SET marks[2] = 8, marks[qty][1] = 1; UPDATE stock SET more[1] = 1, more[2] = 2; DELETE FROM stock s; END;
SELECT pg_get_functiondef('assign'::regproc);
> pg_get_functiondef
> CREATE OR REPLACE PROCEDURE public.assign()
>  LANGUAGE sql
> BEGIN ATOMIC
>  UPDATE stock s SET id = 1, (qty, marks) = ( SELECT 1.5,
>              ARRAY[2] AS "array"), box = NULL::box2;
>  UPDATE stock SET marks[2] = 8, marks[stock.qty][1] = 1;
>  UPDATE stock SET more[1] = 1, more[2] = 2;
>  DELETE FROM stock s;
> END
>
-- An element of a field survives being printed and read again.
CREATE PROCEDURE pack() LANGUAGE sql BEGIN ATOMIC UPDATE stock SET box.list[2] = 5; END;
DO $$ BEGIN EXECUTE pg_get_functiondef('pack'::regproc); END $$;
INSERT INTO stock (id, box) VALUES (1, (7, '{1,2}'));
> (1)
CALL pack();
SELECT box FROM stock;
> box
> (7,"{1,5}")
