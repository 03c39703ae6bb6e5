-- Recording this needs a PostgreSQL with pgvector.
CREATE EXTENSION vector;
CREATE TABLE items (id int, v vector(3), h halfvec(2), many vector(1)[], loose vector);
INSERT INTO items (id, v, h) VALUES (1, '[1,2,3]', '[1.2, -0]'), (2, ' [ 4, 5e-1,-6 ] ', ARRAY[1, 2]), (3, ARRAY[0, 0, 0.0], NULL);
> (3)
INSERT INTO items (v) VALUES ('[1,2]');
> ERROR 22000: expected 3 dimensions, not 2
INSERT INTO items (many) VALUES ('{"[1,2]"}');
> ERROR 22000: expected 1 dimensions, not 2
< [1]
COPY items (v) FROM STDIN;
> ERROR 22000: expected 3 dimensions, not 1
> CONTEXT: COPY items, line 1, column v: " [1]"
SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'items'::regclass AND attnum > 1 ORDER BY attnum;
> format_type
> vector(3)
> halfvec(2)
> vector(1)[]
> vector
SELECT v, h, v <-> '[1,1,1]', v <#> '[1,1,1]', v <=> '[1,1,1]', v <+> '[1,1,1]', vector_norm(v), l2_normalize(v), h <-> '[1,0]'
FROM items ORDER BY v;
> v | h | ?column? | ?column? | ?column? | ?column? | vector_norm | l2_normalize | ?column?
> [0,0,0] | NULL | 1.7320508075688772 | -0 | NaN | 3 | 0 | [0,0,0] | NULL
> [1,2,3] | [1.2001953,-0] | 2.23606797749979 | -6 | 0.07417990022744858 | 3 | 3.7416573867739413 | [0.26726124,0.5345225,0.80178374] | 0.2001953125
> [4,0.5,-6] | [1,2] | 7.632168761236874 | 1.5 | 1.1198084595746307 | 10.5 | 7.22841614740048 | [0.55337155,0.06917144,-0.8300574] | 2
SELECT avg(v), sum(v), avg(h), sum(h), count(DISTINCT v), avg(loose) FROM items;
> avg | sum | avg | sum | count | avg
> [1.6666666,0.8333333,-1] | [5,2.5,-3] | [1.0996094,1] | [2.1992188,2] | 3 | NULL
SELECT v + v, v - '[1,1,1]', v * v, v || v, subvector(v, 2, 9), binary_quantize(v), vector_dims(v), v::real[], v::halfvec, h::vector,
  inner_product(v, v), to_json(v), v = '[1,2,3]', '[0]'::vector = '[-0]'
FROM items WHERE id = 1;
> ?column? | ?column? | ?column? | ?column? | subvector | binary_quantize | vector_dims | v | v | h | inner_product | to_json | ?column? | ?column?
> [2,4,6] | [0,1,2] | [1,4,9] | [1,2,3,1,2,3] | [2,3] | 111 | 3 | {1,2,3} | [1,2,3] | [1.2001953,-0] | 14 | "[1,2,3]" | t | t
SELECT B'1100' <~> B'1010', B'1100' <%> B'1010', jaccard_distance(B'00', B'00');
> ?column? | ?column? | jaccard_distance
> 2 | 0.6666666666666667 | 1
SELECT '[1]'::vector <-> '[1,2]';
> ERROR 22000: different vector dimensions 1 and 2
SELECT '[3e38]'::vector + '[3e38]';
> ERROR 22003: value out of range: overflow
SELECT '[1e-30]'::vector * '[1e-30]';
> ERROR 22003: value out of range: underflow
SELECT '[]'::vector;
> ERROR 22000: vector must have at least 1 dimension
> POSITION: 8
SELECT '1'::vector;
> ERROR 22P02: invalid input syntax for type vector: "1"
> DETAIL: Vector contents must start with "[".
> POSITION: 8
SELECT '[1,]'::vector;
> ERROR 22P02: invalid input syntax for type vector: "[1,]"
> POSITION: 8
SELECT '[1] x'::vector;
> ERROR 22P02: invalid input syntax for type vector: "[1] x"
> DETAIL: Junk after closing right brace.
> POSITION: 8
SELECT '[nan]'::vector;
> ERROR 22000: NaN not allowed in vector
> POSITION: 8
SELECT '[1e39]'::vector;
> ERROR 22003: "1e39" is out of range for type vector
> POSITION: 8
SELECT '[65520]'::halfvec;
> ERROR 22003: "65520" is out of range for type halfvec
> POSITION: 8
SELECT '{1,NULL}'::int[]::vector;
> ERROR 22004: array must not contain nulls
SELECT '[1]'::vector(2);
> ERROR 22000: expected 2 dimensions, not 1
SELECT '[1]'::vector(0);
> ERROR 22023: dimensions for type vector must be at least 1
> POSITION: 15
SELECT '[1]'::vector(1, 2);
> ERROR 22023: invalid type modifier
> POSITION: 15
SELECT array_fill(0, '{16001}')::vector;
> ERROR 54000: vector cannot have more than 16000 dimensions
CREATE INDEX ON items USING hnsw (v vector_cosine_ops) WITH (m = 8, ef_construction = 32);
CREATE INDEX ON items USING hnsw ((loose::halfvec(4)) halfvec_l2_ops);
CREATE INDEX ON items USING hnsw (v);
> ERROR 42704: data type vector has no default operator class for access method "hnsw"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
CREATE INDEX ON items USING hnsw (loose vector_l2_ops);
> ERROR 22023: column does not have dimensions
CREATE INDEX ON items USING ivfflat (v) WITH (lists = 0);
> ERROR 22023: value 0 out of bounds for option "lists"
> DETAIL: Valid values are between "1" and "32768".
SET client_min_messages = warning;
CREATE INDEX ON items USING ivfflat (v) WITH (lists = 1);
SELECT indexdef FROM pg_indexes WHERE tablename = 'items' ORDER BY 1;
> indexdef
> CREATE INDEX items_loose_idx ON public.items USING hnsw (((loose)::halfvec(4)) halfvec_l2_ops)
> CREATE INDEX items_v_idx ON public.items USING hnsw (v vector_cosine_ops) WITH (m='8', ef_construction='32')
> CREATE INDEX items_v_idx1 ON public.items USING ivfflat (v) WITH (lists='1')
SET hnsw.ef_search = 100;
SET ivfflat.probes = 0;
> ERROR 22023: 0 is outside the valid range for parameter "ivfflat.probes" (1 .. 32768)
SELECT id FROM items ORDER BY v <-> '[4,0,-5]' LIMIT 2;
> id
> 2
> 3
ALTER TABLE items ALTER v TYPE vector(4);
> ERROR 22000: expected 4 dimensions, not 3
CREATE DOMAIN pair AS vector(2);
SELECT '[1]'::pair;
> ERROR 22000: expected 2 dimensions, not 1
