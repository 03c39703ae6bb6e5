-- setseed() makes random() repeat itself, and no UUID.
CREATE TABLE draw (n float8, v4 uuid DEFAULT gen_random_uuid(), v7 uuid DEFAULT uuidv7());
SELECT setseed(0.25);
> setseed
>
INSERT INTO draw VALUES (random());
> (1)
SELECT setseed(0.25);
> setseed
>
INSERT INTO draw VALUES (random());
> (1)
SELECT count(DISTINCT n), count(DISTINCT v4), count(DISTINCT right(v7::text, 12)) FROM draw;
> count | count | count
> 1 | 2 | 2
SELECT DISTINCT uuid_extract_version(v4), uuid_extract_version(v7) FROM draw;
> uuid_extract_version | uuid_extract_version
> 4 | 7

-- Nor does a UUID use up one of its values.
SELECT setseed(0.25);
> setseed
>
SELECT uuidv4() IS NULL;
> ?column?
> f
INSERT INTO draw VALUES (random());
> (1)
SELECT count(DISTINCT n) FROM draw;
> count
> 1
