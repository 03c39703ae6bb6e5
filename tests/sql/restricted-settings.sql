-- Some settings are only for superusers and pg_read_all_settings to read.
CREATE ROLE settings_reader;
SET ROLE settings_reader;
SHOW data_directory;
> ERROR 42501: permission denied to examine "data_directory"
> DETAIL: Only roles with privileges of the "pg_read_all_settings" role may examine this parameter.
SELECT current_setting('Unix_Socket_Directories', true);
> ERROR 42501: permission denied to examine "Unix_Socket_Directories"
> DETAIL: Only roles with privileges of the "pg_read_all_settings" role may examine this parameter.
SET shared_preload_libraries FROM CURRENT;
> ERROR 42501: permission denied to examine "shared_preload_libraries"
> DETAIL: Only roles with privileges of the "pg_read_all_settings" role may examine this parameter.
ALTER ROLE settings_reader SET data_directory FROM CURRENT;
> ERROR 42501: permission denied to examine "data_directory"
> DETAIL: Only roles with privileges of the "pg_read_all_settings" role may examine this parameter.
SELECT name FROM pg_settings WHERE name IN ('data_directory', 'shared_preload_libraries', 'port');
> name
> port
RESET ROLE;
GRANT pg_monitor TO settings_reader;
SET ROLE settings_reader;
SHOW shared_preload_libraries;
> shared_preload_libraries
>
SELECT name FROM pg_settings WHERE name IN ('data_directory', 'shared_preload_libraries', 'port') ORDER BY 1;
> name
> data_directory
> port
> shared_preload_libraries
RESET ROLE;
DROP ROLE settings_reader;
