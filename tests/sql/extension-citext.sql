CREATE EXTENSION citext;
CREATE TABLE users (name citext PRIMARY KEY, tags citext[]);
INSERT INTO users VALUES ('bob', '{Red}'), ('Alice', '{RED,blue}'), ('CAROL', NULL);
> (3)
INSERT INTO users VALUES ('BOB');
> ERROR 23505: duplicate key value violates unique constraint "users_pkey"
> DETAIL: Key (name)=(BOB) already exists.
> NAMES: public, users, users_pkey
INSERT INTO users VALUES ('BOB', '{}') ON CONFLICT (name) DO UPDATE SET tags = '{red,x}' RETURNING *;
> name | tags
> bob | {red,x}
SELECT name FROM users ORDER BY name;
> name
> Alice
> bob
> CAROL
SELECT min(name), max(name), pg_typeof(max(name)), min(tags) FROM users;
> min | max | pg_typeof | min
> Alice | CAROL | citext | {RED,blue}
SELECT name, max(name) OVER (ORDER BY name::text) FROM users ORDER BY 1;
> name | max
> Alice | Alice
> bob | CAROL
> CAROL | CAROL
SELECT greatest('a'::citext, 'B'), least('a'::citext, 'B'), nullif('a'::citext, 'A'), 'é'::citext = 'É';
> greatest | least | nullif | ?column?
> B | a | NULL | f
SELECT name FROM users EXCEPT SELECT 'BOB' ORDER BY 1;
> name
> Alice
> CAROL
SELECT name::text FROM (SELECT name FROM users INTERSECT ALL VALUES ('bob'::citext), ('BOB'), ('x')) s;
> name
> bob
SELECT count(*) FROM (SELECT name FROM users UNION SELECT 'BOB') s;
> count
> 3
WITH RECURSIVE r(a) AS (SELECT 'a'::citext UNION SELECT upper(a)::citext FROM r) TABLE r;
> a
> a
SELECT name, tags @> '{red}', tags && '{BLUE}', array_position(tags, 'Blue'), array_remove(tags, 'rED'), 'X' = ANY (tags)
FROM users ORDER BY 1;
> name | ?column? | ?column? | array_position | array_remove | ?column?
> Alice | t | t | 2 | {blue} | f
> bob | t | f | NULL | {x} | t
> CAROL | NULL | NULL | NULL | NULL | NULL
SET enable_seqscan = off;
SELECT min(name), max(name) FROM users;
> min | max
> Alice | CAROL
SELECT name FROM users WHERE name = 'carol' OR name IN ('ALICE', 'x') ORDER BY 1;
> name
> Alice
> CAROL
SELECT name FROM users WHERE name LIKE 'B%';
> name
> bob
SELECT name FROM users WHERE name ~ '^car';
> name
> CAROL
SELECT name FROM users WHERE name::text LIKE 'C%';
> name
> CAROL
SELECT name FROM users WHERE name = 'BOB'::text;
> name
SELECT name FROM users WHERE name > 'B' ORDER BY name DESC;
> name
> CAROL
> bob
RESET enable_seqscan;
CREATE TABLE posts (author citext REFERENCES users ON DELETE CASCADE);
INSERT INTO posts VALUES ('ALICE'), ('alice'), ('Bob');
> (3)
INSERT INTO posts VALUES ('dave');
> ERROR 23503: insert or update on table "posts" violates foreign key constraint "posts_author_fkey"
> DETAIL: Key (author)=(dave) is not present in table "users".
> NAMES: public, posts, posts_author_fkey
ANALYZE users, posts;
SELECT name, count(*) FROM users JOIN posts ON author = name WHERE author NOT LIKE 'x%' GROUP BY name ORDER BY 1;
> name | count
> Alice | 2
> bob | 1
DELETE FROM users WHERE name = 'aLICE';
> (1)
TABLE posts;
> author
> Bob
CREATE INDEX ON posts (author citext_pattern_ops);
CREATE INDEX ON posts USING hash (author);
SELECT indexdef FROM pg_indexes WHERE tablename = 'posts' ORDER BY 1;
> indexdef
> CREATE INDEX posts_author_idx ON public.posts USING btree (author citext_pattern_ops)
> CREATE INDEX posts_author_idx1 ON public.posts USING hash (author)
SELECT strpos(a, 'B'), replace(a, 'B.', '-'), split_part(a, 'B', 2), translate(a, 'Ac', 'xy'), regexp_match(a, 'B(.)'),
  regexp_replace(a, 'b', '_', 'g'), regexp_replace(a, 'B', '_', 'c'), regexp_split_to_array(a, 'C'), a ~<~ 'B', a || 'x'
FROM (SELECT 'ab.cABC'::citext a) s;
> strpos | replace | split_part | translate | regexp_match | regexp_replace | regexp_replace | regexp_split_to_array | ?column? | ?column?
> 2 | a-cABC | .cA | xb.yxBy | {.} | a_.cA_C | ab.cA_C | {ab.,AB,""} | t | ab.cABCx
SELECT regexp_matches('aBab'::citext, 'b', 'g'), regexp_split_to_table('aBab'::citext, 'b');
> regexp_matches | regexp_split_to_table
> {B} | a
> {b} | a
> NULL |
SELECT true::citext, 'a  '::char(3)::citext || '|', '10.0.0.1'::inet::citext, 'a'::citext::char(2), 12::citext, citext_hash('A');
> citext | ?column? | citext | bpchar | citext | citext_hash
> true | a| | 10.0.0.1/32 | a  | 12 | 1075015857
CREATE DOMAIN email AS citext CHECK (VALUE ~ '^[a-z]+@');
SELECT 'A@b'::email = 'a@B', max(a) FROM unnest('{a@,B@}'::email[]) a;
> ?column? | max
> t | B@
DO $$ BEGIN DROP EXTENSION citext; EXCEPTION WHEN dependent_objects_still_exist THEN RAISE NOTICE 'in use'; END $$;
> NOTICE 00000: in use
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
SELECT citext('A') = 'a', citext(true);
> ?column? | citext
> t | true
CREATE VIEW v AS SELECT max(name) FROM users WHERE name IN (SELECT author FROM posts) AND (name, 1) > ('a', 1);
SET search_path = '';
SELECT pg_get_viewdef('public.v');
> pg_get_viewdef
>  SELECT public.max(name) AS max
>    FROM public.users
>   WHERE ((name OPERATOR(public.=) ANY ( SELECT posts.author
>            FROM public.posts)) AND (ROW(name, 1) OPERATOR(public.>) ROW('a'::public.citext, 1)));
