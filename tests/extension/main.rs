//! An extension that a program installs itself. Extensions hold for a whole process, so this test has its own.

use tuplock::Server;
use tuplock_base::Oid;
use tuplock_types::{
    BaseType, CastMethod, CastRule, Category, Coercion, Collation, Datum, ExtensionDefinition, IndexMethod, Io,
    Operator, OperatorClass, OptionValues, Type, functions, operators,
};

trait Types {
    const CASELESS: Type = Type::with_oid(9901);
}

impl Types for Type {}

const CASELESS: BaseType = BaseType {
    category: Category::String,
    collation: Collation::DEFAULT,
    sort_key: Some(|value| value.as_str().to_lowercase().into()),
    ..BaseType::new(Type::CASELESS, "caseless", Io::TEXT)
};

const METHOD: IndexMethod = IndexMethod::new(9950, "sketch", &[("bits", OptionValues::Integer(1, 8))], "bitmap_scan");

const fn class(oid: u32, method: &'static IndexMethod) -> OperatorClass {
    OperatorClass::new(oid, method, "caseless_ops", Type::CASELESS)
}

const fn cast(oid: u32, from: Type, to: Type, coercion: Coercion) -> CastRule {
    CastRule { oid: Oid(oid), from, to, coercion, method: CastMethod::Relabel }
}

const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    requires: &["pgcrypto"],
    types: &[CASELESS, CASELESS.array("_caseless")],
    casts: &[
        cast(9902, Type::CASELESS, Type::TEXT, Coercion::Implicit),
        cast(9903, Type::TEXT, Type::CASELESS, Coercion::Assignment),
    ],
    functions: &[functions! {
        "shout"(TEXT) -> CASELESS .oid(9910) = |args, _| Ok(args[0].as_str().to_uppercase().into());
    }],
    operators: &[
        &Operator::comparisons(&[Type::CASELESS, Type::CASELESS], 9920),
        operators! {
            "<~>"(TEXT, TEXT) -> BOOL .oid(9930) = |args, _| Ok((args[0].as_str().len() == args[1].as_str().len()).into());
        },
    ],
    collations: &[Collation {
        oid: Oid(9940),
        name: "from_the_end",
        sort_key: Some(|value| Datum::text(value.as_str().chars().rev().collect::<String>())),
    }],
    index_methods: &[METHOD],
    operator_classes: &[class(9960, IndexMethod::BTREE), class(9962, &METHOD)],
    ..ExtensionDefinition::new("caseless", "1.0", "text that ignores case")
};

/// Each line is a statement, and after `=>` the values of its rows or the code of its error.
const BEFORE_RESTART: &str = "
    SELECT 'a'::caseless => 42704
    SELECT shout('a') => 42883
    SELECT 'a' <~> 'b' => 42883
    SELECT 'a' COLLATE from_the_end => 42704
    TABLE listed => 0
    CREATE EXTENSION caseless => 42704
    CREATE TYPE caseless AS ENUM (); CREATE EXTENSION caseless CASCADE => 42710
    CREATE EXTENSION caseless CASCADE
    CREATE TYPE caseless AS ENUM () => 42710
    SELECT extname FROM pg_depend JOIN pg_extension e ON e.oid = refobjid WHERE deptype = 'n' => pgcrypto
    TABLE listed => 18
    SELECT count(*) FROM pg_depend WHERE deptype = 'e' AND objid >= 9900 => 18
    SELECT shout('a'), pg_typeof(shout('a')), 'a' <~> 'b', '{a,B}'::caseless[] = '{A,b}' => A caseless t t
    CREATE TABLE t (a caseless, b text COLLATE from_the_end CHECK (b < 'az'), tags caseless[])
    INSERT INTO t VALUES ('b', 'ab', '{X}'), ('C', 'ba', '{x}'), ('A', 'ca', '{y}'), ('a', 'ac', NULL)
    INSERT INTO t (b) VALUES ('za')
    DELETE FROM t WHERE a IS NULL
    SELECT a FROM t ORDER BY a, a::text => A a b C
    SELECT a FROM t WHERE a IN ('B', 'c') ORDER BY a DESC => C b
    SELECT DISTINCT a FROM t ORDER BY a => A b C
    SELECT a, count(*) FROM t GROUP BY a ORDER BY 1 => A 2 b 1 C 1
    SELECT count(DISTINCT a), count(DISTINCT a::text), count(DISTINCT tags) FROM t => 3 4 2
    SELECT rank() OVER (ORDER BY a) FROM t => 1 1 3 4
    SELECT a FROM t UNION SELECT 'B' ORDER BY 1 => A b C
    SELECT b FROM t ORDER BY b => ba ca ab ac
    WITH s AS MATERIALIZED (SELECT b || '' c FROM t) SELECT string_agg(c, ' ' ORDER BY c) FROM s => ba ca ab ac
    SELECT b FROM t ORDER BY b COLLATE \"C\" => ab ac ba ca
    INSERT INTO t (b) VALUES ('bz') => 23514
    SELECT a FROM t EXCEPT SELECT 'B' ORDER BY 1 => A C
    SELECT b FROM t EXCEPT SELECT 'ab' ORDER BY 1 => ba ca ac
    SELECT max(b) FROM t => ac
    SELECT t FROM t ORDER BY t => (A,ca,{y}) (a,ac,) (b,ab,{X}) (C,ba,{x})
    CREATE TABLE p (a caseless) PARTITION BY LIST (a) => 0A000
    CREATE TABLE measured (LIKE t); INSERT INTO measured TABLE t; ANALYZE measured
    SELECT most_common_vals, histogram_bounds FROM pg_stats WHERE attname < 'c' => {A} {b,C} null {ba,ca,ab,ac}
    DROP TABLE measured
    CREATE TABLE u AS SELECT shout(a) a FROM t
    EXPLAIN (COSTS off) SELECT FROM t JOIN u USING (a) => Hash Join ...
    SELECT count(*) FROM t JOIN u USING (a) => 6
    CREATE UNIQUE INDEX ON t (a) => 23505
    DELETE FROM t WHERE a::text = 'a'
    CREATE UNIQUE INDEX by_a ON t (a)
    CREATE INDEX by_b ON t (b)
    CREATE INDEX sketched ON u USING sketch (a) WITH (bits = 3)
    ALTER TABLE u ADD FOREIGN KEY (a) REFERENCES t (a)
    CREATE VIEW v AS SELECT b FROM t WHERE a = 'c'
