CREATE ROLE p_owner;
CREATE ROLE p_ann;
CREATE ROLE p_bob;
CREATE SCHEMA app AUTHORIZATION p_owner;
SET search_path = app;
SET ROLE p_owner;
CREATE TABLE t (id serial PRIMARY KEY, v int);
CREATE VIEW owners_view AS SELECT id FROM t;
CREATE VIEW invokers_view WITH (security_invoker) AS SELECT id FROM t;

-- What cannot be granted.
GRANT fly ON t TO p_ann;
> ERROR 42601: unrecognized privilege type "fly"
GRANT USAGE ON t TO p_ann;
> ERROR 0LP01: invalid privilege type USAGE for table
GRANT CONNECT ON t TO p_ann;
> ERROR 0LP01: invalid privilege type CONNECT for relation
GRANT INSERT ON t_id_seq TO p_ann;
> WARNING 0LP01: sequence "t_id_seq" only supports USAGE, SELECT, and UPDATE privileges
GRANT INSERT ON SEQUENCE t_id_seq TO p_ann;
> ERROR 0LP01: invalid privilege type INSERT for sequence
GRANT SELECT ON SEQUENCE t TO p_ann;
> ERROR 42809: "t" is not a sequence
GRANT SELECT ON t_pkey TO p_ann;
> ERROR 42809: "t_pkey" is an index
GRANT TEMPORARY ON SCHEMA app TO p_ann;
> ERROR 0LP01: invalid privilege type TEMP for schema
GRANT SELECT ON t TO nobody;
> ERROR 42704: role "nobody" does not exist
GRANT SELECT ON nothing TO p_ann;
> ERROR 42P01: relation "nothing" does not exist
GRANT SELECT ON t TO p_ann GRANTED BY p_bob;
> ERROR 0A000: grantor must be current user
GRANT SELECT ON t TO PUBLIC WITH GRANT OPTION;
> ERROR 0LP01: grant options can only be granted to roles

-- Without USAGE, the search path skips a schema.
SET ROLE p_ann;
TABLE t;
> ERROR 42P01: relation "t" does not exist
> POSITION: 7
TABLE app.t;
> ERROR 42501: permission denied for schema app
> POSITION: 7
CREATE TABLE mine ();
> ERROR 3F000: no schema has been selected to create in
> POSITION: 14
CREATE TABLE public.mine ();
> ERROR 42501: permission denied for schema public
> POSITION: 14
SET ROLE p_owner;
GRANT USAGE ON SCHEMA app TO PUBLIC;
SET ROLE p_ann;
TABLE t;
> ERROR 42501: permission denied for table t
CREATE TABLE mine ();
> ERROR 42501: permission denied for schema app
> POSITION: 14
GRANT SELECT ON t TO p_bob;
> ERROR 42501: permission denied for table t

-- A statement needs SELECT for what it reads, and UPDATE to lock rows.
SET ROLE p_owner;
GRANT INSERT, UPDATE, DELETE ON t TO p_ann;
GRANT SELECT ON t TO p_bob;
SET ROLE p_ann;
INSERT INTO t VALUES (100, 0);
> (1)
INSERT INTO t (v) VALUES (0);
> ERROR 42501: permission denied for sequence t_id_seq
INSERT INTO t VALUES (101, 0) RETURNING id;
> ERROR 42501: permission denied for table t
UPDATE t SET v = 1;
> (1)
UPDATE t SET v = v + 1;
> ERROR 42501: permission denied for table t
DELETE FROM t WHERE id = 100;
> ERROR 42501: permission denied for table t
TRUNCATE t;
> ERROR 42501: permission denied for table t
SET ROLE p_bob;
TABLE t;
> id | v
> 100 | 1
SELECT * FROM t FOR KEY SHARE;
> ERROR 42501: permission denied for table t
SET ROLE p_owner;
GRANT USAGE ON ALL SEQUENCES IN SCHEMA app TO p_ann;
SET ROLE p_ann;
INSERT INTO t (v) VALUES (0);
> (1)

-- The mode of LOCK decides which privilege is enough.
SET ROLE p_bob;
BEGIN;
LOCK t IN ACCESS SHARE MODE;
LOCK t IN ROW SHARE MODE;
> ERROR 42501: permission denied for table t
ROLLBACK;

-- A view reads as its owner, unless it says otherwise.
SET ROLE p_owner;
REVOKE ALL ON ALL TABLES IN SCHEMA app FROM p_ann, p_bob;
GRANT SELECT, UPDATE ON owners_view, invokers_view TO p_ann;
SET ROLE p_ann;
SELECT count(*) FROM owners_view;
> count
> 2
UPDATE owners_view SET id = 99 WHERE id = 100;
> (1)
TABLE invokers_view;
> ERROR 42501: permission denied for table t
BEGIN;
LOCK owners_view;
LOCK invokers_view;
> ERROR 42501: permission denied for table t
ROLLBACK;

