-- The text of a tsvector.
SELECT 'b:3,1A,3C a ''it''''s'' c\ d a:20000'::tsvector, ''::tsvector, 'a:1 b:2'::tsvector || 'a:1B c' AS joined;
> tsvector | tsvector | joined
> 'a':16383 'b':1A,3C 'c d' 'it''s' |  | 'a':1,3B 'b':2 'c'
SELECT 'a:0'::tsvector;
> ERROR 42601: wrong position info in tsvector: "a:0"
> POSITION: 8
SELECT 'a:1AB'::tsvector;
> ERROR 42601: syntax error in tsvector: "a:1AB"
> POSITION: 8
SELECT '''a'::tsvector;
> ERROR 42601: syntax error in tsvector: "'a"
> POSITION: 8
SELECT 'a\'::tsvector;
> ERROR 42601: there is no escaped character: "a\"
> POSITION: 8
SELECT repeat('x', 2047)::tsvector;
> ERROR 54000: word is too long (2047 bytes, max 2046 bytes)
SELECT array_agg(v ORDER BY v) FROM unnest('{a,b,ab,a:1,a:2,a:1A,"a:1,2","a b","a bc","ab c",""}'::tsvector[]) v;
> array_agg
> {"",'a','b','ab','a':2,'a':1A,'a':1,"'a' 'b'","'a' 'bc'","'ab' 'c'","'a':1,2"}

-- The text of a tsquery.
SELECT 'a:*ba & !(b | c) <2> d'::tsquery, 'a <-> (b <-> c) | !!d'::tsquery, '(a | b) & c & (d & e)'::tsquery;
> tsquery | tsquery | tsquery
> 'a':*AB & !( 'b' | 'c' ) <2> 'd' | 'a' <-> ( 'b' <-> 'c' ) | !!'d' | ( 'a' | 'b' ) & 'c' & 'd' & 'e'
SELECT 'a &'::tsquery;
> ERROR 42601: no operand in tsquery: "a &"
> POSITION: 8
SELECT 'a b'::tsquery;
> ERROR 42601: syntax error in tsquery: "a b"
> POSITION: 8
SELECT '(a'::tsquery;
> ERROR 42601: syntax error in tsquery: "(a"
> POSITION: 8
SELECT 'a <16385> b'::tsquery;
> ERROR 22023: distance in phrase operator must be an integer value between zero and 16384 inclusive
> POSITION: 8
SELECT array_agg(q ORDER BY q) FROM unnest('{a,b,c,d,e,ab,a&b,a|b,a<->b,a<2>b,b&a,c&a,!a,!!a}'::tsquery[]) q;
> array_agg
> {'d','a','e','c','b','ab',!'a',!!'a',"'a' <2> 'b'","'a' <-> 'b'","'a' | 'b'","'c' & 'a'","'b' & 'a'","'a' & 'b'"}
SELECT 'a:*'::tsquery = 'a:B' AS equal, 'a & b'::tsquery @> 'b' AS contains, 'a'::tsquery <@ 'b' AS contained;
> equal | contains | contained
> t | t | f
SELECT 'a'::tsquery && 'b | c', 'a'::tsquery || !! 'b'::tsquery, tsquery_phrase('a', 'b', 3), querytree('a & !b'), querytree('a | !b');
> ?column? | ?column? | tsquery_phrase | querytree | querytree
> 'a' & ( 'b' | 'c' ) | 'a' | !'b' | 'a' <3> 'b' | 'a' | T
SELECT ts_rewrite('a & b & c | d', 'c & a', 'x <-> y'), ts_rewrite('a & !b', 'b', 'b | c');
> ts_rewrite | ts_rewrite
> 'd' | 'b' & 'x' <-> 'y' | 'a' & !( 'b' | 'c' )
SELECT ts_rewrite('a & b', $$VALUES ('a'::tsquery, 'c | d'::tsquery), ('d', 'e')$$);
> ts_rewrite
> 'b' & ( 'c' | 'e' )

