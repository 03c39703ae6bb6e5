-- Privileges on the functions and types of extensions, and on types in the definitions of other objects.
CREATE ROLE security_caller;
GRANT CREATE ON SCHEMA public TO security_caller;
CREATE EXTENSION fuzzystrmatch;
CREATE EXTENSION citext;
CREATE VIEW sounds AS SELECT soundex('Ada');
GRANT SELECT ON sounds TO security_caller;
PREPARE sound AS SELECT soundex(current_user);
REVOKE EXECUTE ON FUNCTION soundex(text) FROM PUBLIC;
GRANT ALL ON FUNCTION difference TO security_caller WITH GRANT OPTION;
GRANT EXECUTE ON FUNCTION soundex(int) TO security_caller;
> ERROR 42883: function soundex(integer) does not exist
SELECT proname, proacl, has_function_privilege('security_caller', oid, 'execute') FROM pg_proc
WHERE proname IN ('soundex', 'difference', 'metaphone') ORDER BY 1;
> proname | proacl | has_function_privilege
> difference | {=X/postgres,postgres=X/postgres,security_caller=X*/postgres} | t
> metaphone | NULL | t
> soundex | {postgres=X/postgres} | f
EXECUTE sound;
> soundex
> P232
SET ROLE security_caller;
EXECUTE sound;
> ERROR 42501: permission denied for function soundex
TABLE sounds;
> ERROR 42501: permission denied for function soundex
SELECT difference('Ada', 'Ida');
> difference
> 3
GRANT EXECUTE ON FUNCTION metaphone TO security_caller;
> WARNING 01007: no privileges were granted for "metaphone"
RESET ROLE;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO security_caller;
SET ROLE security_caller;
TABLE sounds;
> soundex
> A300
RESET ROLE;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA public FROM security_caller;

REVOKE USAGE ON TYPE citext FROM PUBLIC;
CREATE TYPE secret AS (a int);
REVOKE USAGE ON TYPE secret FROM PUBLIC;
CREATE FUNCTION same(secret, secret) RETURNS boolean RETURN true;
SELECT typname, typacl, has_type_privilege('security_caller', oid, 'usage') FROM pg_type WHERE typname LIKE '%citext' ORDER BY 1;
> typname | typacl | has_type_privilege
> _citext | NULL | f
> citext | {postgres=U/postgres} | f
SELECT grantee, udt_name, privilege_type, is_grantable FROM information_schema.udt_privileges WHERE udt_schema = 'public' ORDER BY 2, 1;
> grantee | udt_name | privilege_type | is_grantable
> postgres | secret | TYPE USAGE | YES
> PUBLIC | sounds | TYPE USAGE | NO
> postgres | sounds | TYPE USAGE | YES
SET ROLE security_caller;
CREATE TABLE person (name citext);
> ERROR 42501: permission denied for type citext
CREATE TYPE own AS (a int);
CREATE CAST (own AS secret) WITH INOUT;
> ERROR 42501: permission denied for type secret
CREATE OPERATOR === (leftarg = secret, rightarg = secret, function = same);
> ERROR 42501: permission denied for type secret
CREATE AGGREGATE total(secret) (sfunc = same, stype = int);
> ERROR 42501: permission denied for type secret
RESET ROLE;
DROP OWNED BY security_caller;
GRANT USAGE ON TYPE citext TO security_caller;
DROP ROLE security_caller;
> ERROR 2BP01: role "security_caller" cannot be dropped because some objects depend on it
> DETAIL: privileges for type citext

-- The grants go with their extension.
DROP EXTENSION citext, fuzzystrmatch CASCADE;
> NOTICE 00000: drop cascades to view sounds
DROP ROLE security_caller;
