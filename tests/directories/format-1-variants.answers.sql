-- Played on a server that has opened `format-1-variants/`.
SELECT locktype, mode, relation::regclass::text AS r, classid, objid, objsubid FROM pg_locks
WHERE pid IS NULL AND (locktype = 'advisory' OR relation::regclass::text ~ '^(l\d|held)$' AND mode <> 'SIReadLock') ORDER BY 1, 2, 3;
> locktype | mode | r | classid | objid | objsubid
> advisory | ExclusiveLock | NULL | 4294967295 | 4294967291 | 1
> advisory | ShareLock | NULL | 1 | 2 | 2
> relation | ExclusiveLock | l4 | NULL | NULL | NULL
> relation | RowExclusiveLock | held | NULL | NULL | NULL
> relation | RowShareLock | held | NULL | NULL | NULL
> relation | ShareLock | l2 | NULL | NULL | NULL
> relation | ShareRowExclusiveLock | l3 | NULL | NULL | NULL
> relation | ShareUpdateExclusiveLock | l1 | NULL | NULL | NULL
SELECT * FROM held WHERE id = 1 FOR UPDATE NOWAIT;
> ERROR 55P03: could not obtain lock on row in relation "held"
SELECT gid, owner, database FROM pg_prepared_xacts ORDER BY 1;
> gid | owner | database
> objects | postgres | postgres
> rows | postgres | postgres
COMMIT PREPARED 'rows';
COMMIT PREPARED 'objects';
SELECT * FROM held ORDER BY id;
> id | s | f
> 1 | a | NULL
> 2 | c | pi
INSERT INTO held VALUES (3, 'C');
> ERROR 23505: duplicate key value violates unique constraint "held_fold_idx"
> DETAIL: Key (fold(s))=(c) already exists.
> NAMES: public, held, held_fold_idx
INSERT INTO held VALUES (3, 'B');
> (1)
INSERT INTO fresh.t VALUES ('A');
> ERROR 23505: duplicate key value violates unique constraint "t_fold_idx"
> DETAIL: Key (fold(s))=(a) already exists.
> NAMES: fresh, t, t_fold_idx
INSERT INTO fresh.t VALUES ('b') RETURNING *;
> s | f
> b | pi
SELECT *, fresh.f(), 'x'::fresh.e, to_regclass('doomed'), col_description('altered'::regclass, 2) FROM fresh.t ORDER BY 1;
> s | f | f | e | to_regclass | col_description
> a | pi | 1 | x | NULL | pending
> b | pi | 1 | x | NULL | pending
INSERT INTO altered DEFAULT VALUES RETURNING *, nextval('stepped'), nextval('stepped');
> a | b | nextval | nextval
> 3 | NULL | 1 | 6
SELECT rolname, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolreplication, rolbypassrls, rolconnlimit,
    rolvaliduntil::date, rolconfig, shobj_description(oid, 'pg_authid') FROM pg_roles WHERE oid > 16000 ORDER BY 1;