-- An owner can give up a privilege, and take it back.
SET ROLE p_owner;
REVOKE SELECT ON t FROM p_owner;
TABLE t;
> ERROR 42501: permission denied for table t
SET ROLE p_ann;
TABLE owners_view;
> ERROR 42501: permission denied for table t
SET ROLE p_owner;
GRANT SELECT ON t TO p_owner;

-- A foreign key needs REFERENCES, and its checks run as the tables' owners.
GRANT CREATE ON SCHEMA app TO p_ann;
SET ROLE p_ann;
CREATE TABLE child (id int REFERENCES t);
> ERROR 42501: permission denied for table t
SET ROLE p_owner;
GRANT REFERENCES ON t TO p_ann;
SET ROLE p_ann;
CREATE TABLE child (id int REFERENCES t);
INSERT INTO child VALUES (99);
> (1)
INSERT INTO child VALUES (98);
> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_id_fkey"
> DETAIL: Key (id)=(98) is not present in table "t".
> NAMES: app, child, child_id_fkey
DROP TABLE child;

-- Grant options form chains that start at the owner.
SET ROLE p_owner;
GRANT SELECT ON t TO p_ann WITH GRANT OPTION;
SET ROLE p_ann;
GRANT UPDATE ON t TO p_bob;
> WARNING 01007: no privileges were granted for "t"
GRANT SELECT, UPDATE ON t TO p_bob;
> WARNING 01007: not all privileges were granted for "t"
GRANT ALL ON t TO p_bob WITH GRANT OPTION;
REVOKE UPDATE ON t FROM p_bob;
> WARNING 01006: no privileges could be revoked for "t"
> WARNING 01006: no privileges could be revoked for column "tableoid" of relation "t"
> WARNING 01006: no privileges could be revoked for column "cmax" of relation "t"
> WARNING 01006: no privileges could be revoked for column "xmax" of relation "t"
> WARNING 01006: no privileges could be revoked for column "cmin" of relation "t"
> WARNING 01006: no privileges could be revoked for column "xmin" of relation "t"
> WARNING 01006: no privileges could be revoked for column "ctid" of relation "t"
> WARNING 01006: no privileges could be revoked for column "id" of relation "t"
> WARNING 01006: no privileges could be revoked for column "v" of relation "t"
SET ROLE p_bob;
GRANT SELECT ON t TO p_ann WITH GRANT OPTION;
> ERROR 0LP01: grant options cannot be granted back to your own grantor
GRANT SELECT ON t TO PUBLIC;
SET ROLE p_owner;
SELECT relacl FROM pg_class WHERE relname = 't';
> relacl
> {p_owner=arwdDxtm/p_owner,p_ann=r*x/p_owner,p_bob=r*/p_ann,=r/p_bob}
REVOKE SELECT ON t FROM p_bob;
REVOKE GRANT OPTION FOR SELECT ON t FROM p_ann;
> ERROR 2BP01: dependent privileges exist
> HINT: Use CASCADE to revoke them too.
REVOKE GRANT OPTION FOR SELECT ON t FROM p_ann CASCADE;
SELECT relacl FROM pg_class WHERE relname = 't';
> relacl
> {p_owner=arwdDxtm/p_owner,p_ann=rx/p_owner}
SET ROLE p_bob;
TABLE t;
> ERROR 42501: permission denied for table t

-- A prepared statement is checked each time that it runs, and a grant can be rolled back.
SET ROLE p_ann;
PREPARE counted AS SELECT count(*) FROM t;
EXECUTE counted;
> count
> 2
BEGIN;
SET LOCAL ROLE p_owner;
REVOKE SELECT ON t FROM p_ann;
SET LOCAL ROLE p_ann;
EXECUTE counted;
> ERROR 42501: permission denied for table t
ROLLBACK;
EXECUTE counted;
> count
> 2

-- Everyone may make temporary tables until that is revoked.
CREATE SCHEMA more;
> ERROR 42501: permission denied for database test_privileges
RESET ROLE;
REVOKE TEMPORARY ON DATABASE test_privileges FROM PUBLIC;
GRANT CREATE ON DATABASE test_privileges TO p_ann;
SET ROLE p_ann;
CREATE TEMPORARY TABLE scratch ();
> ERROR 42501: permission denied to create temporary tables in database "test_privileges"
> POSITION: 24
CREATE SCHEMA more AUTHORIZATION p_bob;
> ERROR 42501: must be able to SET ROLE "p_bob"
CREATE SCHEMA more;

RESET ROLE;
DROP OWNED BY p_ann, p_bob, p_owner;
DROP ROLE p_ann, p_bob, p_owner;
