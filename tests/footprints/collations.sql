CREATE COLLATION no_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE COLLATION swedish (provider = icu, locale = 'sv');
CREATE TABLE users (name text COLLATE no_case PRIMARY KEY, town varchar(20) COLLATE swedish, note text);
CREATE INDEX by_town ON users (town);
CREATE INDEX by_note ON users (note COLLATE swedish);
CREATE TABLE posts (author text COLLATE no_case REFERENCES users ON DELETE CASCADE);
CREATE VIEW notes AS SELECT note COLLATE swedish FROM users;
CREATE SCHEMA elsewhere;
INSERT INTO users VALUES ('Ann', 'Åre', 'a');
INSERT INTO posts VALUES ('ann');
-- statements
CREATE COLLATION german (provider = icu, locale = 'de')
ALTER COLLATION swedish RENAME TO svenska
ALTER COLLATION swedish SET SCHEMA elsewhere
ALTER COLLATION swedish REFRESH VERSION
COMMENT ON COLLATION swedish IS 'Å comes after Z'
DROP COLLATION swedish CASCADE
DROP COLLATION no_case CASCADE
ALTER TABLE users ALTER town TYPE varchar(20) COLLATE "C"
ALTER TABLE users ALTER town TYPE varchar(30) COLLATE swedish
ALTER TABLE users ALTER town TYPE varchar(30)
ALTER TABLE posts ADD title text COLLATE swedish
CREATE INDEX ON users (town COLLATE "C")
INSERT INTO posts VALUES ('ANN')
DELETE FROM users WHERE name = 'ANN'
