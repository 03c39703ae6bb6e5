//! ltree, with the oids from 8320 to 8479: paths of labels, such as `Top.Science.Astronomy`, and patterns for them.

mod lquery;
mod ltxtquery;
mod path;
mod word;

use tuplock_base::{Result, bail};
use tuplock_types::{
    BaseType, Builtin, Call, Datum, ExtensionDefinition, IndexMethod, Io, IoContext, Operator, OperatorClass, Type,
    functions, take,
};

use crate::members::{Paired, SIGLEN, Types, hash, put};
use path::{is_ancestor, labels};

/// The binary form of all three types is this number and then their text.
const VERSION: u8 = 1;

const TEXTUAL: Io =
    Io { receive, send: |value, cx, out| put(out, [VERSION]).and((Io::TEXT.send)(value, cx, out)), ..Io::TEXT };

const LTREE: BaseType = BaseType::new(
    Type::LTREE,
    "ltree",
    Io { input: |text, _| path::parse(text), output: |value, _, out| put(out, path::to_text(value)), ..TEXTUAL },
);
const LQUERY: BaseType = BaseType {
    has_ordering: false,
    ..BaseType::new(Type::LQUERY, "lquery", Io { input: |text, _| lquery::input(text), ..TEXTUAL })
};
const LTXTQUERY: BaseType = BaseType {
    has_ordering: false,
    ..BaseType::new(Type::LTXTQUERY, "ltxtquery", Io { input: |text, _| ltxtquery::input(text), ..TEXTUAL })
};

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    lacks: "^@> ^<@ ^~ ^? ^@",
    types: &[LTREE, LTREE.array("_ltree"), LQUERY, LQUERY.array("_lquery"), LTXTQUERY, LTXTQUERY.array("_ltxtquery")],
    functions: &[
        comparison_functions!(LTREE, 8326, Datum::compare, [
            "ltree_eq" "ltree_ne" "ltree_lt" "ltree_le" "ltree_gt" "ltree_ge" "ltree_cmp"
        ]),
        FUNCTIONS,
        PAIRED.functions,
    ],
    operators: &[&Operator::comparisons(&[Type::LTREE, Type::LTREE], 8333), PAIRED.operators],
    operator_classes: &[
        OperatorClass::new(8339, IndexMethod::BTREE, "ltree_ops", Type::LTREE),
        OperatorClass::new(8341, IndexMethod::HASH, "hash_ltree_ops", Type::LTREE),
        OperatorClass {
            options: &[("siglen", tuplock_types::OptionValues::Integer(4, 2024))],
            ..OperatorClass::new(8343, IndexMethod::GIST, "gist_ltree_ops", Type::LTREE)
        },
        OperatorClass {
            options: SIGLEN,
            ..OperatorClass::new(8345, IndexMethod::GIST, "gist__ltree_ops", Type::LTREE_ARRAY)
        },
    ],
    ..ExtensionDefinition::new("ltree", "1.3", "data type for hierarchical tree-like structures")
};

const FUNCTIONS: &[Builtin] = functions! {
    "subltree"(LTREE, INT4, INT4) -> LTREE .oid(8347) = |a, _| path::part(&a[0], a[1].as_int(), a[2].as_int());
    "subpath"(LTREE, INT4) -> LTREE .oid(8348) = path::subpath;
    "subpath"(LTREE, INT4, INT4) -> LTREE .oid(8349) = path::subpath;
    "index"(LTREE, LTREE) -> INT4 .oid(8350) = path::index;
    "index"(LTREE, LTREE, INT4) -> INT4 .oid(8351) = path::index;
    "nlevel"(LTREE) -> INT4 .oid(8352) = |a, _| Ok((labels(&a[0]).len() as i64).into());
    "ltree2text"(LTREE) -> TEXT .oid(8353) = |a, _| Ok(path::to_text(&a[0]).into());
    "text2ltree"(TEXT) -> LTREE .oid(8354) = |a, _| path::parse(a[0].as_str());
    "lca"(LTREE_ARRAY) -> LTREE .oid(8355) = |a, call| path::common_ancestor(elements(&a[0])?, call);
    "lca"(LTREE, LTREE) -> LTREE .oid(8356) = path::common_ancestor;
    "lca"(LTREE, LTREE, LTREE) -> LTREE .oid(8357) = path::common_ancestor;
    "lca"(LTREE, LTREE, LTREE, LTREE) -> LTREE .oid(8358) = path::common_ancestor;
    "lca"(LTREE, LTREE, LTREE, LTREE, LTREE) -> LTREE .oid(8359) = path::common_ancestor;
    "lca"(LTREE, LTREE, LTREE, LTREE, LTREE, LTREE) -> LTREE .oid(8360) = path::common_ancestor;
    "lca"(LTREE, LTREE, LTREE, LTREE, LTREE, LTREE, LTREE) -> LTREE .oid(8361) = path::common_ancestor;
    "lca"(LTREE, LTREE, LTREE, LTREE, LTREE, LTREE, LTREE, LTREE) -> LTREE .oid(8362) = path::common_ancestor;
    "hash_ltree"(LTREE) -> INT4 .oid(8363) = |a, _| hash(a, |seed| path::hash(&a[0], seed));
    "hash_ltree_extended"(LTREE, INT8) -> INT8 .oid(8364) = |a, _| hash(a, |seed| path::hash(&a[0], seed));
};

