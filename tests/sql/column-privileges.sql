-- Privileges on columns, types and languages.
CREATE ROLE security_clerk;
CREATE ROLE security_intern;
CREATE ROLE security_heir;
GRANT CREATE ON SCHEMA public TO PUBLIC;
CREATE TABLE person (id int PRIMARY KEY, name text NOT NULL, wage int, doubled int GENERATED ALWAYS AS (wage * 2));
INSERT INTO person VALUES (1, 'ann', 10);
> (1)
ANALYZE person;
GRANT SELECT (id, name, doubled), INSERT (id, name), UPDATE (name) ON person TO security_clerk WITH GRANT OPTION;
GRANT DELETE (id) ON person TO security_clerk;
> ERROR 0LP01: invalid privilege type DELETE for column
GRANT SELECT (none) ON person TO security_clerk;
> ERROR 42703: column "none" of relation "person" does not exist
GRANT USAGE (id) ON SCHEMA public TO security_clerk;
> ERROR 0LP01: column privileges are only valid for relations
CREATE VIEW grants AS SELECT attname, attacl FROM pg_attribute WHERE attrelid = 'person'::regclass AND attacl IS NOT NULL ORDER BY attnum;
CREATE VIEW names WITH (security_invoker) AS SELECT id, name FROM person;
CREATE VIEW wages WITH (security_invoker) AS SELECT id, wage FROM person;
GRANT ALL ON names, wages TO PUBLIC;
TABLE grants;
> attname | attacl
> id | {security_clerk=a*r*/postgres}
> name | {security_clerk=a*r*w*/postgres}
> doubled | {security_clerk=r*/postgres}
SET ROLE security_clerk;
SELECT id, name, doubled FROM person;
> id | name | doubled
> 1 | ann | 20
SELECT count(*) FROM person;
> count
> 1
SELECT * FROM person;
> ERROR 42501: permission denied for table person
SELECT person FROM person;
> ERROR 42501: permission denied for table person
SELECT id FROM person ORDER BY wage;
> ERROR 42501: permission denied for table person
SELECT id FROM person p WHERE EXISTS (SELECT WHERE p.wage > 5);
> ERROR 42501: permission denied for table person
SELECT ctid FROM person;
> ERROR 42501: permission denied for table person
SELECT id FROM person FOR UPDATE;
> id
> 1
TABLE names;
> id | name
> 1 | ann
SELECT id FROM wages;
> ERROR 42501: permission denied for table person
UPDATE names SET name = 'Ann';
> (1)
UPDATE names SET id = 2;
> ERROR 42501: permission denied for table person
INSERT INTO person VALUES (2, 'bob') RETURNING id;
> id
> 2
INSERT INTO person VALUES (3, 'cy', DEFAULT);
> ERROR 42501: permission denied for table person
INSERT INTO person VALUES (3, 'cy') RETURNING wage;
> ERROR 42501: permission denied for table person
INSERT INTO person VALUES (2, 'bob');
> ERROR 23505: duplicate key value violates unique constraint "person_pkey"
> DETAIL: Key (id)=(2) already exists.
> NAMES: public, person, person_pkey
INSERT INTO person VALUES (2, 'Bob') ON CONFLICT (id) DO UPDATE SET name = excluded.name;
> (1)
INSERT INTO person VALUES (2, 'Bob') ON CONFLICT (id) DO UPDATE SET name = excluded.wage;
> ERROR 42501: permission denied for table person
UPDATE person SET name = NULL WHERE id = 1;
> ERROR 23502: null value in column "name" of relation "person" violates not-null constraint
> DETAIL: Failing row contains (id, name, doubled) = (1, null, virtual).
> NAMES: public, person, name
UPDATE person SET name = wage;
> ERROR 42501: permission denied for table person
UPDATE person SET wage = 0;
> ERROR 42501: permission denied for table person
MERGE INTO person USING (VALUES (1)) s(id) ON person.id = s.id WHEN MATCHED THEN UPDATE SET wage = 1;
> ERROR 42501: permission denied for table person
DELETE FROM person;
> ERROR 42501: permission denied for table person
COPY person (name) TO STDOUT;
> Ann
> Bob
COPY person TO STDOUT;
> ERROR 42501: permission denied for table person
CREATE TABLE badge (person int REFERENCES person);
> ERROR 42501: permission denied for table person
SELECT attname FROM pg_stats WHERE tablename = 'person' ORDER BY 1;
> attname
> id
> name
SELECT column_name FROM information_schema.columns WHERE table_name = 'person' ORDER BY 1;
> column_name
> doubled
> id
> name
SELECT column_name, privilege_type, is_grantable FROM information_schema.column_privileges WHERE table_name = 'person' ORDER BY 1, 2;
> column_name | privilege_type | is_grantable
> doubled | SELECT | YES
> id | INSERT | YES
> id | SELECT | YES
> name | INSERT | YES
> name | SELECT | YES
> name | UPDATE | YES
SELECT has_table_privilege('person', 'SELECT'), has_any_column_privilege('person', 'SELECT'), has_any_column_privilege('person', 'REFERENCES'),
  has_column_privilege('person', 'name', 'UPDATE WITH GRANT OPTION'), has_column_privilege('person', 3::int2, 'SELECT'), has_column_privilege('person', 9::int2, 'SELECT');
