INSERT INTO posts VALUES ('of hunden', 'e', 'e');
> (1)
TABLE posts;
> body | query | given | filled | generated
> the katzen | 'a':*B <2> !'b' | 'c' & 'd' | 'a':1A,7 'b' | 'katzen':2 'the':1 | 'katz':2
> of hunden | 'e' | 'e' | 'hunden':2 'of':1 | 'hund':2
INSERT INTO posts (query) VALUES ('a <2> !b | c & d');
> ERROR 23505: duplicate key value violates unique constraint "posts_query_key"
> DETAIL: Key (query)=('a' <2> !'b' | 'c' & 'd') already exists.
> NAMES: public, posts, posts_query_key
INSERT INTO posts (given) VALUES ('b a:7,1A');
> ERROR 23505: duplicate key value violates unique constraint "posts_given_key"
> DETAIL: Key (given)=('a':1A,7 'b') already exists.
> NAMES: public, posts, posts_given_key
SELECT obj_description('own'::regconfig, 'pg_ts_config'), dictinitoption FROM pg_ts_dict WHERE dictname = 'stops';
> obj_description | dictinitoption
> mixed | stopwords = 'english', accept = 'false'
DROP TEXT SEARCH DICTIONARY stops;
> ERROR 2BP01: cannot drop text search dictionary stops because other objects depend on it
> DETAIL: text search configuration own depends on text search dictionary stops
> column generated of table posts depends on text search configuration own
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
