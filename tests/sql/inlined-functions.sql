-- An index may call a function that is not IMMUTABLE, if its body can stand for the call and is immutable.
CREATE TABLE tag (name text);
CREATE FUNCTION folded(text) RETURNS text LANGUAGE sql AS 'SELECT lower($1)';
CREATE FUNCTION trimmed(name text) RETURNS text STABLE STRICT RETURN btrim(folded(name));
CREATE FUNCTION doubled(anyelement) RETURNS text LANGUAGE sql AS 'SELECT $1::text || $1::text';
CREATE UNIQUE INDEX tag_key ON tag (folded(folded(name))) WHERE trimmed(name) <> '';
> ERROR 42P17: functions in index predicate must be marked IMMUTABLE
CREATE INDEX ON tag (doubled(name));
INSERT INTO tag VALUES ('Red');
> (1)
INSERT INTO tag VALUES ('RED');
> (1)
ALTER TABLE tag ADD short text GENERATED ALWAYS AS (trimmed(name)) STORED;
> ERROR 42P17: generation expression is not immutable
SELECT * FROM tag;
> name
> Red
> RED
CREATE TABLE by_name (name text) PARTITION BY LIST (folded(name));

-- These cannot be inlined, or are not immutable then.
CREATE FUNCTION dated(text) RETURNS text LANGUAGE sql AS 'SELECT $1 || now()';
CREATE FUNCTION looked_up(text) RETURNS text LANGUAGE sql AS 'SELECT $1 FROM public.tag';
CREATE FUNCTION guarded(text) RETURNS text SECURITY DEFINER RETURN $1;
CREATE FUNCTION filled(text) RETURNS text STRICT RETURN coalesce($1, '');
CREATE FUNCTION endless(text) RETURNS text LANGUAGE sql AS 'SELECT public.endless($1)';
CREATE FUNCTION costly(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
CREATE INDEX ON tag (dated(name));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
CREATE INDEX ON tag (looked_up(name));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
CREATE INDEX ON tag (guarded(name));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
CREATE INDEX ON tag (filled(name));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
CREATE INDEX ON tag (endless(name));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
CREATE INDEX ON tag (doubled(costly(name)));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
CREATE INDEX ON tag (folded(name || random()));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
-- An index inlines under the safe search path, also when its table is empty. A generated column uses the caller's.
CREATE TABLE pathless (a int);
CREATE FUNCTION innermost(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION unqualified(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT innermost($1)';
CREATE FUNCTION qualified(int) RETURNS int LANGUAGE sql AS 'SELECT public.innermost($1)';
CREATE FUNCTION indirect(int) RETURNS int LANGUAGE sql AS 'SELECT public.unqualified($1)';
CREATE INDEX ON pathless (unqualified(a));
> ERROR 42883: function innermost(integer) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> CONTEXT: SQL function "unqualified" during inlining
CREATE INDEX ON pathless (a) WHERE indirect(a) > 0;
> ERROR 42883: function innermost(integer) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> CONTEXT: SQL function "unqualified" during inlining
> SQL function "indirect" during inlining
CREATE INDEX ON pathless (qualified(a));
ALTER TABLE pathless ADD b int GENERATED ALWAYS AS (indirect(a)) STORED;
