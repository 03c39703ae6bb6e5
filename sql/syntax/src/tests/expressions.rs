use super::*;
use crate::ast::*;
use crate::{parse_expression, parse_type_name};

#[track_caller]
fn assert_all_same(cases: &[(&str, &str)]) {
    for (text, plain) in cases {
        assert_same(&format!("SELECT {text}"), &format!("SELECT {plain}"));
    }
}

#[test]
fn operators_bind_by_precedence() {
    assert_all_same(&[
        ("a OR b AND NOT c IS NULL", "a OR (b AND (NOT (c IS NULL)))"),
        ("a = b IS TRUE", "(a = b) IS TRUE"),
        ("a IS NULL = b", "(a IS NULL) = b"),
        ("a < b LIKE c || d", "a < (b LIKE (c || d))"),
        ("a ~ b || c", "(a ~ b) || c"),
        ("a || b + c * d ^ e", "a || (b + (c * (d ^ e)))"),
        ("a - b - c", "(a - b) - c"),
        ("a ^ b ^ c", "(a ^ b) ^ c"),
        ("-a ^ b", "(-a) ^ b"),
        ("-1::text", "-(1::text)"),
        ("~a + b", "~(a + b)"),
        ("a = NOT b AND c", "(a = (NOT b)) AND c"),
        ("a BETWEEN b AND c + 1 AND d", "(a BETWEEN b AND (c + 1)) AND d"),
        ("a + b = ANY (c) = d", "((a + b) = ANY (c)) = d"),
        ("a ^ b AT TIME ZONE c COLLATE d", "a ^ (b AT TIME ZONE (c COLLATE d))"),
        ("a OPERATOR(*) b + c", "a * (b + c)"),
    ]);
}

#[test]
fn special_syntax_becomes_plain_operators_and_calls() {
    assert_all_same(&[
        ("a != b", "a <> b"),
        ("a NOT ILIKE b", "a !~~* b"),
        ("a LIKE b ESCAPE c", "a ~~ pg_catalog.like_escape(b, c)"),
        ("a SIMILAR TO b", "a ~ pg_catalog.similar_to_escape(b)"),
        ("a NOT IN (SELECT 1)", "NOT a = ANY (SELECT 1)"),
        ("a IN ((SELECT 1))", "a IN (SELECT 1)"),
        ("a IS DISTINCT FROM NULL", "a NOTNULL"),
        ("EXTRACT(Epoch FROM a)", "pg_catalog.extract('epoch', a)"),
        ("POSITION(a IN b)", "pg_catalog.position(b, a)"),
        ("SUBSTRING(a FOR c FROM b)", "pg_catalog.substring(a, b, c)"),
        ("SUBSTRING(a FOR c)", "pg_catalog.substring(a, 1, c::int)"),
        ("TRIM(LEADING a FROM b)", "pg_catalog.ltrim(b, a)"),
        ("a AT TIME ZONE b", "pg_catalog.timezone(b, a)"),
        ("char 'ab'", "'ab'::pg_catalog.bpchar"),
        ("interval '1' year", "CAST('1' AS interval year)"),
    ]);
}

#[test]
fn keywords_serve_as_names_where_they_can() {
    assert_all_same(&[
        ("a and, b is", "a AS \"and\", b AS \"is\""),
        ("time, position, values, t.select", "\"time\", \"position\", \"values\", t.\"select\""),
        ("left(a, 1) desc", "\"left\"(a, 1) AS \"desc\""),
    ]);
}

#[test]
fn chains_of_and_are_flat() {
    assert!(matches!(parse_expression("a AND b AND c").unwrap().kind, ExprKind::And(terms) if terms.len() == 3));
}

#[test]
fn a_node_knows_its_own_token_and_its_first() {
    let sum = parse_expression("  a::int + 1").unwrap();
    assert_eq!((sum.at, sum.start()), (9, 2));
}

#[test]
fn types_get_their_catalog_names_and_modifiers() {
    let cases: &[(&str, &str, &[i32], u32)] = &[
        ("integer[][3]", "pg_catalog.int4", &[], 2),
        ("char", "pg_catalog.bpchar", &[1], 0),
        ("\"char\"", "char", &[], 0),
        ("national character varying(5) array", "pg_catalog.varchar", &[5], 1),
        ("float(24)", "pg_catalog.float4", &[], 0),
        ("double precision", "pg_catalog.float8", &[], 0),
        ("decimal(5, -2)", "pg_catalog.numeric", &[5, -2], 0),
        ("timestamp(3) with time zone", "pg_catalog.timestamptz", &[3], 0),
        ("interval(2)", "pg_catalog.interval", &[32767, 2], 0),
        ("interval day to second(1)", "pg_catalog.interval", &[7176, 1], 0),
    ];
    for &(text, name, modifiers, dimensions) in cases {
        let parsed = parse_type_name(text).unwrap();
        assert_eq!(
            (&*parsed.name.to_string(), &*parsed.modifiers, parsed.array_dimensions),
            (name, modifiers, dimensions)
        );
    }
}
