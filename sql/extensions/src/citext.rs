//! citext, with the oids from 8480 to 8579: text that is compared and matched without regard to case.

use std::cmp::Ordering;

use tuplock_base::Result;
use tuplock_types::CastMethod::{Binary, Function, Relabel};
use tuplock_types::Coercion::{Assignment, Implicit};
use tuplock_types::{
    BaseType, Builtin, Call, Category, Collation, Datum, ExtensionDefinition, Extreme, IndexMethod, Io, Operator,
    OperatorClass, Rows, Type, aggregates, functions, operators, set_functions,
};

use crate::members::{Paired, Types, built_in_operator, cast, hash, text_function, text_set_function};

const CITEXT: BaseType = BaseType {
    category: Category::String,
    collation: Collation::DEFAULT,
    sort_key: Some(lower),
    ignores_case: true,
    ..BaseType::new(Type::CITEXT, "citext", Io::TEXT)
};

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    types: &[CITEXT, CITEXT.array("_citext")],
    casts: &[
        cast(8482, Type::CITEXT, Type::TEXT, Implicit, Relabel),
        cast(8483, Type::CITEXT, Type::VARCHAR, Implicit, Relabel),
        cast(8484, Type::CITEXT, Type::BPCHAR, Assignment, Binary(|it, to, env| to.input(it.as_str(), env))),
        cast(8485, Type::TEXT, Type::CITEXT, Assignment, Relabel),
        cast(8486, Type::VARCHAR, Type::CITEXT, Assignment, Relabel),
        cast(
            8487,
            Type::BPCHAR,
            Type::CITEXT,
            Assignment,
            Function(|it, _, _| Ok(it.as_str().trim_end_matches(' ').into())),
        ),
        cast(8488, Type::BOOL, Type::CITEXT, Assignment, Function(|it, _, _| Ok(it.as_bool().to_string().into()))),
        cast(8489, Type::INET, Type::CITEXT, Assignment, Function(|it, _, _| Ok(it.as_inet().to_string().into()))),
    ],
    functions: &[
        comparison_functions!(CITEXT, 8490, order, [
            "citext_eq" "citext_ne" "citext_lt" "citext_le" "citext_gt" "citext_ge" "citext_cmp"
        ]),
        PATTERN_ORDER.functions,
        FUNCTIONS,
        set_functions! {
            "regexp_matches"(CITEXT, CITEXT, TEXT) -> TEXT_ARRAY .oid(8497).named(WITH_FLAGS).defaults(&[""]) =
                |a, call| regexp_rows("regexp_matches", a, call);
            "regexp_split_to_table"(CITEXT, CITEXT, TEXT) -> TEXT .oid(8498).named(WITH_FLAGS).defaults(&[""]) =
                |a, call| regexp_rows("regexp_split_to_table", a, call);
        },
        aggregates! {
            "min"(CITEXT) -> CITEXT .oid(8499) = Extreme::new(Ordering::Less);
            "max"(CITEXT) -> CITEXT .oid(8500) = Extreme::new(Ordering::Greater);
        },
    ],
    operators: &[&Operator::comparisons(&[Type::CITEXT, Type::CITEXT], 8501), PATTERN_ORDER.operators, MATCHES],
    operator_classes: &[
        OperatorClass::new(8507, IndexMethod::BTREE, "citext_ops", Type::CITEXT),
        OperatorClass::new(8509, IndexMethod::HASH, "citext_ops", Type::CITEXT),
        OperatorClass {
            is_default: false,
            ..OperatorClass::new(8511, IndexMethod::BTREE, "citext_pattern_ops", Type::CITEXT)
        },
    ],
    ..ExtensionDefinition::new("citext", "1.8", "data type for case-insensitive character strings")
};

const WITH_FLAGS: &[&str] = &["string", "pattern", "flags"];