-- Matches.
SELECT q, 'a:1A b:2 c:3,5 cd:6'::tsvector @@ q AS placed, q @@ 'a b c cd'::tsvector AS stripped
FROM unnest('{a:A,a:B,x|!y,a<->b,b<->a,a<2>c,c<->c:*,!a<->c,!a<->b,!x<->!y,(a|b)<->c,a<->(b&c),!(a<->b)}'::tsquery[]) q;
> q | placed | stripped
> 'a':A | t | t
> 'a':B | f | t
> 'x' | !'y' | t | t
> 'a' <-> 'b' | t | f
> 'b' <-> 'a' | f | f
> 'a' <2> 'c' | t | f
> 'c' <-> 'c':* | t | f
> !'a' <-> 'c' | t | f
> !'a' <-> 'b' | f | f
> !'x' <-> !'y' | t | t
> ( 'a' | 'b' ) <-> 'c' | t | f
> 'a' <-> ( 'b' & 'c' ) | f | f
> !( 'a' <-> 'b' ) | f | t
SELECT 'The fat rats' @@ 'rat'::text AS by_text, 'The fat rats'::text @@ 'fat <-> rat'::tsquery AS by_query;
> by_text | by_query
> t | t

-- Editing.
SELECT strip(v), length(v), setweight(v, 'b'), setweight(v, 'A', '{b}'), ts_delete(v, 'a'), ts_filter(v, '{c}'), tsvector_to_array(v)
FROM CAST('a:1C,2 b:3 c' AS tsvector) v;
> strip | length | setweight | setweight | ts_delete | ts_filter | tsvector_to_array
> 'a' 'b' 'c' | 3 | 'a':1B,2B 'b':3B 'c' | 'a':1C,2 'b':3A 'c' | 'b':3 'c' | 'a':1C | {a,b,c}
SELECT * FROM unnest('a:1C,2 b'::tsvector);
> lexeme | positions | weights
> a | {1,2} | {C,D}
> b | NULL | NULL
SELECT setweight('a', 'x');
> ERROR 22023: unrecognized weight: "x"
SELECT array_to_tsvector('{b,a,b}');
> array_to_tsvector
> 'a' 'b'
SELECT array_to_tsvector('{a,""}');
> ERROR 2200F: lexeme array may not contain empty strings
SELECT * FROM ts_stat($$VALUES ('a:1,2A b'::tsvector), ('a:3'), (NULL)$$) ORDER BY 1;
> word | ndoc | nentry
> a | 2 | 3
> b | 1 | 1
SELECT * FROM ts_stat('SELECT 1');
> ERROR 22023: ts_stat query must return one tsvector column

-- The parser.
SELECT string_agg(alias || ' ' || token, ', ') FROM ts_debug('simple',
    'word café r2d2 me@example.com https://example.com:80/a?b=c ftp.example.org -1.5e3 1.2.3 3.14 -7 42') WHERE alias <> 'blank';
> string_agg
> asciiword word, word café, numword r2d2, email me@example.com, protocol https://, url example.com:80/a?b=c, host example.com:80, url_path /a?b=c, host ftp.example.org, sfloat -1.5e3, version 1.2.3, float 3.14, int -7, uint 42
SELECT string_agg(alias || ' ' || token, ', ') FROM ts_debug('simple',
    'well-known naïve-ish a1-b a-b-1 /usr/lib ../x a.c &amp; <a href="x>y">z</a><script>no</script><!-- c -->') WHERE alias <> 'blank';
> string_agg
> asciihword well-known, hword_asciipart well, hword_asciipart known, hword naïve-ish, hword_part naïve, hword_asciipart ish, numhword a1-b, hword_numpart a1, hword_asciipart b, asciihword a-b, hword_asciipart a, hword_asciipart b, uint 1, file /usr/lib, file /x, file a.c, entity &amp;, tag <a href="x>y">, asciiword z, tag </a>, tag <script>, tag </script>, tag <!-- c -->
SELECT * FROM ts_debug('english', 'The rats');
> alias | description | token | dictionaries | dictionary | lexemes
> asciiword | Word, all ASCII | The | {english_stem} | english_stem | {}
> blank | Space symbols |   | {} | NULL | NULL
> asciiword | Word, all ASCII | rats | {english_stem} | english_stem | {rat}
SELECT * FROM ts_parse('none', 'a');
> ERROR 42704: text search parser "none" does not exist