> rolname | rolinherit | rolcreaterole | rolcreatedb | rolcanlogin | rolreplication | rolbypassrls | rolconnlimit | rolvaliduntil | rolconfig | shobj_description
> keeper | t | t | t | t | t | t | 4 | 2100-01-01 | NULL | keeps
> newcomer | t | f | f | f | f | f | -1 | NULL | NULL | NULL
> reader | f | f | f | f | f | f | -1 | NULL | NULL | NULL
> spare | t | f | f | f | f | f | -1 | NULL | {lock_timeout=5s} | NULL
SELECT roleid::regrole, member::regrole, admin_option, inherit_option, set_option FROM pg_auth_members WHERE member > 16000 ORDER BY roleid;
> roleid | member | admin_option | inherit_option | set_option
> reader | keeper | t | f | t
> spare | reader | f | f | t
SELECT datname, datdba::regrole, datconnlimit, setrole::regrole, setconfig FROM pg_database d JOIN pg_db_role_setting ON setdatabase = d.oid;
> datname | datdba | datconnlimit | setrole | setconfig
> another | keeper | 7 | keeper | {deadlock_timeout=4s}
SELECT defaclrole::regrole, defaclnamespace::regnamespace, defaclobjtype, defaclacl FROM pg_default_acl ORDER BY defaclrole, defaclobjtype::text;
> defaclrole | defaclnamespace | defaclobjtype | defaclacl
> keeper | - | S | {keeper=rwU/keeper,reader=U/keeper}
> keeper | - | f | {keeper=X/keeper}
> keeper | - | n | {keeper=UC/keeper,reader=C/keeper}
> keeper | s | r | {reader=r*/keeper}
> spare | - | r | {reader=r/spare,spare=arwdDxtm/spare}
SELECT extname, extnamespace::regnamespace FROM pg_extension ORDER BY 1;
> extname | extnamespace
> pgrowlocks | public
> plpgsql | pg_catalog
> uuid-ossp | s
SELECT *, enum_range(m) FROM typed;
> m | ms | c | cs | g | p | ps | enum_range
> mid | {high,low} | abc | {x,y} | high | (1,2.3) | {"(3,4.0)"} | {low,mid,high}
SELECT 'bad'::code;
> ERROR 23514: value for domain code violates check constraint "code_check"
> NAMES: public, code_check
SELECT 'low'::good_mood;
> ERROR 23514: value for domain good_mood violates check constraint "good_mood_check"
> NAMES: public, good_mood_check
INSERT INTO calls (id) VALUES (2);
> (1)
INSERT INTO calls (id, f) VALUES (3, 'pg_sleep');
> ERROR 23514: new row for relation "calls" violates check constraint "calls_f_check"
> DETAIL: Failing row contains (3, pg_sleep, null, null, null, null, sum(bigint)).
> NAMES: public, calls, calls_f_check
SELECT *, f::oid AS f_oid, g = 'lower(text)'::regprocedure AS same FROM calls ORDER BY id;
> id | f | g | fs | r | n | later | f_oid | same
> 1 | version | lower(text) | {pi,array_in} | abs(integer) | (x,int4out) | sum(bigint) | 89 | t
> 2 | now | NULL | NULL | NULL | NULL | sum(bigint) | 1299 | NULL
INSERT INTO by_call VALUES ('pi') RETURNING tableoid::regclass;
> tableoid
> by_call_pi
SELECT relname, relkind, relpersistence, relreplident, relrowsecurity, relispopulated, reloptions, relacl FROM pg_class
WHERE relname IN ('t', 'u', 'made', 'scratch', 'keyed', 'pair', 'unfilled', 'checked', 'logic', 'down') AND relnamespace = 2200 ORDER BY 1;
> relname | relkind | relpersistence | relreplident | relrowsecurity | relispopulated | reloptions | relacl
> checked | v | p | n | f | t | {security_barrier=true,check_option=cascaded} | NULL
> down | S | p | n | f | t | NULL | NULL
> keyed | r | p | i | f | t | NULL | NULL
> logic | v | p | n | f | t | NULL | {postgres=arwdDxtm/postgres,reader=rw/postgres}
> made | r | p | n | t | t | NULL | NULL
> pair | c | p | n | f | t | NULL | NULL
> scratch | r | u | d | f | t | NULL | NULL
> t | r | p | d | f | t | {fillfactor=70} | NULL
> u | r | p | f | f | t | NULL | NULL
> unfilled | m | p | d | f | f | NULL | NULL
SELECT reltuples, relpages FROM pg_class WHERE oid = 't'::regclass;
> reltuples | relpages
> 4 | 1
SELECT attname, attisdropped, attstattarget, attstorage, attoptions, col_description(attrelid, attnum) FROM pg_attribute
WHERE attrelid = 'u'::regclass AND attnum > 0 ORDER BY attnum;
> attname | attisdropped | attstattarget | attstorage | attoptions | col_description
> id | f | NULL | p | NULL | NULL
> note | f | 7 | m | {n_distinct=5} | a note
> ........pg.dropped.3........ | t | NULL | p | NULL | NULL
SELECT a, b, c, stored, virtual, v, uuid_extract_version(u) FROM made;
> a | b | c | stored | virtual | v | uuid_extract_version
> 5 | 1 | 1 | 10 | 15 | v | 4
INSERT INTO made (a) VALUES (1);
> ERROR 428C9: cannot insert a non-DEFAULT value into column "a"
> DETAIL: Column "a" is an identity column defined as GENERATED ALWAYS.
> HINT: Use OVERRIDING SYSTEM VALUE to override.
INSERT INTO made (b) VALUES (9) RETURNING b, stored = a * 2 AS s, virtual = a * 3 AS v, uuid_extract_version(u);
> b | s | v | uuid_extract_version
> 9 | t | t | 4
SELECT nextval('down') FROM generate_series(1, 5);
> nextval
> 0
> -3
> -6
> -9
> 9
SELECT conrelid::regclass::text, conname, contype, condeferrable, condeferred, convalidated, conenforced, conislocal,
    contype = 'c' AND connoinherit AS no_inherit, conkey, confupdtype, confdeltype, confmatchtype FROM pg_constraint
