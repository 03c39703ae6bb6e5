-- A value, a setting and a storage option are read alike: any beginning of a word that only one word has.
SELECT 'tR'::bool, ' of '::bool, 'n'::bool;
> bool | bool | bool
> t | f | f
SELECT 'o'::bool;
> ERROR 22P02: invalid input syntax for type boolean: "o"
> POSITION: 8
SET enable_sort = 'of';
SHOW enable_sort;
> enable_sort
> off
SET enable_sort = 'o';
> ERROR 22023: parameter "enable_sort" requires a Boolean value
CREATE TABLE parcel (id int) WITH (autovacuum_enabled = f, vacuum_truncate = 'Ye');
SELECT reloptions FROM pg_class WHERE relname = 'parcel';
> reloptions
> {autovacuum_enabled=f,vacuum_truncate=Ye}
ALTER TABLE parcel SET (autovacuum_enabled = o);
> ERROR 22023: invalid value for boolean option "autovacuum_enabled": o
ALTER TABLE parcel SET (autovacuum_enabled = '');
> ERROR 22023: invalid value for boolean option "autovacuum_enabled":

-- Only a value may have spaces around it.
SET enable_sort = ' on';
> ERROR 22023: parameter "enable_sort" requires a Boolean value
ALTER TABLE parcel SET (autovacuum_enabled = ' on');
> ERROR 22023: invalid value for boolean option "autovacuum_enabled":  on

-- A short word is obeyed, too.
CREATE VIEW parcels WITH (security_invoker = t) AS TABLE parcel;
GRANT SELECT ON parcels TO PUBLIC;
SET ROLE pg_monitor;
TABLE parcels;
> ERROR 42501: permission denied for table parcel
RESET ROLE;