-- Dictionaries, in the versions that PostgreSQL has.
SELECT to_tsvector('english', 'The skies added a University''s organization this evening'), to_tsvector('simple', 'The ÉTÉ');
> to_tsvector | to_tsvector
> 'add':3 'even':9 'organ':7 'sky':2 'univers':5 | 'the':1 'ÉtÉ':2
SELECT to_tsvector('german', 'Die Lehrerinnen bezweifeln gebildete Systeme, Ergebnisse und Quellen der Freundlichkeit in Koeln');
> to_tsvector
> 'bezweifel':3 'ergebnis':6 'freundlich':10 'gebildet':4 'koln':12 'lehr':2 'quell':8 'system':5
SELECT to_tsvector('french', 'les bijoux archaïques'), to_tsvector('dutch', 'de lichamelijke'), to_tsvector('russian', 'и книги books');
> to_tsvector | to_tsvector | to_tsvector
> 'archa':3 'bijoux':2 'le':1 | 'licham':2 | 'book':3 'книг':2
SELECT to_tsvector('swedish', 'spelet barnröst'), to_tsvector('spanish', 'la coronacion'), to_tsvector('italian', 'gli abbandonati');
> to_tsvector | to_tsvector | to_tsvector
> 'barnrös':2 'spelet':1 | 'coronacion':2 | 'abbandon':2
SELECT ts_lexize('turkish_stem', 'larında');
> ts_lexize
> {larında}
SELECT count(*), count(DISTINCT to_tsvector(oid::regconfig, 'organisations')::text) FROM pg_ts_config;
> count | count
> 30 | 4
SELECT ts_lexize('english_stem', 'the'), ts_lexize('english_stem', 'Rats'), to_tsvector(repeat('x', 2047) || ' y');
> NOTICE 54000: word is too long to be indexed
> DETAIL: Words longer than 2047 characters are ignored.
> ts_lexize | ts_lexize | to_tsvector
> {} | {rat} | 'y':1
SELECT to_tsvector('{"b": "fat rats", "a": ["the cat", 1]}'::json), jsonb_to_tsvector('{"b": true, "c": [1.50, "x"]}', '["key", "numeric"]');
> to_tsvector | jsonb_to_tsvector
> 'cat':5 'fat':1 'rat':2 | '1.50':5 'b':1 'c':3
SELECT jsonb_to_tsvector('{}', '"odd"');
> ERROR 22023: wrong flag in flag array: "odd"
> HINT: Possible values are: "string", "numeric", "boolean", "key", and "all".

-- Queries from words.
SELECT to_tsquery('Rats:A* & !(the | cats) <-> of <-> ''well-known one'''), plainto_tsquery('The fat & rats'), phraseto_tsquery('cat in the hat');
> to_tsquery | plainto_tsquery | phraseto_tsquery
> 'rat':*A & !'cat' <2> ( 'well-known' <-> 'well' <-> 'known' <-> 'one' ) | 'fat' & 'rat' | 'cat' <3> 'hat'
SELECT websearch_to_tsquery('"fat rats" or -cat (dog) or'), websearch_to_tsquery('a:b "x - ');
> websearch_to_tsquery | websearch_to_tsquery
> 'fat' <-> 'rat' | !'cat' & 'dog' | 'b' & 'x'
SELECT to_tsquery('the'), to_tsquery(' ');
> NOTICE 00000: text-search query contains only stop words or doesn't contain lexemes, ignored
> NOTICE 00000: text-search query doesn't contain lexemes: " "
> to_tsquery | to_tsquery
>  |

