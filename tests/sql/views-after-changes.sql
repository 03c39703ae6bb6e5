-- The whole row of a table has the columns that the table has now.
CREATE TABLE pet (id int, name text);
INSERT INTO pet VALUES (1, 'Rex');
> (1)
CREATE VIEW exported AS SELECT to_json(pet) AS whole, to_json((2, 'Tom')::pet) AS built FROM pet;
ALTER TABLE pet ADD legs int DEFAULT 4;
ALTER TABLE pet RENAME name TO nickname;
SELECT * FROM exported;
> whole | built
> {"id":1,"nickname":"Rex","legs":4} | {"id":2,"nickname":"Tom","legs":null}

-- A view's default comes before its table's, in every row of a VALUES.
CREATE VIEW bird AS SELECT id, legs FROM pet;
ALTER VIEW bird ALTER legs SET DEFAULT 2;
INSERT INTO bird VALUES (2, DEFAULT), (3, 1), (DEFAULT, DEFAULT) RETURNING *;
> id | legs
> 2 | 2
> 3 | 1
> NULL | 2