";

const AFTER_RESTART: &str = "
    INSERT INTO t VALUES ('B') => 23505
    SET enable_seqscan = off
    EXPLAIN (COSTS off) SELECT * FROM t WHERE a = 'B' => Index Scan using by_a ...
    SELECT tags FROM t WHERE a = 'B' => {X}
    EXPLAIN (COSTS off) SELECT * FROM t ORDER BY b => Index Scan using by_b ...
    SELECT b FROM t WHERE b > 'ba' ORDER BY b => ca ab
    TABLE v => ba
    SELECT pg_get_indexdef('sketched'::regclass) => CREATE INDEX sketched ON public.u USING sketch (a) WITH (bits='3')
    SET search_path = ''
    SELECT 'a'::caseless => 42704
    SELECT pg_typeof(a), a = 'B', a OPERATOR(public.=) 'B' FROM public.t WHERE b = 'ab' => public.caseless f t
    SELECT pg_get_viewdef('public.v') LIKE '%(a OPERATOR(public.=) ''c''::public.caseless)%' => t
    RESET search_path
    DROP EXTENSION pgcrypto => 2BP01
    DROP EXTENSION caseless => 2BP01
    DROP EXTENSION caseless CASCADE
    SELECT count(*) FROM information_schema.columns WHERE table_name IN ('t', 'u', 'v') => 0
    TABLE listed => 0
";

const LISTED: &str = "
    CREATE VIEW listed AS SELECT count(*) FROM (SELECT oid FROM pg_type UNION SELECT oid FROM pg_cast \
        UNION SELECT oid FROM pg_proc UNION SELECT oid FROM pg_operator UNION SELECT oid FROM pg_collation \
        UNION SELECT oid FROM pg_am UNION SELECT oid FROM pg_opclass UNION SELECT oid FROM pg_opfamily) s \
        WHERE oid BETWEEN 9900 AND 9999
";

async fn check(server: &Server, script: &str) {
    let (client, connection) = tokio_postgres::connect(&server.url(), tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    for line in script.trim().lines() {
        let (statement, expected) = line.split_once(" => ").unwrap_or((line, ""));
        let mut values = Vec::new();
        match client.simple_query(statement).await {
            Err(error) => values.push(error.code().unwrap().code().to_owned()),
            Ok(messages) => {
                for message in messages {
                    let tokio_postgres::SimpleQueryMessage::Row(row) = message else { continue };
                    values.extend((0..row.len()).map(|column| row.get(column).unwrap_or("null").to_owned()));
                }
            }
        }
        let found = values.join(" ");
        let matches = expected.strip_suffix("...").map_or(found == expected, |start| found.starts_with(start));
        assert!(matches, "{line}\nfound: {found}");
    }
}

#[tokio::test]
async fn an_extension_brings_types_routines_collations_and_indexes() {
    const TWIN: ExtensionDefinition = ExtensionDefinition { name: "twin", ..EXTENSION };
    assert!(tuplock_extensions::install(&[&EXTENSION, &TWIN]).is_err());
    tuplock_extensions::install(&[&EXTENSION]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    for script in [LISTED.trim_end().to_owned() + BEFORE_RESTART, AFTER_RESTART.into()] {
        let server = Server::builder().data_dir(folder.path().join("data")).start().unwrap();
        check(&server, &script).await;
        server.stop().unwrap();
    }
}
