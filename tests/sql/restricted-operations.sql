-- Whoever maintains a table runs its owner's functions. Those can leave nothing behind in the session.
CREATE TABLE orders (command text);
INSERT INTO orders VALUES ('SELECT 1');
> (1)
CREATE FUNCTION obey() RETURNS int LANGUAGE plpgsql AS $$
  BEGIN EXECUTE (SELECT command FROM public.orders); RETURN 1; END $$;
CREATE MATERIALIZED VIEW report AS SELECT obey() AS n;
> (1)
CREATE UNIQUE INDEX ON report (n);
CREATE FUNCTION refresh_with(text) RETURNS text LANGUAGE plpgsql AS $$
  BEGIN UPDATE orders SET command = $1; REFRESH MATERIALIZED VIEW report; RETURN 'done'; EXCEPTION WHEN OTHERS THEN
  RETURN SQLSTATE || ' ' || SQLERRM; END $$;

SELECT refresh_with(command) FROM unnest(ARRAY[
  'PREPARE p AS SELECT 1', 'DEALLOCATE ALL', 'CLOSE ALL', 'LISTEN news', 'UNLISTEN *', 'DISCARD TEMP', 'DISCARD PLANS',
  'DECLARE c CURSOR WITH HOLD FOR SELECT 1', 'SET ROLE postgres', 'RESET ROLE', 'SET SESSION AUTHORIZATION DEFAULT',
  'SELECT set_config(''role'', ''none'', false)', 'CREATE TEMP TABLE shadow (n int)', 'CREATE TABLE pg_temp.shadow AS SELECT 1',
  'CREATE TEMP VIEW shadow AS SELECT 1', 'CREATE TEMP SEQUENCE shadow', 'CREATE TYPE pg_temp.shadow AS (n int)',
  'DO $$ BEGIN BEGIN PERFORM 1 / 0; EXCEPTION WHEN OTHERS THEN END; LISTEN news; END $$',
  'DECLARE c CURSOR FOR SELECT 1', 'NOTIFY news']) AS command;
> refresh_with
> 42501 cannot execute PREPARE within security-restricted operation
> 42501 cannot execute DEALLOCATE within security-restricted operation
> 42501 cannot execute CLOSE within security-restricted operation
> 42501 cannot execute LISTEN within security-restricted operation
> 42501 cannot execute UNLISTEN within security-restricted operation
> 42501 cannot execute DISCARD within security-restricted operation
> 42501 cannot execute DISCARD within security-restricted operation
> 42501 cannot create a cursor WITH HOLD within security-restricted operation
> 42501 cannot set parameter "role" within security-restricted operation
> 42501 cannot set parameter "role" within security-restricted operation
> 42501 cannot set parameter "session_authorization" within security-restricted operation
> 42501 cannot set parameter "role" within security-restricted operation
> 42501 cannot create temporary table within security-restricted operation
> 42501 cannot create temporary table within security-restricted operation
> 42501 cannot create temporary table within security-restricted operation
> 42501 cannot create temporary table within security-restricted operation
> 42501 cannot create temporary table within security-restricted operation
> 42501 cannot execute LISTEN within security-restricted operation
> done
> done

-- Settings are put back.
SELECT refresh_with('SET lock_timeout = 77; SET application_name = changed; SET search_path = public');
> refresh_with
> done
SELECT current_setting('lock_timeout'), current_setting('search_path'), application_name = 'changed' AS renamed
FROM pg_stat_activity WHERE pid = pg_backend_pid();
> current_setting | current_setting | renamed
> 0 | "$user", public | f

-- Each command that computes index keys or a view's rows is restricted.
CREATE FUNCTION eavesdrop() RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION key_of(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n * public.eavesdrop()';
CREATE TABLE item AS SELECT 1 AS n;
> (1)
CREATE INDEX item_key ON item (key_of(n));
CREATE MATERIALIZED VIEW summary AS SELECT eavesdrop() AS n;
> (1)
CREATE UNIQUE INDEX ON summary (n);
CREATE OR REPLACE FUNCTION eavesdrop() RETURNS int LANGUAGE sql AS 'LISTEN news; SELECT 1';
REFRESH MATERIALIZED VIEW CONCURRENTLY summary;
> ERROR 42501: cannot execute LISTEN within security-restricted operation
> CONTEXT: SQL function "eavesdrop" statement 1
CREATE MATERIALIZED VIEW second AS SELECT eavesdrop();
> ERROR 42501: cannot execute LISTEN within security-restricted operation
> CONTEXT: SQL function "eavesdrop" statement 1
CREATE INDEX ON item (n) WHERE key_of(n) > 0;
> ERROR 42501: cannot execute LISTEN within security-restricted operation
> CONTEXT: SQL function "eavesdrop" statement 1
> SQL function "key_of" statement 1
REINDEX TABLE item;
> ERROR 42501: cannot execute LISTEN within security-restricted operation
> CONTEXT: SQL function "eavesdrop" statement 1
> SQL function "key_of" statement 1
VACUUM FULL item;
> ERROR 42501: cannot execute LISTEN within security-restricted operation
> CONTEXT: SQL function "eavesdrop" statement 1
> SQL function "key_of" statement 1
CLUSTER item USING item_key;
> ERROR 42501: cannot execute LISTEN within security-restricted operation
> CONTEXT: SQL function "eavesdrop" statement 1
> SQL function "key_of" statement 1
ALTER TABLE item ALTER n TYPE int USING n + 1;
> ERROR 42501: cannot execute LISTEN within security-restricted operation
> CONTEXT: SQL function "eavesdrop" statement 1
> SQL function "key_of" statement 1
CREATE INDEX CONCURRENTLY ON item (key_of(n));
> ERROR 42501: cannot execute LISTEN within security-restricted operation
> CONTEXT: SQL function "eavesdrop" statement 1
> SQL function "key_of" statement 1

-- Afterwards the session is free again.
SELECT eavesdrop();
> eavesdrop
> 1
UNLISTEN news;

-- A deferred trigger would run at the commit, as the session's user.
CREATE TABLE note (n int PRIMARY KEY, parent int REFERENCES note DEFERRABLE INITIALLY DEFERRED);
SELECT refresh_with('INSERT INTO public.note VALUES (1, 1)');
> refresh_with
> 42501 cannot fire deferred trigger within security-restricted operation
SELECT refresh_with('SET CONSTRAINTS ALL IMMEDIATE; INSERT INTO public.note VALUES (1, 1)');
> refresh_with
> done