-- Ranks.
SELECT n, ts_rank(v, 'a | b:*', n), ts_rank(v, 'a & c', n), ts_rank_cd(v, 'a & c', n), ts_rank_cd('{1,.5,.3,.2}', v, 'a <-> b:*', n)
FROM CAST('a:1A,5,9 b:2 bb:6B c:4,12C d' AS tsvector) v, unnest('{0,1,2,4,8,16,32}'::int[]) n;
> n | ts_rank | ts_rank | ts_rank_cd | ts_rank_cd
> 0 | 0.46692178 | 0.6219479 | 0.20505051 | 0.7948718
> 1 | 0.14729743 | 0.19620271 | 0.09332251 | 0.36176175
> 2 | 0.058365222 | 0.077743486 | 0.025631314 | 0.099358976
> 4 | 0.46692178 | 0.6219479 | 0.04556678 | 0.099358976
> 8 | 0.093384355 | 0.124389574 | 0.0410101 | 0.15897436
> 16 | 0.18063 | 0.24060228 | 0.079324365 | 0.3074984
> 32 | 0.3183004 | 0.3834574 | 0.17015927 | 0.44285715
SELECT ts_rank('{2,0,0,0}', 'a', 'a');
> ERROR 42725: function ts_rank(unknown, unknown, unknown) is not unique
> HINT: Could not choose a best candidate function. You might need to add explicit type casts.
> POSITION: 8

-- Headlines.
SELECT ts_headline('Far out on the <i>well-known</i> river a heron stood in the reeds, and watched a small fish swim by. ' ||
    'At last the heron caught the fish and flew home.', q, o)
FROM (VALUES ('heron & fish'::tsquery, 'MinWords=3, MaxWords=8'), ('heron | river', 'MaxFragments=2 MaxWords=4 MinWords=1'),
    ('known', 'HighlightAll=on, StartSel="[", StopSel='']'''), ('owl', 'MinWords=2, MaxWords=3')) t (q, o);
> ts_headline
> <b>fish</b> swim by. At last the <b>heron</b>
> known  <b>river</b> a <b>heron</b> ... <b>heron</b> caught the fish
> Far out on the <i>well-[known]</i> river a heron stood in the reeds, and watched a small fish swim by. At last the heron caught the fish and flew home.
> Far out
SELECT ts_headline('simple', 'ab, cats, b ipsum cats, ab dolor cats 12, b. amet, ab well lorem cats', 'cats:* | b <-> c & c:*', 'MinWords=6, MaxWords=9, ShortWord=0, MaxFragments=2');
> ts_headline
> ab, <b>cats</b>, <b>b</b> ipsum <b>cats</b>, ab dolor ... <b>cats</b> 12, <b>b</b>. amet, ab well lorem <b>cats</b>
SELECT ts_headline('{"a": ["fat rats", 1]}'::json, 'rat'), ts_headline('{"a": "fat rats"}'::jsonb, 'fat');
> ts_headline | ts_headline
> {"a":["fat <b>rats</b>",1]} | {"a": "<b>fat</b> rats"}
SELECT ts_headline('a', 'a', 'MinWords=40');
> ERROR 42725: function ts_headline(unknown, unknown, unknown) is not unique
> HINT: Could not choose a best candidate function. You might need to add explicit type casts.
> POSITION: 8
SELECT ts_headline('a', 'a', 'MinWords');
> ERROR 42725: function ts_headline(unknown, unknown, unknown) is not unique
> HINT: Could not choose a best candidate function. You might need to add explicit type casts.
> POSITION: 8

-- The default configuration.
SET default_text_search_config = none;
> ERROR 22023: invalid value for parameter "default_text_search_config": "none"
SET default_text_search_config = simple;
SELECT current_setting('default_text_search_config'), get_current_ts_config(), to_tsvector('The rats');
> current_setting | get_current_ts_config | to_tsvector
> pg_catalog.simple | simple | 'rats':2 'the':1
RESET default_text_search_config;

