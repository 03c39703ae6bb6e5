-- `CREATE SCHEMA` with the statements that fill it.
CREATE ROLE security_builder;
CREATE TABLE customer (id int PRIMARY KEY);
GRANT REFERENCES ON customer TO security_builder;
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE SCHEMA shop AUTHORIZATION security_builder
  GRANT SELECT ON recent TO PUBLIC
  CREATE TRIGGER noted BEFORE INSERT ON sale FOR EACH ROW EXECUTE FUNCTION nothing()
  CREATE UNIQUE INDEX ON sale (id)
  CREATE VIEW recent AS SELECT * FROM sale WHERE id > 5
  CREATE TABLE shop.sale (id int DEFAULT nextval('number'), customer int REFERENCES customer)
  CREATE SEQUENCE number;
SELECT oid::regclass, relowner::regrole, relacl FROM pg_class WHERE relnamespace = 'shop'::regnamespace ORDER BY oid;
> oid | relowner | relacl
> shop.number | security_builder | NULL
> shop.sale | security_builder | NULL
> shop.recent | security_builder | {security_builder=arwdDxtm/security_builder,=r/security_builder}
> shop.sale_id_idx | security_builder | NULL
SELECT current_user, current_setting('search_path');
> current_user | current_setting
> postgres | "$user", public
CREATE SCHEMA other CREATE TABLE public.t (a int);
> ERROR 42P15: CREATE specifies a schema (public) different from the one being created (other)
CREATE SCHEMA other CREATE TEMP TABLE t (a int);
> ERROR 42P16: cannot create temporary relation in non-temporary schema
> POSITION: 39
CREATE SCHEMA other CREATE TABLE t (a int) CREATE VIEW v AS SELECT b FROM t;
> ERROR 42703: column "b" does not exist
> POSITION: 68
CREATE SCHEMA other CREATE TYPE t AS (a int);
> ERROR 42601: syntax error at or near "TYPE"
> POSITION: 28
CREATE SCHEMA IF NOT EXISTS other CREATE TABLE t (a int);
> ERROR 0A000: CREATE SCHEMA IF NOT EXISTS cannot include schema elements
> POSITION: 35
SELECT to_regnamespace('other'), current_setting('search_path');
> to_regnamespace | current_setting
> NULL | "$user", public
DROP OWNED BY security_builder;
DROP ROLE security_builder;
