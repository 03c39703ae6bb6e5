CREATE ROLE m_owner;
CREATE FUNCTION guarded(n int) RETURNS int IMMUTABLE
  RETURN n / (current_user = 'm_owner' AND current_setting('search_path') = 'pg_catalog, pg_temp')::int;
CREATE TABLE t AS SELECT 1 AS n;
> (1)
ALTER TABLE t OWNER TO m_owner;
CREATE INDEX i ON t (guarded(n));
CREATE INDEX CONCURRENTLY j ON t (n) WHERE guarded(n) > 0;
REINDEX TABLE t;
VACUUM FULL t;
CLUSTER t USING i;
SELECT current_user = 'm_owner', current_setting('search_path');
> ?column? | current_setting
> f | "$user", public
DROP TABLE t;
DROP ROLE m_owner;
