-- What made the directory beside this file: the values and objects of text search. The server was then stopped.
-- `format-2-text-search.answers.sql` has what PostgreSQL 18 says after the same statements.

CREATE TEXT SEARCH DICTIONARY stops (TEMPLATE = simple, STOPWORDS = english, ACCEPT = false);
CREATE TEXT SEARCH CONFIGURATION own (COPY = english);
ALTER TEXT SEARCH CONFIGURATION own ALTER MAPPING FOR asciiword WITH stops, german_stem;
COMMENT ON TEXT SEARCH CONFIGURATION own IS 'mixed';
CREATE TABLE posts (body text, query tsquery UNIQUE, given tsvector UNIQUE, filled tsvector,
    generated tsvector GENERATED ALWAYS AS (to_tsvector('own', body)) STORED);
CREATE INDEX ON posts USING gin (generated);
CREATE TRIGGER fill BEFORE INSERT ON posts FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger(filled, 'pg_catalog.simple', body);
INSERT INTO posts VALUES ('the katzen', 'a:*B <2> !b | c & d', 'a:1A,7 b');