const PAIRED: Paired = paired! {
    "||" "ltree_addltree"(LTREE, LTREE) -> LTREE [8365] = |a, _| path::concatenate(&a[0], &a[1]);
    "||" "ltree_addtext"(LTREE, TEXT) -> LTREE [8367] = |a, _| path::concatenate(&a[0], &path::parse(a[1].as_str())?);
    "||" "ltree_textadd"(TEXT, LTREE) -> LTREE [8369] = |a, _| path::concatenate(&path::parse(a[0].as_str())?, &a[1]);
    "@>" "ltree_isparent"(LTREE, LTREE) -> BOOL [8371] = |a, call| any(&a[0], &a[1], above, call);
    "@>" "_ltree_isparent"(LTREE_ARRAY, LTREE) -> BOOL [8373] = |a, call| any(&a[0], &a[1], above, call);
    "@>" "_ltree_r_risparent"(LTREE, LTREE_ARRAY) -> BOOL [8375] = |a, call| any(&a[0], &a[1], above, call);
    "<@" "ltree_risparent"(LTREE, LTREE) -> BOOL [8377] = |a, call| any(&a[0], &a[1], below, call);
    "<@" "_ltree_risparent"(LTREE_ARRAY, LTREE) -> BOOL [8379] = |a, call| any(&a[0], &a[1], below, call);
    "<@" "_ltree_r_isparent"(LTREE, LTREE_ARRAY) -> BOOL [8381] = |a, call| any(&a[0], &a[1], below, call);
    "~" "ltq_regex"(LTREE, LQUERY) -> BOOL [8383] = |a, call| any(&a[0], &a[1], lquery::matches, call);
    "~" "ltq_rregex"(LQUERY, LTREE) -> BOOL [8385] = |a, call| any(&a[1], &a[0], lquery::matches, call);
    "~" "_ltq_regex"(LTREE_ARRAY, LQUERY) -> BOOL [8387] = |a, call| any(&a[0], &a[1], lquery::matches, call);
    "~" "_ltq_rregex"(LQUERY, LTREE_ARRAY) -> BOOL [8389] = |a, call| any(&a[1], &a[0], lquery::matches, call);
    "?" "lt_q_regex"(LTREE, LQUERY_ARRAY) -> BOOL [8391] = |a, call| any(&a[0], &a[1], lquery::matches, call);
    "?" "lt_q_rregex"(LQUERY_ARRAY, LTREE) -> BOOL [8393] = |a, call| any(&a[1], &a[0], lquery::matches, call);
    "?" "_lt_q_regex"(LTREE_ARRAY, LQUERY_ARRAY) -> BOOL [8395] = |a, call| any(&a[0], &a[1], lquery::matches, call);
    "?" "_lt_q_rregex"(LQUERY_ARRAY, LTREE_ARRAY) -> BOOL [8397] = |a, call| any(&a[1], &a[0], lquery::matches, call);
    "@" "ltxtq_exec"(LTREE, LTXTQUERY) -> BOOL [8399] = |a, call| any(&a[0], &a[1], ltxtquery::matches, call);
    "@" "ltxtq_rexec"(LTXTQUERY, LTREE) -> BOOL [8401] = |a, call| any(&a[1], &a[0], ltxtquery::matches, call);
    "@" "_ltxtq_exec"(LTREE_ARRAY, LTXTQUERY) -> BOOL [8403] = |a, call| any(&a[0], &a[1], ltxtquery::matches, call);
    "@" "_ltxtq_rexec"(LTXTQUERY, LTREE_ARRAY) -> BOOL [8405] = |a, call| any(&a[1], &a[0], ltxtquery::matches, call);
    "?@>" "_ltree_extract_isparent"(LTREE_ARRAY, LTREE) -> LTREE [8407] = |a, call| first(&a[0], &a[1], above, call);
    "?<@" "_ltree_extract_risparent"(LTREE_ARRAY, LTREE) -> LTREE [8409] = |a, call| first(&a[0], &a[1], below, call);
    "?~" "_ltq_extract_regex"(LTREE_ARRAY, LQUERY) -> LTREE [8411] = |a, call| first(&a[0], &a[1], lquery::matches, call);
    "?@" "_ltxtq_extract_exec"(LTREE_ARRAY, LTXTQUERY) -> LTREE [8413] = |a, call| first(&a[0], &a[1], ltxtquery::matches, call);
};

fn receive(bytes: &mut &[u8], cx: &IoContext) -> Result<Datum> {
    match take(bytes)? {
        [VERSION] => (Io::TEXT.receive)(bytes, cx),
        [version] => bail!(INVALID_BINARY_REPRESENTATION, "unsupported {} version number {version}", cx.ty.name()),
    }
}

type Test = fn(&Datum, &Datum, &Call) -> Result<bool>;

fn above(path: &Datum, other: &Datum, _: &Call) -> Result<bool> {
    Ok(is_ancestor(path, other))
}

fn below(path: &Datum, other: &Datum, _: &Call) -> Result<bool> {
    Ok(is_ancestor(other, path))
}

/// A value that is no array counts as an array of one.
fn elements(value: &Datum) -> Result<&[Datum]> {
    let Datum::Array(array) = value else { return Ok(std::slice::from_ref(value)) };
    if array.dimensions().len() > 1 {
        bail!(ARRAY_SUBSCRIPT_ERROR, "array must be one-dimensional");
    }
    if array.values().iter().any(Datum::is_null) {
        bail!(NULL_VALUE_NOT_ALLOWED, "array must not contain nulls");
    }
    Ok(array.values())
}

/// Returns the first of the paths that passes the test with one of the others, or null.
fn first(paths: &Datum, others: &Datum, test: Test, call: &Call) -> Result<Datum> {
    let others = elements(others)?;
    for path in elements(paths)? {
        for other in others {
            if test(path, other, call)? {
                return Ok(path.clone());
            }
        }
    }
    Ok(Datum::Null)
}

fn any(paths: &Datum, others: &Datum, test: Test, call: &Call) -> Result<Datum> {
    Ok((!first(paths, others, test, call)?.is_null()).into())
}