> has_table_privilege | has_any_column_privilege | has_any_column_privilege | has_column_privilege | has_column_privilege | has_column_privilege
> f | t | f | t | f | NULL
GRANT SELECT (name), UPDATE (id, name) ON person TO security_intern;
> WARNING 01007: no privileges were granted for column "id" of relation "person"
GRANT SELECT (wage) ON person TO security_intern;
> ERROR 42501: permission denied for column "wage" of relation "person"
RESET ROLE;
GRANT REFERENCES (id), SELECT (ctid) ON person TO security_clerk;
SET ROLE security_clerk;
CREATE TABLE badge (person int REFERENCES person);
DROP TABLE badge;
RESET ROLE;
DROP ROLE security_intern;
> ERROR 2BP01: role "security_intern" cannot be dropped because some objects depend on it
> DETAIL: privileges for column name of table person
REVOKE SELECT (name) ON person FROM security_clerk;
> ERROR 2BP01: dependent privileges exist
> HINT: Use CASCADE to revoke them too.
REVOKE SELECT ON person FROM security_clerk CASCADE;
ALTER TABLE person OWNER TO security_heir;
TABLE grants;
> attname | attacl
> id | {security_clerk=a*x/security_heir}
> name | {security_clerk=a*w*/security_heir,security_intern=w/security_clerk}
SELECT pg_get_acl('pg_class'::regclass, 'person'::regclass, 1), makeaclitem('security_clerk'::regrole, 'security_heir'::regrole, 'select, update', true);
> pg_get_acl | makeaclitem
> {security_clerk=a*x/security_heir} | security_clerk=r*w*/security_heir
SELECT objsubid, refobjid::regrole, deptype FROM pg_shdepend WHERE objid = 'person'::regclass ORDER BY 1, 2;
> objsubid | refobjid | deptype
> 0 | security_heir | o
> 1 | security_clerk | a
> 2 | security_clerk | a
> 2 | security_intern | a
ALTER TABLE person DROP COLUMN name CASCADE;
> NOTICE 00000: drop cascades to view names
TABLE grants;
> attname | attacl
> id | {security_clerk=a*x/security_heir}

