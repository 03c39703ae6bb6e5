-- What made the directory beside this file: exclusion constraints, publications, foreign tables and a tablespace. The
-- server was then stopped. `format-2-declarations.answers.sql` has what PostgreSQL 18 says after the same statements.

SET allow_in_place_tablespaces = on;
CREATE TABLESPACE cold LOCATION '' WITH (seq_page_cost = 2);
CREATE TABLE slot (id int, during int4range, EXCLUDE USING gist (during WITH &&)) TABLESPACE cold;
CREATE TABLE price (item int4range, valid int4range, PRIMARY KEY (item, valid WITHOUT OVERLAPS));
CREATE TABLE sale (item int4range, valid int4range, FOREIGN KEY (item, PERIOD valid) REFERENCES price);
INSERT INTO slot VALUES (1, '[1,5)');
CREATE SCHEMA shop;
CREATE TABLE shop.cart (a int);
CREATE PUBLICATION some_rows FOR TABLE slot (id) WHERE (id > 0) WITH (publish = 'insert');
CREATE PUBLICATION whole_shop FOR TABLES IN SCHEMA shop;
CREATE EXTENSION postgres_fdw;
CREATE SERVER depot TYPE 'shelf' VERSION '1' FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'depot');
CREATE USER MAPPING FOR PUBLIC SERVER depot OPTIONS (user 'guest');
CREATE FOREIGN TABLE far (a int OPTIONS (column_name 'b')) SERVER depot OPTIONS (table_name 'near');
