TABLE v;
> total | most | middle | place | days
> 112 | -3 | 1 | 4 | 7
SELECT pg_get_viewdef('v');
> pg_get_viewdef
>  SELECT total(a) AS total,
>     most(a) AS most,
>     middle((0.5)::double precision) WITHIN GROUP (ORDER BY a) AS middle,
>     place(2) WITHIN GROUP (ORDER BY a) AS place,
>     ('2000-01-08'::date)::integer AS days
>    FROM t
>   WHERE (b === 1);
SELECT total(n) OVER (ROWS 1 PRECEDING) FROM generate_series(1, 3) n;
> total
> 1001
> 1003
> 1005
SELECT aggfnoid, aggkind, aggcombinefn, aggfinalmodify, aggsortop FROM pg_aggregate WHERE aggfnoid::oid > 16383 ORDER BY 1;
> aggfnoid | aggkind | aggcombinefn | aggfinalmodify | aggsortop
> total | n | int4pl | r | 0
> most | n | - | s | 521
> middle | o | - | w | 0
> place | h | - | w | 0
SELECT oprname, oprcode, oprcom = oid, oprnegate > 0, oprrest, oprjoin, oprcanhash FROM pg_operator WHERE oid > 16383 ORDER BY 1;
> oprname | oprcode | ?column? | ?column? | oprrest | oprjoin | oprcanhash
> !== | - | f | t | - | - | f
> === | int4eq | t | t | eqsel | eqjoinsel | t
SELECT castsource::regtype, castcontext, castmethod FROM pg_cast WHERE oid > 16383 ORDER BY oid;
> castsource | castcontext | castmethod
> date | e | f
> uuid | i | i
> character varying | a | b
SELECT n_distinct, dependencies, most_common_vals, most_common_base_freqs FROM pg_stats_ext;
> n_distinct | dependencies | most_common_vals | most_common_base_freqs
> {"1, 2": 4, "1, -1": 4, "2, -1": 4, "1, 2, -1": 4} | {"1 => 2": 1.000000, "1 => -1": 1.000000, "-1 => 1": 0.500000, "-1 => 2": 0.500000, "1, 2 => -1": 1.000000, "1, -1 => 2": 1.000000, "2, -1 => 1": 1.000000} | {{0,0,0},{1,1,2},{2,0,2},{3,1,4}} | {0.03125,0.0625,0.0625,0.03125}
SELECT evtname, evtevent, evtenabled, evttags FROM pg_event_trigger ORDER BY 1;
> evtname | evtevent | evtenabled | evttags
> dropping | sql_drop | O | NULL
> ending | ddl_command_end | O | NULL
> greeting | login | D | NULL
> rewriting | table_rewrite | O | NULL
> starting | ddl_command_start | O | {"ALTER TABLE"}
DROP VIEW v;
> NOTICE 00000: sql_drop DROP VIEW
> CONTEXT: PL/pgSQL function announce() line 1 at RAISE
> NOTICE 00000: ddl_command_end DROP VIEW
> CONTEXT: PL/pgSQL function announce() line 1 at RAISE
ALTER TABLE t SET UNLOGGED;
> NOTICE 00000: ddl_command_start ALTER TABLE
> CONTEXT: PL/pgSQL function announce() line 1 at RAISE
> NOTICE 00000: table_rewrite ALTER TABLE
> CONTEXT: PL/pgSQL function announce() line 1 at RAISE
> NOTICE 00000: ddl_command_end ALTER TABLE
> CONTEXT: PL/pgSQL function announce() line 1 at RAISE
