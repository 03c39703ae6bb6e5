-- What made the directory beside this file: aggregates, operators, casts, statistics objects and event triggers. The
-- server was then stopped. `format-2-definitions.answers.sql` has what PostgreSQL 18 says after the same statements.

CREATE TABLE t AS SELECT n % 4 a, n % 2 b FROM generate_series(1, 12) n;
CREATE STATISTICS s ON a, b, (a + b) FROM t;
ANALYZE t;
CREATE AGGREGATE total (int) (sfunc = int4pl, stype = int, initcond = 100, mstype = int, msfunc = int4pl,
    minvfunc = int4mi, minitcond = 1000, combinefunc = int4pl, finalfunc_modify = read_only);
CREATE AGGREGATE most (int) (sfunc = int4larger, stype = int, sortop = >, finalfunc = int4um, finalfunc_modify = shareable);
CREATE AGGREGATE middle (float8 ORDER BY anyelement) (sfunc = ordered_set_transition, stype = internal,
    finalfunc = percentile_disc_final, finalfunc_extra);
CREATE AGGREGATE place (VARIADIC "any" ORDER BY VARIADIC "any") (sfunc = ordered_set_transition_multi, stype = internal,
    finalfunc = rank_final, finalfunc_extra, hypothetical);
CREATE OPERATOR === (leftarg = int, rightarg = int, function = int4eq, commutator = ===, negator = !==, restrict = eqsel,
    join = eqjoinsel, hashes);
CREATE FUNCTION days(date) RETURNS int RETURN $1 - date '2000-01-01';
CREATE CAST (date AS int) WITH FUNCTION days;
CREATE CAST (uuid AS text) WITH INOUT AS IMPLICIT;
CREATE CAST (varchar AS json) WITHOUT FUNCTION AS ASSIGNMENT;
CREATE VIEW v AS SELECT total(a), most(a), middle(0.5) WITHIN GROUP (ORDER BY a), place(2) WITHIN GROUP (ORDER BY a),
    date '2000-01-08'::int AS days FROM t WHERE b === 1;
CREATE FUNCTION announce() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE '% %', tg_event, tg_tag; END$$;
CREATE EVENT TRIGGER starting ON ddl_command_start WHEN TAG IN ('ALTER TABLE') EXECUTE FUNCTION announce();
CREATE EVENT TRIGGER ending ON ddl_command_end EXECUTE FUNCTION announce();
CREATE EVENT TRIGGER dropping ON sql_drop EXECUTE FUNCTION announce();
CREATE EVENT TRIGGER rewriting ON table_rewrite EXECUTE FUNCTION announce();
CREATE EVENT TRIGGER greeting ON login EXECUTE FUNCTION announce();
ALTER EVENT TRIGGER greeting DISABLE;
