-- Large objects.
CREATE ROLE security_reader;
SELECT lo_from_bytea(100, 'hello, world'), lo_create(101), lo_creat(-1) > 16000;
> lo_from_bytea | lo_create | ?column?
> 100 | 101 | t
SELECT lo_create(100);
> ERROR 23505: duplicate key value violates unique constraint "pg_largeobject_metadata_oid_index"
> DETAIL: Key (oid)=(100) already exists.
> NAMES: pg_catalog, pg_largeobject_metadata, pg_largeobject_metadata_oid_index
SELECT lo_put(101, 2046, 'abcd');
> lo_put
>
SELECT lo_get(100), lo_get(100, 7, 100), lo_get(100, 50, 1), lo_get(101, 2044, 5), length(lo_get(101));
> lo_get | lo_get | lo_get | lo_get | length
> \x68656c6c6f2c20776f726c64 | \x776f726c64 | \x | \x0000616263 | 2050
SELECT loid, pageno, length(data) FROM pg_largeobject WHERE loid < 200 ORDER BY 1, 2;
> loid | pageno | length
> 100 | 0 | 12
> 101 | 0 | 2048
> 101 | 1 | 2
SELECT lo_get(102);
> ERROR 42704: large object 102 does not exist
SELECT lo_get(100, 0, -1);
> ERROR 22023: requested length cannot be negative
SELECT lo_get(100, -1, 1);
> ERROR 22023: invalid large object seek target: -1
SELECT lo_open(100, 0);
> ERROR 22023: invalid flags for opening a large object: 0
BEGIN;
SELECT lo_open(100, 262144), lo_open(100, 131072);
> lo_open | lo_open
> 0 | 1
SELECT lo_lseek(1, -5, 2), lowrite(1, 'there!'), lo_tell(1), lo_tell(0);
> lo_lseek | lowrite | lo_tell | lo_tell
> 7 | 6 | 13 | 0
SELECT loread(0, 5), loread(0, 100), loread(0, 1), lo_get(100);
> loread | loread | loread | lo_get
> \x68656c6c6f | \x2c20776f726c64 | \x | \x68656c6c6f2c20746865726521
SELECT lo_truncate(1, 3), lo_lseek(1, 0, 0), loread(1, 10);
> lo_truncate | lo_lseek | loread
> 0 | 0 | \x68656c
SELECT lo_truncate64(1, 5000000000), lo_lseek64(1, 0, 2), lo_close(0), lo_open(101, 262144);
> lo_truncate64 | lo_lseek64 | lo_close | lo_open
> 0 | 5000000000 | 0 | 0
SELECT lo_tell(1);
> ERROR 22003: lo_tell result out of range for large-object descriptor 1
ROLLBACK;
SELECT lo_get(100);
> lo_get
> \x68656c6c6f2c20776f726c64
SELECT loread(0, 1);
> ERROR 42704: invalid large-object descriptor: 0
SELECT lowrite(lo_open(100, 262144), 'x');
> ERROR 55000: large object descriptor 0 was not opened for writing
BEGIN READ ONLY;
SELECT lo_put(100, 0, 'x');
> ERROR 25006: cannot execute lo_put() in a read-only transaction
ROLLBACK;
GRANT SELECT ON LARGE OBJECT 100 TO security_reader;
GRANT INSERT ON LARGE OBJECT 100 TO security_reader;
> ERROR 0LP01: invalid privilege type INSERT for large object
COMMENT ON LARGE OBJECT 100 IS 'greeting';
SET ROLE security_reader;
SELECT lo_get(100), has_largeobject_privilege(100, 'UPDATE'), has_largeobject_privilege(102, 'SELECT'), obj_description(100, 'pg_largeobject');
> lo_get | has_largeobject_privilege | has_largeobject_privilege | obj_description
> \x68656c6c6f2c20776f726c64 | f | NULL | greeting
SELECT lo_get(101);
> ERROR 42501: permission denied for large object 101
SELECT lo_put(100, 0, 'x');
> ERROR 42501: permission denied for large object 100
SELECT lo_unlink(100);
> ERROR 42501: must be owner of large object 100
SELECT lo_import('file');
> ERROR 42501: permission denied for function lo_import
ALTER LARGE OBJECT 101 OWNER TO security_reader;
> ERROR 42501: must be owner of large object 101
RESET ROLE;
ALTER LARGE OBJECT 101 OWNER TO security_reader;
ALTER DEFAULT PRIVILEGES GRANT UPDATE ON LARGE OBJECTS TO PUBLIC;
SELECT lo_create(102);
> lo_create
> 102
SELECT oid, lomowner::regrole, lomacl FROM pg_largeobject_metadata WHERE oid < 200 ORDER BY 1;
> oid | lomowner | lomacl
> 100 | postgres | {postgres=rw/postgres,security_reader=r/postgres}
> 101 | security_reader | NULL
> 102 | postgres | {=w/postgres,postgres=rw/postgres}
DROP ROLE security_reader;
> ERROR 2BP01: role "security_reader" cannot be dropped because some objects depend on it
> DETAIL: privileges for large object 100
> owner of large object 101
DROP OWNED BY security_reader;
DROP ROLE security_reader;
SELECT oid, lo_unlink(oid) FROM pg_largeobject_metadata WHERE oid < 200 ORDER BY 1;
> oid | lo_unlink
> 100 | 1
> 102 | 1
SELECT lo_unlink(100);
> ERROR 42704: large object 100 does not exist