-- Tables, indexes and triggers.
CREATE TABLE posts (id int, body text, language regconfig DEFAULT 'simple', fixed tsvector, chosen tsvector,
    generated tsvector GENERATED ALWAYS AS (to_tsvector('english', body)) STORED);
CREATE INDEX ON posts USING gin (to_tsvector('english', body));
CREATE INDEX ON posts USING gist (generated);
CREATE INDEX ON posts USING gin (to_tsvector(body));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
CREATE TRIGGER a BEFORE INSERT OR UPDATE ON posts FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger(fixed, 'pg_catalog.english', body);
CREATE TRIGGER b BEFORE INSERT OR UPDATE ON posts FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger_column(chosen, language, body, body);
INSERT INTO posts (id, body) VALUES (1, 'The rats'), (2, NULL) RETURNING *;
> id | body | language | fixed | chosen | generated
> 1 | The rats | simple | 'rat':2 | 'rats':2,4 'the':1,3 | 'rat':2
> 2 | NULL | simple |  |  | NULL
UPDATE posts SET fixed = 'kept' WHERE generated @@ 'rat' RETURNING fixed;
> fixed
> 'kept'
UPDATE posts SET body = 'cats', language = NULL;
> ERROR 22004: configuration column "language" must not be null
SELECT pg_get_triggerdef(oid), tgfoid::regproc FROM pg_trigger WHERE tgrelid = 'posts'::regclass ORDER BY tgname;
> pg_get_triggerdef | tgfoid
> CREATE TRIGGER a BEFORE INSERT OR UPDATE ON public.posts FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger('fixed', 'pg_catalog.english', 'body') | tsvector_update_trigger
> CREATE TRIGGER b BEFORE INSERT OR UPDATE ON public.posts FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger_column('chosen', 'language', 'body', 'body') | tsvector_update_trigger_column
SELECT indexdef FROM pg_indexes WHERE tablename = 'posts' ORDER BY 1;
> indexdef
> CREATE INDEX posts_generated_idx ON public.posts USING gist (generated)
> CREATE INDEX posts_to_tsvector_idx ON public.posts USING gin (to_tsvector('english'::regconfig, body))
CREATE TABLE saved (q tsquery PRIMARY KEY, v tsvector UNIQUE);
INSERT INTO saved VALUES ('a:* & b', 'a:1'), ('b', 'a:2');
> (2)
INSERT INTO saved VALUES ('a & b:A', 'c');
> ERROR 23505: duplicate key value violates unique constraint "saved_pkey"
> DETAIL: Key (q)=('a' & 'b':A) already exists.
> NAMES: public, saved, saved_pkey
SELECT * FROM saved WHERE q = 'a & b' AND v > 'a:2';
> q | v
> 'a':* & 'b' | 'a':1

