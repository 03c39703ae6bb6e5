TABLE t;
> name | path | pattern | words | pairs | query | box | place | v | h | at
> Ada | a.b-c | a.*{1} | a & !z | "a"=>"1", "b"=>NULL | 1 | !2 | (1, 2),(0, 3) | (6378168, 0, 0) | [1,-2.5] | {[0.099975586]} | NULL
TABLE seen;
> max | avg
> Ada | [1,-2.5]
SELECT indexdef FROM pg_indexes WHERE indexname IN ('trigrams', 'neighbours') ORDER BY 1;
> indexdef
> CREATE INDEX neighbours ON public.t USING hnsw (v vector_l2_ops) WITH (m='4')
> CREATE INDEX trigrams ON public.t USING gist (name x.gist_trgm_ops (siglen='8'))
SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgname = 'stamp';
> pg_get_triggerdef
> CREATE TRIGGER stamp BEFORE UPDATE ON public.t FOR EACH ROW EXECUTE FUNCTION x.moddatetime('at')
INSERT INTO t (name) VALUES ('ADA');
> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
> DETAIL: Key (name)=(ADA) already exists.
> NAMES: public, t, t_pkey
INSERT INTO t (name, path) VALUES ('b', 'a.b-c');
> ERROR 23505: duplicate key value violates unique constraint "t_path_key"
> DETAIL: Key (path)=(a.b-c) already exists.
> NAMES: public, t, t_path_key
INSERT INTO t (name, pairs) VALUES ('b', 'b=>NULL, a=>1');
> ERROR 23505: duplicate key value violates unique constraint "t_pairs_key"
> DETAIL: Key (pairs)=("a"=>"1", "b"=>NULL) already exists.
> NAMES: public, t, t_pairs_key
INSERT INTO t (name, box) VALUES ('b', '(0,2),(1,3)');
> ERROR 23505: duplicate key value violates unique constraint "t_box_key"
> DETAIL: Key (box)=((0, 2),(1, 3)) already exists.
> NAMES: public, t, t_box_key
INSERT INTO t (name, v) VALUES ('b', '[1,-2.5]');
> ERROR 23505: duplicate key value violates unique constraint "t_v_key"
> DETAIL: Key (v)=([1,-2.5]) already exists.
> NAMES: public, t, t_v_key
INSERT INTO t (name, v) VALUES ('b', '[1]');
> ERROR 22000: expected 2 dimensions, not 1
UPDATE t SET query = '3' RETURNING at = now(), path @ words, latitude(place);
> ?column? | ?column? | latitude
> t | t | 0
