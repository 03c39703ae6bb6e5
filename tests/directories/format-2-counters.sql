-- What made the directory beside this file. The server was then stopped.

SET track_functions = pl;
CREATE FUNCTION nap() RETURNS void LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.01); END';
SELECT nap(), nap();