WHERE conrelid::regclass::text IN ('keyed', 'refers', 'derived', 'ranged_low') ORDER BY 1, 2;
> conrelid | conname | contype | condeferrable | condeferred | convalidated | conenforced | conislocal | no_inherit | conkey | confupdtype | confdeltype | confmatchtype
> derived | base_x_check | c | f | f | t | t | f | f | {1} |   |   |
> keyed | keyed_a_c_key | u | f | f | t | t | t | f | {1} |   |   |
> keyed | keyed_a_check | c | f | f | t | t | t | t | {1} |   |   |
> keyed | keyed_a_not_null | n | f | f | t | t | t | f | {1} |   |   |
> keyed | keyed_b_check | c | f | f | f | f | t | f | {2} |   |   |
> keyed | keyed_b_key | u | t | f | t | t | t | f | {2} |   |   |
> keyed | keyed_c_check | c | f | f | f | t | t | f | {3} |   |   |
> keyed | keyed_c_key | u | t | t | t | t | t | f | {3} |   |   |
> ranged_low | ranged_a_not_null | n | f | f | t | t | f | f | {1} |   |   |
> ranged_low | ranged_b_not_null | n | f | f | t | t | f | f | {2} |   |   |
> ranged_low | ranged_low_pkey | p | f | f | t | t | f | f | {1,2} |   |   |
> refers | refers_cascades_fkey | f | f | f | t | t | t | f | {3} | c | a | s
> refers | refers_defaults_fkey | f | f | f | t | t | t | f | {5} | a | d | s
> refers | refers_nulls_fkey | f | f | f | t | t | t | f | {4} | a | n | s
> refers | refers_plain_fkey | f | f | f | t | t | t | f | {1} | a | a | f
> refers | refers_restricts_fkey | f | f | f | t | t | t | f | {2} | a | r | s
INSERT INTO unchecked VALUES (99);
> (1)
DELETE FROM keyed WHERE a IN (5, 6);
> (2)
UPDATE keyed SET a = 44 WHERE a = 4;
> (1)
TABLE refers;
> plain | restricts | cascades | nulls | defaults
> 2 | 3 | 44 | NULL | 1
SELECT pg_get_indexdef(indexrelid), indisvalid, indisready, indisclustered FROM pg_index WHERE indrelid IN ('t'::regclass, 'keyed'::regclass) ORDER BY 1;
> pg_get_indexdef | indisvalid | indisready | indisclustered
> CREATE INDEX t_brin ON public.t USING brin (d) | t | t | f
> CREATE INDEX t_gin ON public.t USING gin (a) | t | t | f
> CREATE INDEX t_gist ON public.t USING gist (int4range(id, (id + 1))) | t | t | f
> CREATE INDEX t_hash ON public.t USING hash (k) | t | t | f
> CREATE INDEX t_order ON public.t USING btree (k DESC NULLS LAST, s COLLATE "POSIX" text_pattern_ops NULLS FIRST) | t | t | f
> CREATE INDEX t_spgist ON public.t USING spgist (s) | t | t | f
> CREATE UNIQUE INDEX keyed_a_c_key ON public.keyed USING btree (a) INCLUDE (c) | t | t | t
> CREATE UNIQUE INDEX keyed_b_key ON public.keyed USING btree (b) NULLS NOT DISTINCT | t | t | f
> CREATE UNIQUE INDEX keyed_c_key ON public.keyed USING btree (c) | t | t | f
> CREATE UNIQUE INDEX t_failed ON public.t USING btree (k) | f | f | f
> CREATE UNIQUE INDEX t_folded ON public.t USING btree (fold(s)) WHERE (id > 1) | t | t | f
> CREATE UNIQUE INDEX t_pkey ON public.t USING btree (id) | t | t | f
INSERT INTO t (id, s) VALUES (9, 'FOUR');
> ERROR 23505: duplicate key value violates unique constraint "t_folded"
> DETAIL: Key (fold(s))=(four) already exists.
> NAMES: public, t, t_folded
BEGIN;
INSERT INTO t (id, s) VALUES (9, 'ONE');
> (1)
ROLLBACK;
SELECT tableoid::regclass, * FROM base;
> tableoid | x
> derived | 1
SELECT relname, pg_get_partkeydef(oid), pg_get_expr(relpartbound, oid) FROM pg_class WHERE relname ~ '^(ranged|listed|hashed)' AND relkind IN ('r', 'p') ORDER BY 1;
> relname | pg_get_partkeydef | pg_get_expr
> hashed | HASH (i) | NULL
> hashed_0 | NULL | FOR VALUES WITH (modulus 2, remainder 0)
> hashed_1 | NULL | FOR VALUES WITH (modulus 2, remainder 1)
> listed | LIST (upper(s)) | NULL
> listed_a | NULL | FOR VALUES IN ('A', NULL)
> ranged | RANGE (a, b) | NULL
> ranged_low | NULL | FOR VALUES FROM (MINVALUE, MINVALUE) TO (5, MAXVALUE)
> ranged_rest | NULL | DEFAULT
SELECT * FROM logic ORDER BY id;
> id | a | b | c | d | e | f | g | h | i | j | k | l | m | n | o
> 1 | t | t | f | t | f | f | NULL | t | f | ten | 10 | 2 | 1 | t | t
> 2 | f | t | f | t | f | f | NULL | f | t | ten | 10 | 2 | 2 | t | t
> 3 | t | f | f | f | t | t | NULL | NULL | NULL | none | -1 | 3 | 2 | f | f
> 4 | t | t | t | f | f | t | 40 | f | t | forty | 40 | 4 | 2 | f | f
SELECT * FROM shapes ORDER BY id;
> id | a | b | c | d | e | f | g | h | i | j | ctid | k
> 1 | {1,10} | (1,10.0) | 1.0 | 1 | {2,3} | {1} | one | 1 | 1.5 | t | (0,1) | t
> 2 | {2,10} | (2,10.0) | NULL | 4 | {} | {4} | two | 2 | 2.5 | f | (0,2) | t
> 3 | {3,NULL} | (3,) | NULL | NULL | NULL | NULL | NULL | 3 | 3.5 | NULL | (0,3) | t
> 4 | {4,40} | (4,40.0) | 4.0 | NULL | {} | {} | Four | 4 | 4.5 | f | (0,4) | t
TABLE keywords;
> a | b | c | d | e | f | g | h | i | j | k | l
> t | f | f | f | f | postgres | postgres | postgres | postgres | postgres | public | t
SELECT * FROM subqueries ORDER BY id;
> id | a | b | c | d | e
> 1 | t | a | {1,5} | t | f
> 2 | f | NULL | {1,5} | f | f
> 3 | f | NULL | {1,5} | f | t
> 4 | f | NULL | {1,5} | f | t
SELECT * FROM joins ORDER BY id, r, f;
> id | l | r | f | whole
> 1 | a | 1 | 1 | {"id":1,"note":"a"}
> NULL | NULL | 5 | NULL | NULL
> NULL | NULL | NULL | 9 | NULL
SELECT * FROM sets ORDER BY 1;
> id
> 1
> 3
> 4
> 5
SELECT * FROM counted ORDER BY 1;
> i
> 1
> 2
> 3
TABLE limited;
> k | id
> 10 | 1
SELECT * FROM tied ORDER BY 1;
> id
> 1
> 2
SELECT * FROM grouped ORDER BY g, k, s;
> k | s | g | c | j | m
> 10 | NULL | 1 | 1 | two+one | 1
> NULL | NULL | 3 | 2 | two+one | 2
SELECT * FROM windows ORDER BY id;
> id | a | b | c | d | e
> 1 | 1 | 2 | NULL | 3 | 8
> 2 | 1 | 5 | NULL | 3 | 9
> 3 | 4 | 4 | 7 | 3 | 3
> 4 | 3 | 5 | 3 | 4 | 7
SELECT * FROM functions ORDER BY n;
> a | b | n | c | d | z | l
> 1 | 1 | 1 | x | 1 | 1 | x
> 2 | 2 | 2 | x | 1 | 1 | x
BEGIN;
TABLE locking;
> id
> 1
SELECT name, (SELECT modes FROM pgrowlocks(name)) FROM unnest('{t,u,keyed,typed}'::text[]) name;
> name | modes
> t | {"For Update"}
> u | {"For No Key Update"}
> keyed | {"For Share"}
> typed | {"For Key Share"}
ROLLBACK;
INSERT INTO checked VALUES (10);
> ERROR 44000: new row violates check option for view "checked"
> DETAIL: Failing row contains (10, null).
SELECT * FROM filled ORDER BY 1;
> id
> 1
> 2
> 3
> 4
TABLE unfilled;
> ERROR 55000: materialized view "unfilled" has not been populated
> HINT: Use the REFRESH MATERIALIZED VIEW command.
SELECT proname, prokind, pg_get_function_arguments(oid), pg_get_function_result(oid), provolatile, proparallel, proisstrict,
    prosecdef, proleakproof, procost, prorows, proconfig FROM pg_proc WHERE proname IN ('fold', 'pairs', 'total', 'tabled', 'change') ORDER BY 1;
