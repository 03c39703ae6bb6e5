-- The squares behind a variance keep every digit.
SELECT trim_scale(var_pop(x) * 1e1000) FROM (VALUES (15e-501 - 1e-16383), (5e-501), (0), (-2e-500 + 1e-16383)) v (x);
> trim_scale
> 2
SELECT trim_scale(var_samp(x) * 1e1000) FROM (VALUES (0), (5e-500 - 1e-16383)) v (x);
> trim_scale
> 12
SELECT stddev(x), variance(x) FROM (VALUES (1.5), ('infinity'::numeric)) v (x);
> stddev | variance
> NaN | NaN
SELECT stddev(x), variance(x) FROM (VALUES (1.5), (2), (40)) v (x);
> stddev | variance
> 22.0850628253577762 | 487.7500000000000000

-- A fraction of a second leaves no room for smaller units.
SELECT interval '1.5 s 2 ms';
> ERROR 22007: invalid input syntax for type interval: "1.5 s 2 ms"
> POSITION: 17
SELECT interval '1.0 s 2 ms';
> interval
> 00:00:01.002

-- The numbers of ISO 8601 are floats.
SELECT interval 'P1e1D', interval 'P.5D', interval 'PT-1.5H', interval 'PT2000000000.1234567891H';
> interval | interval | interval | interval
> 10 days | 12:00:00 | -01:30:00 | 2000000000:07:24.44418
SELECT interval 'P.D';
> ERROR 22007: invalid input syntax for type interval: "P.D"
> POSITION: 17
SELECT interval 'P+1D';
> ERROR 22007: invalid input syntax for type interval: "P+1D"
> POSITION: 17
SELECT interval 'PT2e15S';
> ERROR 22015: interval field value out of range: "PT2e15S"
> POSITION: 17

SELECT date_bin('150000000 days', timestamp '2020-01-01', timestamp '2001-01-01');
> ERROR 22008: interval out of range

-- A sample starts at 1, and keeps the bounds of the other dimensions.
SELECT array_dims(array_sample('[5:7][0:1]={{1,2},{3,4},{5,6}}'::int[], 2)), array_sample('{1}'::int[], 0);
> array_dims | array_sample
> [1:2][0:1] | {}

-- An element type does not decide a range type.
CREATE FUNCTION around(anyelement) RETURNS anyrange LANGUAGE sql AS 'SELECT int4range(1, 2)';
> ERROR 42P13: cannot determine result data type
> DETAIL: A result of type anyrange requires at least one input of type anyrange or anymultirange.