-- Configurations and dictionaries of a user.
CREATE TEXT SEARCH DICTIONARY stops (TEMPLATE = pg_catalog.simple, STOPWORDS = english, ACCEPT = false);
CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, LANGUAGE = 'german');
CREATE TEXT SEARCH DICTIONARY bad (TEMPLATE = snowball);
> ERROR 22023: missing Language parameter
CREATE TEXT SEARCH DICTIONARY bad (TEMPLATE = simple, LANGUAGE = english);
> ERROR 22023: unrecognized simple dictionary parameter: "language"
CREATE TEXT SEARCH DICTIONARY bad (LANGUAGE = english);
> ERROR 42P17: text search template is required
CREATE TEXT SEARCH CONFIGURATION own (PARSER = pg_catalog."default");
CREATE TEXT SEARCH CONFIGURATION copied (COPY = english);
CREATE TEXT SEARCH CONFIGURATION bad (COPY = english, PARSER = default);
> ERROR 42601: cannot specify both PARSER and COPY options
ALTER TEXT SEARCH CONFIGURATION own ADD MAPPING FOR asciiword, uint WITH stops, stems;
ALTER TEXT SEARCH CONFIGURATION own ADD MAPPING FOR verb WITH stops;
> ERROR 22023: token type "verb" does not exist
ALTER TEXT SEARCH CONFIGURATION own DROP MAPPING IF EXISTS FOR uint, tag;
> NOTICE 00000: mapping for token type "tag" does not exist, skipping
ALTER TEXT SEARCH CONFIGURATION copied ALTER MAPPING REPLACE english_stem WITH stems;
ALTER TEXT SEARCH CONFIGURATION copied ALTER MAPPING FOR uint WITH stops;
SELECT to_tsvector('own', 'the 7 katzen'), to_tsvector('copied', 'the 7 katzen');
> to_tsvector | to_tsvector
> 'katz':2 | 'katz':2 'the':1
ALTER TEXT SEARCH DICTIONARY stops (stopwords, accept = 1);
SELECT to_tsvector('own', 'the 7 katzen');
> to_tsvector
> 'katzen':2 'the':1
SELECT dictname, dictinitoption FROM pg_ts_dict WHERE dictname IN ('stops', 'stems', 'english_stem') ORDER BY 1;
> dictname | dictinitoption
> english_stem | language = 'english', stopwords = 'english'
> stems | language = 'german'
> stops | accept = 1
SELECT maptokentype, mapseqno, mapdict::regdictionary FROM pg_ts_config_map WHERE mapcfg = 'own'::regconfig ORDER BY 1, 2;
> maptokentype | mapseqno | mapdict
> 1 | 1 | stops
> 1 | 2 | stems
COMMENT ON TEXT SEARCH CONFIGURATION own IS 'mine';
CREATE SCHEMA words;
ALTER TEXT SEARCH CONFIGURATION own RENAME TO copied;
> ERROR 42710: text search configuration "copied" already exists in schema "public"
ALTER TEXT SEARCH CONFIGURATION own SET SCHEMA words;
SELECT oid::regconfig, obj_description(oid, 'pg_ts_config'), pg_ts_config_is_visible(oid) FROM pg_ts_config WHERE cfgname IN ('own', 'dutch') ORDER BY cfgname;
> oid | obj_description | pg_ts_config_is_visible
> dutch | configuration for dutch language | t
> words.own | mine | f
CREATE INDEX by_own ON posts USING gin (to_tsvector('words.own', body));
SELECT pg_get_indexdef('by_own'::regclass);
> pg_get_indexdef
> CREATE INDEX by_own ON public.posts USING gin (to_tsvector('words.own'::regconfig, body))
CREATE ROLE r_reader;
SET ROLE r_reader;
ALTER TEXT SEARCH DICTIONARY stops (accept = 0);
> ERROR 42501: must be owner of text search dictionary stops
DROP TEXT SEARCH CONFIGURATION copied;
> ERROR 42501: must be owner of text search configuration copied
RESET ROLE;
ALTER TEXT SEARCH DICTIONARY stops OWNER TO r_reader;
DROP ROLE r_reader;
> ERROR 2BP01: role "r_reader" cannot be dropped because some objects depend on it
> DETAIL: owner of text search dictionary stops
DROP TEXT SEARCH DICTIONARY stems;
> ERROR 2BP01: cannot drop text search dictionary stems because other objects depend on it
> DETAIL: text search configuration words.own depends on text search dictionary stems
> index by_own depends on text search configuration words.own
> text search configuration copied depends on text search dictionary stems
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP TEXT SEARCH DICTIONARY stems CASCADE;
> NOTICE 00000: drop cascades to 3 other objects
> DETAIL: drop cascades to text search configuration words.own
> drop cascades to index by_own
> drop cascades to text search configuration copied
DROP TEXT SEARCH CONFIGURATION IF EXISTS copied, nowhere.own;
> NOTICE 00000: text search configuration "copied" does not exist, skipping
> NOTICE 00000: schema "nowhere" does not exist, skipping
DROP OWNED BY r_reader;
DROP ROLE r_reader;
SELECT 'stops'::regdictionary;
> ERROR 42704: text search dictionary "stops" does not exist
> POSITION: 8
