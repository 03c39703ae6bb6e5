-- What made the directory beside this file, with --segments 2. The server was then stopped.
CREATE TABLE scattered (s text) DISTRIBUTED RANDOMLY;
CREATE INDEX ON scattered (upper(s));
INSERT INTO scattered VALUES ('a'), ('b'), ('c'), ('d');
CREATE UNLOGGED TABLE scratch (s text, f regproc);
CREATE INDEX ON scratch (upper(s));
INSERT INTO scratch VALUES ('a', 'pi');
