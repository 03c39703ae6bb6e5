SELECT convert_to('表a', 'SJIS'), convert_to('中', 'gbk'), convert_to('中', 'big5'), convert_to('한', 'uhc'), convert_to('ї', 'koi8u');
> convert_to | convert_to | convert_to | convert_to | convert_to
> \x955c61 | \xd6d0 | \xa4a4 | \xc7d1 | \xa7
SELECT convert_from('\x955cb1', 'SJIS'), length('\x955cb1', 'SJIS'), length('\xc3a9', 'SQL_ASCII');
> convert_from | length | length
> 表ｱ | 2 | 2
SELECT convert('\xe9', 'LATIN1', 'UTF8'), convert('\xe9', 'LATIN1', 'SQL_ASCII'), convert('\xb9', 'LATIN2', 'WIN1250');
> convert | convert | convert
> \xc3a9 | \xe9 | \x9a
SELECT convert_from('\x81', 'SJIS');
> ERROR 22021: invalid byte sequence for encoding "SJIS": 0x81
SELECT convert_from('\x81', 'WIN1252');
> ERROR 22P05: character with byte sequence 0x81 in encoding "WIN1252" has no equivalent in encoding "UTF8"
SELECT convert('\xe9', 'SQL_ASCII', 'UTF8');
> ERROR 22021: invalid byte sequence for encoding "UTF8": 0xe9
SELECT n, pg_encoding_to_char(n), pg_encoding_max_length(n), pg_char_to_encoding(pg_encoding_to_char(n)) FROM generate_series(0, 42) n;
> n | pg_encoding_to_char | pg_encoding_max_length | pg_char_to_encoding
> 0 | SQL_ASCII | 1 | 0
> 1 | EUC_JP | 3 | 1
> 2 | EUC_CN | 3 | 2
> 3 | EUC_KR | 3 | 3
> 4 | EUC_TW | 4 | 4
> 5 | EUC_JIS_2004 | 3 | 5
> 6 | UTF8 | 4 | 6
> 7 | MULE_INTERNAL | 4 | 7
> 8 | LATIN1 | 1 | 8
> 9 | LATIN2 | 1 | 9
> 10 | LATIN3 | 1 | 10
> 11 | LATIN4 | 1 | 11
> 12 | LATIN5 | 1 | 12
> 13 | LATIN6 | 1 | 13
> 14 | LATIN7 | 1 | 14
> 15 | LATIN8 | 1 | 15
> 16 | LATIN9 | 1 | 16
> 17 | LATIN10 | 1 | 17
> 18 | WIN1256 | 1 | 18
> 19 | WIN1258 | 1 | 19
> 20 | WIN866 | 1 | 20
> 21 | WIN874 | 1 | 21
> 22 | KOI8R | 1 | 22
> 23 | WIN1251 | 1 | 23
> 24 | WIN1252 | 1 | 24
> 25 | ISO_8859_5 | 1 | 25
> 26 | ISO_8859_6 | 1 | 26
> 27 | ISO_8859_7 | 1 | 27
> 28 | ISO_8859_8 | 1 | 28
> 29 | WIN1250 | 1 | 29
> 30 | WIN1253 | 1 | 30
> 31 | WIN1254 | 1 | 31
> 32 | WIN1255 | 1 | 32
> 33 | WIN1257 | 1 | 33
> 34 | KOI8U | 1 | 34
> 35 | SJIS | 2 | 35
> 36 | BIG5 | 2 | 36
> 37 | GBK | 2 | 37
> 38 | UHC | 2 | 38
> 39 | GB18030 | 4 | 39
> 40 | JOHAB | 3 | 40
> 41 | SHIFT_JIS_2004 | 2 | 41
> 42 |  | NULL | -1
SET client_encoding = 'windows-1252';
SELECT pg_client_encoding(), length(string_agg(chr(233), '')) FROM generate_series(1, 2);
> pg_client_encoding | length
> WIN1252 | 2
SELECT chr(1046);
> ERROR 22P05: character with byte sequence 0xd0 0x96 in encoding "UTF8" has no equivalent in encoding "WIN1252"
RESET client_encoding;
SET client_encoding = 'nothing';
> ERROR 22023: invalid value for parameter "client_encoding": "nothing"
COPY (SELECT 1) TO STDOUT (ENCODING 'LATIN1');
> 1
-- Normal forms.
SELECT normalize(U&'a\0308') = U&'\00E4', length(normalize(U&'\00E4', NFD)), normalize(U&'\FB01', NFKC), normalize(NULL) IS NULL;
> ?column? | length | normalize | ?column?
> t | 2 | fi | t
SELECT U&'a\0308' IS NORMALIZED, U&'a\0308' IS NFD NORMALIZED, U&'\FB01' IS NOT NFKD NORMALIZED;
> is_normalized | is_normalized | ?column?
> f | t | t
SELECT is_normalized('a', 'other');
> ERROR 22023: invalid normalization form: other
CREATE VIEW normal AS SELECT normalize(t), normalize(t, NFD) AS d, t IS NORMALIZED AS a, t IS NOT NFKC NORMALIZED AS b FROM lower('a') t;
SELECT pg_get_viewdef('normal');
> pg_get_viewdef
>  SELECT NORMALIZE(t) AS "normalize",
>     NORMALIZE(t, NFD) AS d,
>     (t IS NORMALIZED) AS a,
>     (NOT (t IS NFKC NORMALIZED)) AS b
>    FROM lower('a'::text) t(t);
-- Backslashes in plain strings.
SET standard_conforming_strings = off;
SET escape_string_warning = off;
SELECT 'a\tb' = E'a\tb', 'a\\b', 'it\'s', E'\\';
> ?column? | ?column? | ?column? | ?column?
> t | a\b | it's | \
SELECT U&'a';
> ERROR 0A000: unsafe use of string constant with Unicode escapes
> DETAIL: String constants with Unicode escapes cannot be used when "standard_conforming_strings" is off.
> POSITION: 8
CREATE FUNCTION in_sql() RETURNS int LANGUAGE sql AS $$ SELECT length('\n') $$;
CREATE FUNCTION in_plpgsql() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN length('\''); END $$;
SELECT in_sql(), in_plpgsql(), length('\n');
> in_sql | in_plpgsql | length
> 1 | 1 | 1
CREATE TABLE paths (p text CHECK (p <> '\\'));
ALTER TABLE paths ALTER p TYPE varchar;
RESET standard_conforming_strings;
SELECT length('\n'), pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'paths'::regclass;
> length | pg_get_constraintdef
> 2 | CHECK (((p)::text <> '\'::text))
