INSERT INTO typed VALUES ('none', 0), ('two', 2);
> (1)
TABLE holder;
> p
> (one,)
> (two,2)
SELECT definition FROM pg_rules WHERE tablename = 'typed' ORDER BY rulename;
> definition
> CREATE RULE copied AS
>     ON INSERT TO public.typed
>    WHERE (new.c > 0) DO INSTEAD  INSERT INTO holder (p)
>   VALUES (ROW(new.b, new.c)::pair);
> CREATE RULE told AS
>     ON DELETE TO public.typed DO
>  NOTIFY gone, 'a row';
SELECT reloftype::regtype FROM pg_class WHERE relname = 'typed';
> reloftype
> pair
INSERT INTO child VALUES (1);
> (1)
TABLE ring;
> n | again
> 0 | n
> 1 | n
> 0 | y
SELECT pg_get_viewdef('ring'), pg_get_viewdef('field');
> pg_get_viewdef | pg_get_viewdef
>  WITH RECURSIVE r(n) AS (
>          SELECT 0 AS "?column?"
>         UNION ALL
>          SELECT (1 - r_1.n)
>            FROM r r_1
>         ) SEARCH BREADTH FIRST BY n SET place CYCLE n SET again TO 'y'::text DEFAULT 'n'::text USING path
>  SELECT n,
>     again
>    FROM r; |  SELECT (r).f2 AS f2
>    FROM ( SELECT ROW(1, 2) AS r) s;
