-- Some catalogs are not for everyone.
SELECT relname, relacl, has_table_privilege('public', oid, 'SELECT') FROM pg_class WHERE relname IN ('pg_authid', 'pg_shadow', 'pg_largeobject', 'pg_statistic', 'pg_user_mapping') ORDER BY 1;
> relname | relacl | has_table_privilege
> pg_authid | {postgres=arwdDxtm/postgres} | f
> pg_largeobject | {postgres=arwdDxtm/postgres} | f
> pg_shadow | {postgres=arwdDxtm/postgres} | f
> pg_statistic | {postgres=arwdDxtm/postgres} | f
> pg_user_mapping | {postgres=arwdDxtm/postgres} | f
SET ROLE pg_monitor;
SELECT * FROM pg_largeobject;
> ERROR 42501: permission denied for table pg_largeobject
SELECT * FROM pg_statistic;
> ERROR 42501: permission denied for table pg_statistic
SELECT * FROM pg_user_mapping;
> ERROR 42501: permission denied for table pg_user_mapping
SELECT * FROM pg_authid LIMIT 0;
> ERROR 42501: permission denied for table pg_authid
SELECT count(*) FROM pg_largeobject_metadata;
> count
> 0
SET ROLE pg_read_all_data;
SELECT count(*) FROM pg_largeobject;
> count
> 0
