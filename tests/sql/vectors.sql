-- An int2vector or an oidvector is one element of an array, and adds no dimension.
CREATE TABLE keyed (k int2vector, o oidvector);
INSERT INTO keyed VALUES ('1 2', '7'), ('3', '8 9');
> (2)
SELECT ARRAY[k], pg_typeof(ARRAY[o, o]) FROM keyed;
> array | pg_typeof
> {"1 2"} | oidvector[]
> {3} | oidvector[]
SELECT ARRAY(SELECT k FROM keyed), array_agg(o), pg_typeof(array_agg(k)) FROM keyed;
> ERROR 2202E: cannot accumulate arrays of different dimensionality
SELECT unnest(ARRAY(SELECT o FROM keyed));
> unnest
> 7
> 8 9
SELECT ARRAY['1 2', '3']::int2vector[];
> array
> {"1 2",3}

-- A cast of ARRAY[...] gives its modifier to each element.
SELECT ARRAY['abc', 'd']::varchar(2)[], ARRAY[[1.25], [2]]::numeric(3, 1)[];
> array | array
> {ab,d} | {{1.3},{2.0}}
