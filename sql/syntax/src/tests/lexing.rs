use super::*;
use crate::ast::{ExprKind, Literal};
use crate::{parse_expression, parse_qualified_name, quote_identifier};

#[track_caller]
fn assert_literal(text: &str, literal: Literal) {
    assert_eq!(parse_expression(text).unwrap().kind, ExprKind::Literal(literal), "{text}");
}

#[test]
fn strings_are_decoded() {
    for (text, value) in [
        (r"'it''s \n'", r"it's \n"),
        ("'a' -- note\n 'b'", "ab"),
        (r"E'\t\'\101\x41\u00e9\ud83d\ude00\q'", "\t'AAé😀q"),
        (r"U&'\0061\+01F600\\'", r"a😀\"),
        ("u&'!0061!!' UESCAPE '!'", "a!"),
        ("$a$ $$ 'x' $a$", " $$ 'x' "),
        ("/* a /* b */ c */ ''", ""),
    ] {
        assert_literal(text, Literal::String(value.into()));
    }
    assert_literal("X'1f'", Literal::Bits("x1f".into()));
}

#[test]
fn numbers_are_integers_while_they_fit() {
    for (text, value) in
        [("1_000", 1000), ("0x_ff", 255), ("-0b11", -3), ("- -0o17", 15), ("-9223372036854775808", i64::MIN)]
    {
        assert_literal(text, Literal::Integer(value));
    }
    for (text, value) in [("9223372036854775808", "9223372036854775808"), ("-1_0.5e-3", "-10.5e-3"), ("1.", "1.")] {
        assert_literal(text, Literal::Numeric(value.into()));
    }
}

#[test]
fn an_operator_gives_back_trailing_signs_unless_it_is_exotic() {
    assert_same("SELECT a>-1, a<>+-b, a*/* c */b", "SELECT a > -1, a <> + - b, a * b");
    assert_same("SELECT a@-b", "SELECT a OPERATOR(@-) b");
}

#[test]
fn long_names_are_cut_between_characters_with_a_notice() {
    let (long, kept) = ("é".repeat(32), "é".repeat(31));
    assert_same(&format!("TABLE {long}"), &format!("TABLE \"{kept}\""));
    let notices = parse(&format!("TABLE \"{long}\"")).unwrap().notices;
    assert_eq!(notices[0].message, format!("identifier \"{long}\" will be truncated to \"{kept}\""));
}

#[test]
fn names_are_quoted_only_when_they_must_be() {
    let quoted = ["a_1", "abort", "time", "user", "A", "1a", "a$", "a\"b", ""].map(quote_identifier);
    assert_eq!(quoted.join(" "), r#"a_1 abort "time" "user" "A" "1a" "a$" "a""b" """#);
}

#[test]
fn a_regclass_name_is_split_without_regard_to_keywords() {
    assert_eq!(parse_qualified_name(r#" Select . "A.""b" "#).unwrap().to_string(), "select.A.\"b");
    for bad in ["", "a.", "a b", "\"a"] {
        assert_eq!(parse_qualified_name(bad).unwrap_err().message, "invalid name syntax");
    }
}

#[test]
fn a_bad_token_is_named() {
    for (text, message) in [
        ("SELECT ‸'a b", r#"unterminated quoted string at or near "'a b""#),
        ("SELECT ‸/* /* */", r#"unterminated /* comment at or near "/* /* */""#),
        ("SELECT ‸$a$ x", r#"unterminated dollar-quoted string at or near "$a$ x""#),
        ("SELECT ‸\"\"", r#"zero-length delimited identifier at or near """""#),
        ("SELECT ‸1abc", r#"trailing junk after numeric literal at or near "1abc""#),
        ("SELECT ‸0x", r#"invalid hexadecimal integer at or near "0x""#),
        (r"SELECT E'\ud800‸x'", r#"invalid Unicode surrogate pair at or near "x""#),
        (r"SELECT U&'‸\0000'", "invalid Unicode escape value"),
        ("SELECT FROM ‸FROM 'a", r#"syntax error at or near "FROM""#),
    ] {
        assert_error(text, "42601", message);
    }
    assert_error(r"SELECT E'\xc3('", "22021", "invalid byte sequence for encoding \"UTF8\": 0xc3 0x28");
}
