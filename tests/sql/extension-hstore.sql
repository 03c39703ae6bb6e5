CREATE EXTENSION hstore;
CREATE TABLE t (h hstore);
CREATE INDEX ON t USING gin (h);
INSERT INTO t VALUES ('bb=>1, a => "x \"y\"", c=>null, "é"=>"NULL", a=>2'), (''), ('a=>b,'), ('a\ b=>t, n=>-1.5e3, z=>01');
> (4)
ANALYZE t;
SELECT h, h -> 'a', h['bb'], h ? 'c', defined(h, 'c'), h ?| '{z,c}', h ?& '{a,NULL}', hstore_hash(h) FROM t ORDER BY t.h;
> h | ?column? | h | ?column? | defined | ?column? | ?column? | hstore_hash
>  | NULL | NULL | f | f | f | f | -1524351049
> "a"=>"b" | b | NULL | f | f | f | t | -493519216
> "a"=>"x \"y\"", "c"=>NULL, "bb"=>"1", "é"=>"NULL" | x "y" | 1 | t | f | t | t | 550693644
> "n"=>"-1.5e3", "z"=>"01", "a b"=>"t" | NULL | NULL | f | f | t | f | 1168099333
SELECT h::json, hstore_to_jsonb_loose(h), to_json(h), jsonb_build_array(h), %% h, %# h FROM t ORDER BY t.h;
> h | hstore_to_jsonb_loose | to_json | jsonb_build_array | ?column? | ?column?
> {} | {} | {} | [{}] | {} | {}
> {"a": "b"} | {"a": "b"} | {"a": "b"} | [{"a": "b"}] | {a,b} | {{a,b}}
> {"a": "x \"y\"", "c": null, "bb": "1", "é": "NULL"} | {"a": "x \"y\"", "c": null, "bb": 1, "é": "NULL"} | {"a": "x \"y\"", "c": null, "bb": "1", "é": "NULL"} | [{"a": "x \"y\"", "c": null, "bb": "1", "é": "NULL"}] | {a,"x \"y\"",c,NULL,bb,1,é,"NULL"} | {{a,"x \"y\""},{c,NULL},{bb,1},{é,"NULL"}}
> {"n": "-1.5e3", "z": "01", "a b": "t"} | {"n": -1500, "z": "01", "a b": true} | {"n": "-1.5e3", "z": "01", "a b": "t"} | [{"n": "-1.5e3", "z": "01", "a b": "t"}] | {n,-1.5e3,z,01,"a b",t} | {{n,-1.5e3},{z,01},{"a b",t}}
SELECT h FROM t WHERE h @> 'c=>NULL' OR h = 'a=>b' ORDER BY 1;
> h
> "a"=>"b"
> "a"=>"x \"y\"", "c"=>NULL, "bb"=>"1", "é"=>"NULL"
SELECT h - 'a'::text, h - '{a,b}'::text[], h - 'a=>1,b=>3'::hstore, h || 'a=>9', slice(h, '{b,x}'), h -> '{{a},{x}}'::text[],
  akeys(h), avals(h), h <@ 'a=>1', h #<# 'b=>1'
FROM (SELECT 'a=>1, b=>2, c=>NULL'::hstore h) s;
> ?column? | ?column? | ?column? | ?column? | slice | ?column? | akeys | avals | ?column? | ?column?
> "b"=>"2", "c"=>NULL | "c"=>NULL | "b"=>"2", "c"=>NULL | "a"=>"9", "b"=>"2", "c"=>NULL | "b"=>"2" | {{1},{NULL}} | {a,b,c} | {1,2,NULL} | f | t
SELECT *, skeys('k=>v'), svals('k=>v') FROM each('a=>1, b=>NULL');
> key | value | skeys | svals
> a | 1 | k | v
> b | NULL | k | v
SELECT (each('a=>1')).key;
> key
> a
SELECT hstore('a', NULL), hstore(NULL, 'a'), hstore('{a,1,b,2}'::text[]), '{{a,1}}'::text[]::hstore, hstore('{a,b}'::text[], NULL);
> hstore | hstore | hstore | hstore | hstore
> "a"=>NULL | NULL | "a"=>"1", "b"=>"2" | "a"=>"1" | "a"=>NULL, "b"=>NULL
SELECT hstore('{a}'::text[]);
> ERROR 2202E: array must have even number of elements
SELECT hstore('{a,NULL}'::text[], '{1,2}');
> ERROR 22004: null value not allowed for hstore key
SELECT hstore('{a}'::text[], '{1,2}');
> ERROR 2202E: arrays must have same bounds
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE r (id positive, name varchar(3), at date);
INSERT INTO r VALUES (1, 'a', '2020-01-02');
> (1)
SELECT hstore(r), hstore(ROW(1, NULL)), r #= 'name=>b, at=>NULL, x=>1', populate_record(NULL::r, 'id=>5') FROM r;
> hstore | hstore | ?column? | populate_record
> "at"=>"2020-01-02", "id"=>"1", "name"=>"a" | "f1"=>"1", "f2"=>NULL | (1,b,) | (5,,)
SELECT hstore(NULL::r);
> hstore
> "at"=>NULL, "id"=>NULL, "name"=>NULL
SELECT r #= 'name=>long' FROM r;
> ERROR 22001: value too long for type character varying(3)
SELECT r #= 'id=>0' FROM r;
> ERROR 23514: value for domain positive violates check constraint "positive_check"
> NAMES: public, positive_check
SELECT 1 #= 'a=>1';
> ERROR 42804: first argument must be a rowtype
CREATE VIEW v AS SELECT h['a'], h -> 'b' AS b, %% h AS list FROM t;
SELECT pg_get_viewdef('v');
> pg_get_viewdef
>  SELECT h['a'::text] AS h,
>     (h -> 'b'::text) AS b,
>     (%% h) AS list
>    FROM t;
DO $$ BEGIN PERFORM h['a']['b'] FROM t; EXCEPTION WHEN feature_not_supported THEN RAISE NOTICE '%', SQLERRM; END $$;
> NOTICE 00000: hstore allows only one subscript
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
SELECT hstore('a=>1');
> hstore
> "a"=>"1"
SELECT 'a=b'::hstore;
> ERROR 42601: syntax error in hstore, near "b" at position 2
> POSITION: 8
SELECT 'a=>'::hstore;
> ERROR 42601: syntax error in hstore: unexpected end of string
> POSITION: 8
SELECT 'a=>"b'::hstore;
> ERROR 42601: syntax error in hstore: unexpected end of string
> POSITION: 8
SELECT 'a=>b c'::hstore;
> ERROR 42601: syntax error in hstore, near "c" at position 5
> POSITION: 8
