//! The catalogs of access methods, operators, their classes, and casts.

use tuplock_base::Oid;
use tuplock_types::{Cast, Coercion, Comparison, Datum, Type, all_operators};

use super::function;
use super::values::letter;
use crate::catalog::IndexKey;
use crate::catalog::bootstrap::{PG_CATALOG, SUPERUSER};
use crate::system::{Body, SystemFunction};

pub const HEAP: Oid = Oid(2);
pub const BTREE: Oid = Oid(403);

/// The B-tree operator classes: oid, name and type. The first for a type is its default.
const CLASSES: &[(u32, &str, Type)] = &[
    (10000, "array_ops", Type::ANYARRAY),
    (10003, "bool_ops", Type::BOOL),
    (10004, "bpchar_ops", Type::BPCHAR),
    (4219, "bpchar_pattern_ops", Type::BPCHAR),
    (10006, "bytea_ops", Type::BYTEA),
    (10007, "char_ops", Type::CHAR),
    (3122, "date_ops", Type::DATE),
    (10069, "enum_ops", Type::ANYENUM),
    (10012, "float4_ops", Type::FLOAT4),
    (3123, "float8_ops", Type::FLOAT8),
    (10015, "inet_ops", Type::INET),
    (1979, "int2_ops", Type::INT2),
    (1978, "int4_ops", Type::INT4),
    (3124, "int8_ops", Type::INT8),
    (10022, "interval_ops", Type::INTERVAL),
    (10088, "jsonb_ops", Type::JSONB),
    (10028, "name_ops", Type::NAME),
    (3125, "numeric_ops", Type::NUMERIC),
    (1981, "oid_ops", Type::OID),
    (10032, "oidvector_ops", Type::OIDVECTOR),
    (10067, "pg_lsn_ops", Type::PG_LSN),
    (10034, "record_ops", Type::RECORD),
    (3126, "text_ops", Type::TEXT),
    (4217, "text_pattern_ops", Type::TEXT),
    (10044, "varchar_ops", Type::TEXT),
    (4218, "varchar_pattern_ops", Type::TEXT),
    (10050, "tid_ops", Type::TID),
    (10038, "time_ops", Type::TIME),
    (3128, "timestamp_ops", Type::TIMESTAMP),
    (3127, "timestamptz_ops", Type::TIMESTAMPTZ),
    (10065, "uuid_ops", Type::UUID),
    (10053, "xid8_ops", Type::XID8),
];

pub const FUNCTIONS: &[SystemFunction] = &[
    function(
        "pg_operator_is_visible",
        &[Type::OID],
        Type::BOOL,
        Body::Plain(|_, args| {
            Ok((args[0].as_int() as usize).checked_sub(1).and_then(|it| all_operators().nth(it)).map(|_| true).into())
        }),
    ),
    function("pg_opclass_is_visible", &[Type::OID], Type::BOOL, Body::Plain(|_, args| Ok(is_class(&args[0])))),
    function("pg_opfamily_is_visible", &[Type::OID], Type::BOOL, Body::Plain(|_, args| Ok(is_class(&args[0])))),
];

relation! { PG_AM = table pg_am 2601, |_, _|
    for (oid, name, kind) in [(HEAP, "heap", 't'), (BTREE, "btree", 'i')] => {
        oid: OID = oid, amname: NAME = name, amhandler: REGPROC = 0, amtype: CHAR = letter(kind),
    }
}

relation! { PG_OPCLASS = table pg_opclass 2616, |search, _|
    for &(oid, name, ty) in CLASSES.iter().filter(|it| search.admits(Oid(it.0), it.1)) => {
        oid: OID by Itself = oid, opcmethod: OID = BTREE, opcname: NAME = name, opcnamespace: OID = PG_CATALOG,
        opcowner: OID = SUPERUSER, opcfamily: OID = oid, opcintype: OID = ty.oid(),
        opcdefault: BOOL = default_class(ty) == Some(oid), opckeytype: OID = 0,
    }
}

// Each class is a family of its own.
relation! { PG_OPFAMILY = table pg_opfamily 2753, |_, _|
    for &(oid, name, _) in CLASSES => {
        oid: OID = oid, opfmethod: OID = BTREE, opfname: NAME = name, opfnamespace: OID = PG_CATALOG,
        opfowner: OID = SUPERUSER,
    }
}

// No function of `pg_proc` carries out an operator or a cast.
relation! { PG_OPERATOR = table pg_operator 2617, |search, _|
    for (oid, it, args) in (1..).map(Oid).zip(all_operators())
        .filter(|(oid, it)| search.admits(*oid, it.signature.name)).map(|(oid, it)| (oid, it, it.signature.args)) => {
        oid: OID by Itself = oid, oprname: NAME by Name = it.signature.name, oprnamespace: OID = PG_CATALOG,
        oprowner: OID = SUPERUSER, oprkind: CHAR = letter(if args.len() == 2 { 'b' } else { 'l' }),
        oprcanmerge: BOOL = it.comparison == Some(Comparison::Eq), oprcanhash: BOOL = it.comparison == Some(Comparison::Eq),
        oprleft: OID = if let [left, _] = args { left.oid() } else { Oid::INVALID },
        oprright: OID = args.last().map(|ty| ty.oid()), oprresult: OID = it.signature.result.oid(), oprcom: OID = 0,
        oprnegate: OID = 0, oprcode: REGPROC = 0, oprrest: REGPROC = 0, oprjoin: REGPROC = 0,
    }
}

relation! { PG_CAST = table pg_cast 2605, |search, _|
    for (oid, (cast, context)) in (10_000..).zip(search.admits(Oid::INVALID, "").then(casts).into_iter().flatten()) => {
        oid: OID = oid, castsource: OID = cast.from.oid(), casttarget: OID = cast.to.oid(), castfunc: OID by Itself = 0,
        castcontext: CHAR = letter(context), castmethod: CHAR = letter(if cast.is_binary_coercible() { 'b' } else { 'i' }),
    }
}

fn is_class(oid: &Datum) -> Datum {
    CLASSES.iter().any(|it| it.0 == oid.as_oid().0).then_some(true).into()
}

fn default_class(ty: Type) -> Option<u32> {
    CLASSES.iter().find(|it| it.2 == ty).map(|it| it.0)
}

pub fn operator_class(key: &IndexKey) -> Option<u32> {
    let (ty, named) = (key.expr.ty, CLASSES.iter().find(|it| Some(it.1) == key.operator_class.as_deref()));
    let stand_in = match ty {
        Type::VARCHAR => Type::TEXT,
        _ if ty.element().is_some() => Type::ANYARRAY,
        _ => Type::OID,
    };
    named.map(|it| it.0).or(default_class(ty)).or(default_class(stand_in))
}

/// Between types that are no arrays, and without those that any type has to and from text.
fn casts() -> impl Iterator<Item = (Cast, char)> {
    let types = || Type::all().filter(|ty| ty.element().is_none() && !ty.is_pseudo());
    let is_text = |ty: Type| ty.category() == Type::TEXT.category();
    let find = move |from, to| {
        let contexts = [(Coercion::Implicit, 'i'), (Coercion::Assignment, 'a'), (Coercion::Explicit, 'e')];
        let found = contexts.into_iter().find_map(|(coercion, letter)| Some((Cast::find(from, to, coercion)?, letter)));
        found.filter(|it| from != to && (it.1 == 'i' || is_text(from) == is_text(to)))
    };
    types().flat_map(move |from| types().filter_map(move |to| find(from, to)))
}
