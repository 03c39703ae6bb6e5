-- A function cannot pull a table from under the statement that calls it.
CREATE TABLE stock (n int);
CREATE TABLE spare (n int);
INSERT INTO stock VALUES (1), (2);
> (2)
CREATE FUNCTION attempt(command text) RETURNS text LANGUAGE plpgsql AS $$
  BEGIN EXECUTE command; RETURN 'done'; EXCEPTION WHEN object_in_use THEN RETURN SQLERRM; END $$;
SELECT attempt('TRUNCATE stock') FROM stock;
> attempt
> cannot TRUNCATE "stock" because it is being used by active queries in this session
> cannot TRUNCATE "stock" because it is being used by active queries in this session
SELECT attempt('DROP TABLE stock') FROM stock LIMIT 1;
> attempt
> cannot DROP TABLE "stock" because it is being used by active queries in this session
SELECT attempt('TRUNCATE spare') FROM stock LIMIT 1;
> attempt
> done
INSERT INTO stock VALUES (3) RETURNING attempt('ALTER TABLE stock ADD m int'), attempt('CREATE INDEX ON stock (n)');
> attempt | attempt
> cannot ALTER TABLE "stock" because it is being used by active queries in this session | cannot CREATE INDEX "stock" because it is being used by active queries in this session

-- Nor can a trigger.
CREATE FUNCTION empty_it() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN RAISE EXCEPTION '%', attempt('TRUNCATE stock'); END $$;
CREATE TRIGGER empty_it BEFORE INSERT ON stock FOR EACH ROW EXECUTE FUNCTION empty_it();
INSERT INTO stock VALUES (4);
> ERROR P0001: cannot TRUNCATE "stock" because it is being used by active queries in this session
> CONTEXT: PL/pgSQL function empty_it() line 2 at RAISE
SELECT * FROM stock;
> n
> 1
> 2
> 3
