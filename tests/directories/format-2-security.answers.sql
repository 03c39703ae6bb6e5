COMMIT PREPARED 'security_pending';
SELECT policyname, permissive, roles, cmd, qual, with_check FROM pg_policies ORDER BY 1;
> policyname | permissive | roles | cmd | qual | with_check
> early | RESTRICTIVE | {public} | SELECT | (id < 3) | NULL
> own | PERMISSIVE | {security_kept} | ALL | (team IN ( SELECT allowed.team
>    FROM allowed)) | NULL
> pending | PERMISSIVE | {public} | ALL | true | NULL
> positive | RESTRICTIVE | {public} | INSERT | NULL | (id > 0)
SELECT relforcerowsecurity, obj_description((SELECT oid FROM pg_policy WHERE polname = 'own')) FROM pg_class WHERE relname = 'note';
> relforcerowsecurity | obj_description
> t | by team
SELECT typname, typacl FROM pg_type WHERE typname IN ('amount', 'note') ORDER BY 1;
> typname | typacl
> amount | {postgres=U/postgres}
> note | {postgres=U/postgres}
SELECT defaclobjtype, defaclacl FROM pg_default_acl ORDER BY 1;
> defaclobjtype | defaclacl
> L | {postgres=rw/postgres,security_kept=r/postgres}
> T | {=U/postgres,postgres=U/postgres,security_kept=U/postgres}
TABLE sampled;
> id
> 2
> 3
SET ROLE security_kept;
SELECT has_type_privilege('citext', 'usage'), has_function_privilege('strpos(citext, citext)', 'execute');
> has_type_privilege | has_function_privilege
> f | f
SELECT id FROM note;
> id
> 1
SELECT secret FROM note;
> ERROR 42501: permission denied for table note
INSERT INTO note (id, team) VALUES (0, 1);
> ERROR 42501: new row violates row-level security policy "positive" for table "note"
DO 'BEGIN END';
> ERROR 42501: permission denied for language plpgsql
SELECT lo_get(100, 0, 6), lo_get(100, 4999, 10), lo_get(101);
> lo_get | lo_get | lo_get
> \x737461727400 | \x00656e64 | \x70656e64696e67