CREATE TYPE mood AS ENUM ('ok');
CREATE DOMAIN amount AS int;
CREATE TYPE pair AS (a int, b int);
REVOKE USAGE ON TYPE mood, pair, person FROM PUBLIC;
REVOKE ALL ON DOMAIN amount FROM PUBLIC;
GRANT USAGE ON TYPE pair, amount TO security_intern;
GRANT USAGE ON DOMAIN mood TO security_intern;
> ERROR 42809: "mood" is not a domain
GRANT USAGE ON TYPE _mood TO security_intern;
> ERROR 0LP01: cannot set privileges of array types
> HINT: Set the privileges of the element type instead.
GRANT SELECT ON TYPE mood TO security_intern;
> ERROR 0LP01: invalid privilege type SELECT for type
GRANT SELECT ON pair TO security_intern;
> ERROR 42809: "pair" is a composite type
SELECT typname, typacl FROM pg_type WHERE typname IN ('mood', '_mood', 'amount', 'pair', 'person') ORDER BY 1;
> typname | typacl
> _mood | NULL
> amount | {postgres=U/postgres,security_intern=U/postgres}
> mood | {postgres=U/postgres}
> pair | {postgres=U/postgres,security_intern=U/postgres}
> person | {security_heir=U/security_heir}
SET ROLE security_intern;
SELECT 'ok'::mood, has_type_privilege('mood', 'USAGE'), has_type_privilege('mood[]', 'USAGE'), has_type_privilege('pair', 'USAGE');
> mood | has_type_privilege | has_type_privilege | has_type_privilege
> ok | f | f | t
CREATE TABLE t (a mood[]);
> ERROR 42501: permission denied for type mood
CREATE TABLE t (a person);
> ERROR 42501: permission denied for type person
CREATE TABLE t (a pair, b amount);
ALTER TABLE t ADD c mood;
> ERROR 42501: permission denied for type mood
CREATE VIEW v AS SELECT 'ok'::mood;
> ERROR 42501: permission denied for type mood
CREATE DOMAIN d AS mood;
> ERROR 42501: permission denied for type mood
CREATE FUNCTION f(mood) RETURNS int RETURN 1;
> ERROR 42501: permission denied for type mood
GRANT USAGE ON TYPE mood TO security_clerk;
> ERROR 42501: permission denied for type mood
GRANT USAGE ON TYPE pair TO security_clerk;
> WARNING 01007: no privileges were granted for "pair"
RESET ROLE;
ALTER DEFAULT PRIVILEGES REVOKE USAGE ON TYPES FROM PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT USAGE ON TYPES TO security_intern;
CREATE DOMAIN later AS int;
CREATE TYPE later_pair AS (a int);
CREATE TABLE later_table ();
SELECT typname, typacl FROM pg_type WHERE typname LIKE 'later%' ORDER BY 1;
> typname | typacl
> later | {postgres=U/postgres,security_intern=U/postgres}
> later_pair | {postgres=U/postgres,security_intern=U/postgres}
> later_table | NULL

REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC;
GRANT USAGE ON LANGUAGE plpgsql TO security_intern;
GRANT USAGE ON LANGUAGE c TO security_intern;
> ERROR 42809: language "c" is not trusted
> DETAIL: GRANT and REVOKE are not allowed on untrusted languages, because only superusers can use untrusted languages.
GRANT USAGE ON LANGUAGE cobol TO security_intern;
> ERROR 42704: language "cobol" does not exist
SELECT lanname, lanacl, has_language_privilege('security_clerk', oid, 'USAGE') FROM pg_language WHERE lanpltrusted ORDER BY 1;
> lanname | lanacl | has_language_privilege
> plpgsql | {postgres=U/postgres,security_intern=U/postgres} | f
> sql | NULL | t
SET ROLE security_clerk;
DO 'BEGIN END';
> ERROR 42501: permission denied for language plpgsql
CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS 'BEGIN END';
> ERROR 42501: permission denied for language plpgsql
RESET ROLE;
SET client_min_messages = warning;
DROP OWNED BY security_clerk, security_intern, security_heir CASCADE;
DROP ROLE security_clerk, security_intern, security_heir;