const FUNCTIONS: &[Builtin] = functions! {
    "citext_pattern_cmp"(CITEXT, CITEXT) -> INT4 .oid(8513) = |a, _| Ok((order(&a[0], &a[1]) as i32).into());
    "citext_smaller"(CITEXT, CITEXT) -> CITEXT .oid(8514) = |a, _| Ok(a[usize::from(order(&a[0], &a[1]).is_ge())].clone());
    "citext_larger"(CITEXT, CITEXT) -> CITEXT .oid(8515) = |a, _| Ok(a[usize::from(order(&a[0], &a[1]).is_le())].clone());
    "citext_hash"(CITEXT) -> INT4 .oid(8516) = |a, _| hash(a, |seed| lower(&a[0]).seeded_hash(seed));
    "citext_hash_extended"(CITEXT, INT8) -> INT8 .oid(8517) = |a, _| hash(a, |seed| lower(&a[0]).seeded_hash(seed));
    "regexp_match"(CITEXT, CITEXT, TEXT) -> TEXT_ARRAY .oid(8518).named(WITH_FLAGS).defaults(&[""]) =
        |a, call| regexp("regexp_match", a, call);
    "regexp_replace"(CITEXT, CITEXT, TEXT, TEXT) -> TEXT .oid(8519)
        .named(&["string", "pattern", "replacement", "flags"]).defaults(&[""]) = |a, call| regexp("regexp_replace", a, call);
    "regexp_split_to_array"(CITEXT, CITEXT, TEXT) -> TEXT_ARRAY .oid(8520).named(WITH_FLAGS).defaults(&[""]) =
        |a, call| regexp("regexp_split_to_array", a, call);
    "strpos"(CITEXT, CITEXT) -> INT4 .oid(8521) = |a, call| {
        text_function("strpos", &[0, 1].map(|it| Datum::from(call.locale().letters().lower(a[it].as_str()))), call)
    };
    "replace"(CITEXT, CITEXT, CITEXT) -> TEXT .oid(8522) =
        |a, call| regexp("regexp_replace", &[a[0].clone(), literal(&a[1]), a[2].clone(), "g".into()], call);
    "split_part"(CITEXT, CITEXT, INT4) -> TEXT .oid(8523) = |a, call| {
        let parts = regexp("regexp_split_to_array", &[a[0].clone(), literal(&a[1]), "".into()], call)?;
        Ok(parts.as_array().get(&[a[2].as_int() as i32]))
    };
    "translate"(CITEXT, CITEXT, TEXT) -> TEXT .oid(8524) = |a, call| {
        let letters = call.locale().letters();
        let cases = [letters.lower(a[1].as_str()), letters.upper(a[1].as_str())].map(Datum::from);
        cases.into_iter().try_fold(a[0].clone(), |text, from| text_function("translate", &[text, from, a[2].clone()], call))
    };
};

const PATTERN_ORDER: Paired = paired! {
    "~<~" "citext_pattern_lt"(CITEXT, CITEXT) -> BOOL [8525] = |a, _| Ok(order(&a[0], &a[1]).is_lt().into());
    "~<=~" "citext_pattern_le"(CITEXT, CITEXT) -> BOOL [8527] = |a, _| Ok(order(&a[0], &a[1]).is_le().into());
    "~>~" "citext_pattern_gt"(CITEXT, CITEXT) -> BOOL [8529] = |a, _| Ok(order(&a[0], &a[1]).is_gt().into());
    "~>=~" "citext_pattern_ge"(CITEXT, CITEXT) -> BOOL [8531] = |a, _| Ok(order(&a[0], &a[1]).is_ge().into());
};

/// Each operator takes either kind of pattern, and stands for one of text that ignores case.
macro_rules! pattern_operators {
    ($($name:literal [$oid:literal] = $of_text:literal;)*) => {
        operators! {$(
            $name(CITEXT, CITEXT) -> BOOL .oid($oid) = |a, call| built_in_operator($of_text, Type::TEXT, a, call);
            $name(CITEXT, TEXT) -> BOOL .oid($oid + 1) = |a, call| built_in_operator($of_text, Type::TEXT, a, call);
        )*}
    };
}

const MATCHES: &[Operator] = pattern_operators! {
    "~" [8533] = "~*";
    "~*" [8535] = "~*";
    "!~" [8537] = "!~*";
    "!~*" [8539] = "!~*";
    "~~" [8541] = "~~*";
    "~~*" [8543] = "~~*";
    "!~~" [8545] = "!~~*";
    "!~~*" [8547] = "!~~*";
};

fn lower(value: &Datum) -> Datum {
    value.as_str().to_ascii_lowercase().into()
}

fn order(a: &Datum, b: &Datum) -> Ordering {
    lower(a).compare(&lower(b))
}

/// Returns a regular expression that matches just this text.
fn literal(text: &Datum) -> Datum {
    let escaped = |c: char| (!c.is_alphanumeric() && c != '_').then_some('\\').into_iter().chain([c]);
    text.as_str().chars().flat_map(escaped).collect::<String>().into()
}

/// The last argument has the flags. They get an `i`, unless they ask for case with `c`.
fn ignoring_case(args: &[Datum]) -> Vec<Datum> {
    let mut args = args.to_vec();
    if let Some(flags) = args.last_mut().filter(|it| !it.as_str().contains('c')) {
        *flags = format!("{}i", flags.as_str()).into();
    }
    args
}

fn regexp(name: &str, args: &[Datum], call: &Call) -> Result<Datum> {
    text_function(name, &ignoring_case(args), call)
}

fn regexp_rows(name: &str, args: &[Datum], call: &Call) -> Result<Rows> {
    text_set_function(name, &ignoring_case(args), call)
}
