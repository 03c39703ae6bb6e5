-- pg_trgm, fuzzystrmatch and unaccent.
SELECT similarity('a', 'b');
> ERROR 42883: function similarity(unknown, unknown) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 8
CREATE EXTENSION pg_trgm;
SELECT show_trgm('Two  wordS, é_9'), show_trgm(''), similarity('word', 'two words'), similarity('', '');
> show_trgm | show_trgm | similarity | similarity
> {"  9","  t","  w"," 9 "," tw"," wo","ds ",ord,rds,two,"wo ",wor} | {} | 0.36363637 | 0
SELECT a, word_similarity('word', a), strict_word_similarity('word', a), 'word' <% a, a %> 'word', 'word' <<% a,
  a %>> 'word', a % 'word', a <-> 'word', 'word' <<-> a, a <->> 'word', 'word' <<<-> a, a <->>> 'word'
FROM unnest('{two words,sword wo rd,WORD,"",x,wor word words}'::text[]) a;
> a | word_similarity | strict_word_similarity | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
> two words | 0.8 | 0.5714286 | t | t | t | t | t | 0.6363636 | 0.19999999 | 0.19999999 | 0.4285714 | 0.4285714
> sword wo rd | 1 | 0.5555556 | t | t | t | t | t | 0.5454545 | 0 | 0 | 0.44444442 | 0.44444442
> WORD | 1 | 1 | t | t | t | t | t | 0 | 0 | 0 | 0 | 0
>  | 0 | 0 | f | f | f | f | f | 1 | 1 | 1 | 1 | 1
> x | 0 | 0 | f | f | f | f | f | 1 | 1 | 1 | 1 | 1
> wor word words | 1 | 1 | t | t | t | t | t | 0.375 | 0 | 0 | 0 | 0
SELECT show_limit(), set_limit(0.9), show_limit(), 'word' % 'words';
> show_limit | set_limit | show_limit | ?column?
> 0.3 | 0.9 | 0.9 | f
SHOW pg_trgm.similarity_threshold;
> pg_trgm.similarity_threshold
> 0.9
SET pg_trgm.word_similarity_threshold = 0.9;
SELECT 'word' <% 'two words';
> ?column?
> f
SET pg_trgm.word_similarity_threshold = 2;
> ERROR 22023: 2 is outside the valid range for parameter "pg_trgm.word_similarity_threshold" (0 .. 1)
SELECT set_limit(-1);
> ERROR 22023: -1 is outside the valid range for parameter "pg_trgm.similarity_threshold" (0 .. 1)
RESET pg_trgm.similarity_threshold;
SELECT show_limit();
> show_limit
> 0.3
CREATE TABLE notes (body varchar(40));
CREATE INDEX by_gin ON notes USING gin (body gin_trgm_ops);
CREATE INDEX by_gist ON notes USING gist (lower(body) gist_trgm_ops (siglen = 32));
CREATE INDEX ON notes USING gist (body gist_trgm_ops (siglen = 0));
> ERROR 22023: value 0 out of bounds for option "siglen"
> DETAIL: Valid values are between "1" and "2024".
CREATE INDEX ON notes USING gist (body gist_trgm_ops (width = 1));
> ERROR 22023: unrecognized parameter "width"
CREATE INDEX ON notes (body text_ops (siglen = 1));
> ERROR 22023: operator class text_ops has no options
CREATE INDEX ON notes USING gin (body);
> ERROR 42704: data type character varying has no default operator class for access method "gin"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
SELECT indexdef FROM pg_indexes WHERE tablename = 'notes' ORDER BY 1;
> indexdef
> CREATE INDEX by_gin ON public.notes USING gin (body gin_trgm_ops)
> CREATE INDEX by_gist ON public.notes USING gist (lower((body)::text) gist_trgm_ops (siglen='32'))
DO $$ BEGIN DROP EXTENSION pg_trgm; EXCEPTION WHEN dependent_objects_still_exist THEN RAISE NOTICE 'in use'; END $$;
> NOTICE 00000: in use
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
CREATE EXTENSION fuzzystrmatch;
SELECT levenshtein('kitten', 'sitting'), levenshtein('é', ''), levenshtein('flaw', 'lawn', 2, 3, 7),
  levenshtein_less_equal('kitten', 'sitting', 5), levenshtein_less_equal('kitten', 'sitting', 1) > 1;
> levenshtein | levenshtein | levenshtein | levenshtein_less_equal | ?column?
> 3 | 1 | 5 | 3 | t
SELECT levenshtein(repeat('a', 256), 'b');
> ERROR 22023: levenshtein argument exceeds maximum length of 255 characters
SELECT a, soundex(a), difference(a, 'Robert'), metaphone(a, 8), dmetaphone(a), dmetaphone_alt(a)
FROM unnest('{Rupert,Ashcraft,Thompson,Knight,Schwarz,Xavier,Whitlaugh,judge,Macchia,Achtung,Gumbo,matches,Christ,Filipowicz,Cabrillo,Jose,Tagliaro,sugar,Müller,"de la Cruz",42,""}'::text[]) a;
> a | soundex | difference | metaphone | dmetaphone | dmetaphone_alt
> Rupert | R163 | 4 | RPRT | RPRT | RPRT
> Ashcraft | A226 | 0 | AXKRFT | AXKR | AXKR
> Thompson | T512 | 0 | 0MPSN | TMPS | TMPS
> Knight | K523 | 1 | NFT | NT | NT
> Schwarz | S620 | 0 | XWRS | XRS | XFRT
> Xavier | X160 | 2 | SFR | SF | SFR
> Whitlaugh | W342 | 0 | HTLF | ATLF | ATLF
> judge | J320 | 0 | JJ | JJ | AJ
> Macchia | M200 | 0 | MKX | MX | MX
> Achtung | A235 | 0 | AXTNK | AKTN | AKTN
> Gumbo | G510 | 0 | KM | KMP | KMP
> matches | M322 | 0 | MTXS | MXS | MXS
> Christ | C623 | 1 | KRST | KRST | KRST
> Filipowicz | F412 | 0 | FLPWKS | FLPT | FLPF
> Cabrillo | C164 | 2 | KBRL | KPRL | KPR
> Jose | J200 | 0 | JS | HS | HS
> Tagliaro | T246 | 0 | TKLR | TKLR | TLR
> sugar | S260 | 1 | SKR | XKR | SKR
> Müller | M460 | 1 | MLR | MLR | MLR
> de la Cruz | D426 | 0 | TLKRS | TLKR | TLKR
> 42 |  | 0 |  |  |
>  |  | 0 |  |  |
SELECT metaphone('a', 0);
> ERROR 2200F: output cannot be empty string
CREATE EXTENSION unaccent;
SELECT unaccent('Hôtel Straße Łódź Œuvre «ǅ» 2¾ ёж 日本 한글 ﬁ'), unaccent(U&'e\0301');
> unaccent | unaccent
> Hotel Strasse Lodz OEuvre <<Dz>> 2 3/4 еж 日本 한글 fi | e
CREATE FUNCTION plain(text) RETURNS text IMMUTABLE RETURN public.unaccent('public.unaccent', $1);
SELECT plain('é'), pg_get_function_sqlbody('plain'::regproc);
> plain | pg_get_function_sqlbody
> e | RETURN unaccent('unaccent'::regdictionary, $1)
SELECT md5(string_agg(unaccent(chr(n)), '|')) FROM generate_series(1, 12000) n;
> md5
> 6f0da3709766bfc0493ccf22e455f1c8
