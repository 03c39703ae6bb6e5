-- Assignments to slices of arrays, to keys of jsonb values, and to parts of a new row.
create temp table t(a int, j jsonb, s text, arr int[]);
insert into t values (1,null,null,null),(2,'1',null,null),(3,'[1]',null,null),(4,'{"a":1}',null,null);
> (4)
update t set j['a'][2]['b']='5' where a=1 returning j;
> j
> {"a": [null, null, {"b": 5}]}
update t set j['a']='5' where a=2 returning j;
> ERROR 22023: cannot replace existing key
> DETAIL: The path assumes key is a composite object, but it is a scalar value.
update t set j[3]='5' where a=3 returning j;
> j
> [1, null, null, 5]
update t set j[-9]='5' where a=3 returning j;
> ERROR 22023: path element at position 1 is out of range: -9
update t set j['x']='5' where a=3 returning j;
> ERROR 22P02: path element at position 1 is not an integer: "x"
update t set j['a']['b']='5' where a=4 returning j;
> ERROR 22023: cannot replace existing key
> DETAIL: The path assumes key is a composite object, but it is a scalar value.
update t set j[0]=null where a=4 returning j;
> j
> {"0": null, "a": 1}
update t set j[null]=null where a=4 returning j;
> ERROR 22004: jsonb subscript in assignment must not be null
update t set j['n']['1']='1', j['m'][-1]='2' where a=4 returning j;
> j
> {"0": null, "a": 1, "m": [2], "n": [null, 1]}
insert into t(j[1], arr[2:3]) values ('1', null) returning *;
> a | j | s | arr
> NULL | [null, 1] | NULL | {}
insert into t(j['1'], arr[2:3], arr[5]) values ('1', '{1,2}', 3) returning *;
> a | j | s | arr
> NULL | {"1": 1} | NULL | [2:5]={1,2,NULL,3}
insert into t(arr[2]) values (default);
> ERROR 0A000: cannot set an array element to DEFAULT
> POSITION: 15
update t set arr[2]=default;
> ERROR 0A000: cannot set an array element to DEFAULT
> POSITION: 14
update t set arr[1:2] = '{7,8}', arr[4] = 9 where a = 1 returning arr;
> arr
> {7,8,NULL,9}
update t set arr[:2] = '{0,0}' where a = 1 returning arr;
> arr
> {0,0,NULL,9}
update t set arr[3:] = '{1}' where a = 1;
> ERROR 2202E: source array too small
update t set arr[:2] = '{0,0}' where a = 2;
> ERROR 2202E: array slice subscript must provide both boundaries
> DETAIL: When assigning to a slice of an empty array value, slice boundaries must be fully specified.
create type pair as (x int, y text[]);
create table u (p pair);
insert into u (p.x, p.y[2]) values (1, 'a'), (2, 'b') returning *;
> p
> (1,[2:2]={a})
> (2,[2:2]={b})
insert into u (p.y[1], p.x) select 'c', 3 returning *;
> p
> (3,{c})
insert into u (p.x, p) values (1, null);
> ERROR 42701: column "p" specified more than once
> POSITION: 21
create extension hstore;
create table h (h hstore);
insert into h (h['a']) values ('1') returning h;
> h
> "a"=>"1"
update h set h['b'] = 2, h['a'] = null returning h;
> h
> "a"=>NULL, "b"=>"2"
update h set h[null] = 2;
> ERROR 22004: hstore subscript in assignment must not be null
do $$ declare j jsonb; h hstore; a int[] := '{1,2,3}'; begin j['k'][1] := '5'; h['k'] := 'v'; a[2:] := '{8,9}'; raise notice '% % %', j, h, a; end $$;
> NOTICE 00000: {"k": [null, 5]} "k"=>"v" {1,8,9}
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
