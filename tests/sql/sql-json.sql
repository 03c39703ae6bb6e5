-- The constructors, tests and path functions of SQL/JSON.
create temp table t(a int, j jsonb, s text, arr int[]);
create temp view v as select json_object('a': a, s value j absent on null with unique keys) o1, json_object(returning jsonb) o2, json_array(a, s null on null returning text) a1, json_array(), json(s), json(s with unique keys) j2, json_scalar(a), json_serialize(j), json_serialize(s returning bytea) se, s is json i1, s is not json object with unique keys i2, j is json scalar i3, json_exists(j,'$.a' passing a as x, s as "Y" true on error), json_exists(j, s) e2, json_value(j,'$.a'), json_value(j,'$.a' returning int default 3 on empty error on error) v2, json_query(j,'$.a'), json_query(s,'$.a' returning text with conditional wrapper empty array on empty empty object on error) q2, json_query(j,'$' omit quotes) q3, json_query(j,'$' with wrapper) q4 from t;
select pg_get_viewdef('v');
> pg_get_viewdef
>  SELECT JSON_OBJECT('a' : a, s : j ABSENT ON NULL WITH UNIQUE KEYS RETURNING jsonb) AS o1,
>     JSON_OBJECT( RETURNING jsonb) AS o2,
>     JSON_ARRAY(a, s NULL ON NULL RETURNING text) AS a1,
>     JSON_ARRAY( RETURNING json) AS "json_array",
>     JSON(s) AS "json",
>     JSON(s WITH UNIQUE KEYS) AS j2,
>     JSON_SCALAR(a) AS "json_scalar",
>     JSON_SERIALIZE(j RETURNING text) AS "json_serialize",
>     JSON_SERIALIZE(s RETURNING bytea) AS se,
>     (s IS JSON) AS i1,
>     (NOT (s IS JSON OBJECT WITH UNIQUE KEYS)) AS i2,
>     (j IS JSON SCALAR) AS i3,
>     JSON_EXISTS(j, '$."a"' PASSING a AS x, s AS "Y" TRUE ON ERROR) AS "json_exists",
>     JSON_EXISTS(j, (s)::jsonpath) AS e2,
>     JSON_VALUE(j, '$."a"' RETURNING text) AS "json_value",
>     JSON_VALUE(j, '$."a"' RETURNING integer DEFAULT 3 ON EMPTY ERROR ON ERROR) AS v2,
>     JSON_QUERY(j, '$."a"' RETURNING jsonb WITHOUT WRAPPER KEEP QUOTES) AS "json_query",
>     JSON_QUERY(s, '$."a"' RETURNING text WITH CONDITIONAL WRAPPER KEEP QUOTES EMPTY ARRAY ON EMPTY EMPTY OBJECT ON ERROR) AS q2,
>     JSON_QUERY(j, '$' RETURNING jsonb WITHOUT WRAPPER OMIT QUOTES) AS q3,
>     JSON_QUERY(j, '$' RETURNING jsonb WITH UNCONDITIONAL WRAPPER KEEP QUOTES) AS q4
>    FROM t;
select json_object('a':1,'b':json_object('c':null), 'd': '{"x":  1}'::jsonb), json_object('a':1,'b':null absent on null), json_array(1,null,'a'), json_array(select generate_series(1,3)), json_array(select 1 where false), json_scalar(null), json_scalar('x'), json_scalar('{"a":1}'::jsonb), json_serialize('{ "a":1}'), json(' {"a":1,"a":2} '), json_array('{"a": 1}'::jsonb);
> json_object | json_object | json_array | json_array | json_array | json_scalar | json_scalar | json_scalar | json_serialize | json | json_array
> {"a": 1, "b": {"c": null}, "d": {"x": 1}} | {"a" : 1} | [1, "a"] | [1, 2, 3] | NULL | NULL | "x" | {"a": 1} | { "a":1} |  {"a":1,"a":2}  | [{"a": 1}]
select json_object('a':1,'a':2 with unique);
> ERROR 22030: duplicate JSON object key value: "a"
select json_object('a':1,'a':2 with unique returning jsonb);
> ERROR 22030: duplicate JSON object key value
select json_object('a':null,'a':2 absent on null with unique);
> ERROR 22030: duplicate JSON object key value: "a"
select json('{"a":{"b":1,"b":2}}' with unique keys);
> ERROR 22030: duplicate JSON object key value
select json_object_agg_unique(1,i) from generate_series(1,2) i;
> ERROR 22030: duplicate JSON object key value: "1"
select jsonb_object_agg_unique(1,i) from generate_series(1,2) i;
> ERROR 22030: duplicate JSON object key value
select json_object_agg_strict(i,null::int), json_agg_strict(null::int), json_arrayagg(i), json_objectagg(i:i), json_arrayagg(array[i]) from generate_series(1,2) i;
> json_object_agg_strict | json_agg_strict | json_arrayagg | json_objectagg | json_arrayagg
> {  } | [] | [1, 2] | { "1" : 1, "2" : 2 } | [[1],
>  [2]]
select json_value('{"a":[1]}','$.a' error on error);
> ERROR 2203F: JSON path expression in JSON_VALUE must return single scalar item
select json_value('[1,2]','$[*]' error on error);
> ERROR 22034: JSON path expression in JSON_VALUE must return single scalar item
select json_query('[1,2]','$[*]' error on error);
> ERROR 22034: JSON path expression in JSON_QUERY must return single item when no wrapper is requested
> HINT: Use the WITH WRAPPER clause to wrap SQL/JSON items into an array.
select json_value('[1,2]','$.a' error on empty);
> ERROR 22035: no SQL/JSON item found for specified path
select json_value('{"a":true}','$.a'), json_value('"x"','$' returning jsonb), json_query('"x"','$' omit quotes), json_query('"x"','$' returning text omit quotes), json_query('[1,2]','$' returning int[]), json_query('1','$' with conditional wrapper), json_query('1','$.a' with wrapper), json_value('null','$'), json_value('"abc"','$' returning varchar(2)), json_value('1.7','$' returning int), json_query('null','$'), json_query('"[1]"','$' omit quotes), json_exists('1','strict $.a');
> json_value | json_value | json_query | json_query | json_query | json_query | json_query | json_value | json_value | json_value | json_query | json_query | json_exists
> t | "x" | NULL | x | {1,2} | 1 | NULL | NULL | NULL | NULL | null | [1] | f
select json(1);
> ERROR 42846: cannot cast type integer to json
> POSITION: 13
select json_value('1','$' empty on error);
> ERROR 42601: invalid ON ERROR behavior
> DETAIL: Only ERROR, NULL, or DEFAULT expression is allowed in ON ERROR for JSON_VALUE().
> POSITION: 27
select json_array(1 returning varchar(2));
> ERROR 22001: value too long for type character varying(2)
select json_object(null:1 absent on null);
> ERROR 22004: null value not allowed for object key
select json_array('[1]' format json), '{"a":1,"a":2}' is json, '{"a":1,"a":2}' is json with unique, '[' is not json, null is json;
> json_array | ?column? | ?column? | ?column? | ?column?
> [[1]] | t | f | t | NULL
select json_arrayagg(x order by x desc), json_arrayagg(x returning text) filter (where x = '1'), pg_typeof(json_objectagg('k': x)) from (values ('1'::jsonb), ('2'), (null)) v(x);
> json_arrayagg | json_arrayagg | pg_typeof
> [2, 1] | [1] | jsonb
select json_value('{"a":[5,6]}', '$.a[$i]' passing 1 as i returning int), json_value('{}', '$.a' default 'none' on empty), json_query('[1,2]', '$[*]' with wrapper);
> json_value | json_value | json_query
> 6 | none | [1, 2]
select json_build_array(variadic '{{1,2},{3,4}}'::int[]), json_build_object(variadic null::text[]), concat_ws('-', variadic '{a,b}'::text[]), format('%s', variadic '{x}'::text[]), jsonb_extract_path('{"a":1}', variadic '{a}');
> json_build_array | json_build_object | concat_ws | format | jsonb_extract_path
> [1, 2, 3, 4] | NULL | a-b | x | 1
select concat(variadic 1);
> ERROR 42804: VARIADIC argument must be an array
> POSITION: 24
