-- What made the directory beside this file, with --segments 3. The server was then killed.
CREATE TABLE spread (id int PRIMARY KEY);
CREATE TABLE copied (id int) USING ao_row DISTRIBUTED REPLICATED;
INSERT INTO spread VALUES (1), (2), (3);
CHECKPOINT;
INSERT INTO copied VALUES (7);
UPDATE spread SET id = 5 WHERE id = 3;