> proname | prokind | pg_get_function_arguments | pg_get_function_result | provolatile | proparallel | proisstrict | prosecdef | proleakproof | procost | prorows | proconfig
> change | p | INOUT n integer | NULL | v | u | f | f | f | 100 | 0 | NULL
> fold | f | text | text | i | s | t | f | t | 100 | 0 | NULL
> pairs | f | n integer, OUT a integer, OUT b text | SETOF record | s | r | f | f | f | 7 | 3 | NULL
> tabled | f |  | TABLE(n integer) | v | u | f | f | f | 100 | 1000 | NULL
> total | f | first integer DEFAULT 1, VARIADIC rest integer[] DEFAULT '{}'::integer[] | integer | v | u | f | t | f | 100 | 0 | {lock_timeout=1s}
SELECT * FROM totals, tabled();
> a | b | n
> 1 | 6 | 1
CALL change(6);
> n
> 708
SELECT * FROM work ORDER BY id;
> id | v | a
> 1 | 1 | {0,8}
> 10 | 24 | {0}
> 20 | 6 | {6}
> 50 | 8 | {0}
SELECT pg_get_triggerdef(oid), tgenabled, tgparentid <> 0 AS copied FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1;
> pg_get_triggerdef | tgenabled | copied
> CREATE CONSTRAINT TRIGGER late AFTER DELETE ON public.watched FROM t DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note() | O | f
> CREATE TRIGGER copied AFTER INSERT ON public.ranged FOR EACH ROW EXECUTE FUNCTION note() | O | f
> CREATE TRIGGER copied AFTER INSERT ON public.ranged_low FOR EACH ROW EXECUTE FUNCTION note() | O | t
> CREATE TRIGGER copied AFTER INSERT ON public.ranged_rest FOR EACH ROW EXECUTE FUNCTION note() | O | t
> CREATE TRIGGER early BEFORE INSERT OR UPDATE OF b ON public.watched FOR EACH ROW WHEN ((new.a > 0)) EXECUTE FUNCTION note('argument') | O | f
> CREATE TRIGGER emptied AFTER TRUNCATE ON public.watched FOR EACH STATEMENT EXECUTE FUNCTION note() | A | f
> CREATE TRIGGER instead INSTEAD OF DELETE ON public.tied FOR EACH ROW EXECUTE FUNCTION note() | O | f
> CREATE TRIGGER never AFTER INSERT ON public.watched FOR EACH STATEMENT EXECUTE FUNCTION note() | D | f
> CREATE TRIGGER noted AFTER INSERT ON fresh.t FOR EACH STATEMENT EXECUTE FUNCTION note() | O | f
> CREATE TRIGGER replica AFTER INSERT ON public.watched FOR EACH STATEMENT EXECUTE FUNCTION note() | R | f
> CREATE TRIGGER whole AFTER UPDATE ON public.watched REFERENCING OLD TABLE AS o NEW TABLE AS n FOR EACH STATEMENT EXECUTE FUNCTION note() | O | f
INSERT INTO watched VALUES (0), (1);
> (2)
UPDATE watched SET a = a;
> (2)
DELETE FROM watched WHERE a = 0;
> (1)
TRUNCATE watched;
DELETE FROM tied WHERE id = 1;
> (1)
INSERT INTO ranged VALUES (5, 'z') RETURNING tableoid::regclass;
> tableoid
> ranged_low
TABLE fired;
> line
> noted INSERT
> early INSERT argument
> whole UPDATE
> late DELETE
> emptied TRUNCATE
> instead DELETE
> copied INSERT
