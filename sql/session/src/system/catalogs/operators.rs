//! The catalogs of access methods, operators, their classes, and casts.

use std::collections::BTreeMap;

use tuplock_backend::system::{Body, SystemFunction};
use tuplock_base::Oid;
use tuplock_catalog::IndexMethod;
use tuplock_catalog::bootstrap::{PG_CATALOG, SUPERUSER};
use tuplock_catalog::operator_class::CLASSES;
use tuplock_types::{Cast, Coercion, Comparison, Datum, Operator, Type, all_operators, oids};

use super::function;
use super::values::letter;

pub const HEAP: Oid = Oid(2);

pub const FUNCTIONS: &[SystemFunction] = &[
    function(
        "pg_operator_is_visible",
        &[Type::OID],
        Type::BOOL,
        Body::Plain(|_, args| Ok(visible(&args[0], operators().map(|it| it.0)))),
    ),
    function(
        "pg_opclass_is_visible",
        &[Type::OID],
        Type::BOOL,
        Body::Plain(|_, args| Ok(visible(&args[0], CLASSES.iter().map(|it| it.oid)))),
    ),
    function(
        "pg_opfamily_is_visible",
        &[Type::OID],
        Type::BOOL,
        Body::Plain(|_, args| Ok(visible(&args[0], CLASSES.iter().map(|it| it.family)))),
    ),
];

relation! { PG_AM = table pg_am 2601, |_, _|
    for (oid, name, kind) in [(HEAP, "heap", 't')].into_iter().chain(IndexMethod::all().map(|it| (it.oid(), it.name(), 'i'))) => {
        oid: OID = oid, amname: NAME = name, amhandler: REGPROC = 0, amtype: CHAR = letter(kind),
    }
}

relation! { PG_OPCLASS = table pg_opclass 2616, |search, _|
    for it in CLASSES.iter().filter(|it| search.admits(it.oid, &it.name)) => {
        oid: OID by Itself = it.oid, opcmethod: OID = it.method.oid(), opcname: NAME = &*it.name,
        opcnamespace: OID = PG_CATALOG, opcowner: OID = SUPERUSER, opcfamily: OID = it.family, opcintype: OID = it.ty.oid(),
        opcdefault: BOOL = it.is_default, opckeytype: OID = 0,
    }
}

relation! { PG_OPFAMILY = table pg_opfamily 2753, |_, _|
    for (oid, it) in CLASSES.iter().map(|it| (it.family, it)).collect::<BTreeMap<_, _>>() => {
        oid: OID = oid, opfmethod: OID = it.method.oid(), opfname: NAME = it.family_name, opfnamespace: OID = PG_CATALOG,
        opfowner: OID = SUPERUSER,
    }
}

// No function of `pg_proc` carries out an operator or a cast.
relation! { PG_OPERATOR = table pg_operator 2617, |search, _|
    for (oid, it, args) in operators()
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
    for (cast, context) in search.admits(Oid::INVALID, "").then(casts).into_iter().flatten() => {
        oid: OID = oids::cast(cast.from, cast.to), castsource: OID = cast.from.oid(), casttarget: OID = cast.to.oid(), castfunc: OID by Itself = 0,
        castcontext: CHAR = letter(context), castmethod: CHAR = letter(if cast.is_binary_coercible() { 'b' } else { 'i' }),
    }
}

fn operators() -> impl Iterator<Item = (Oid, &'static Operator)> {
    all_operators().filter_map(|it| Some((oids::operator(&it.signature)?, it)))
}

/// What is built in is visible, and the answer for an oid that nothing has is null.
fn visible(oid: &Datum, mut built_in: impl Iterator<Item = Oid>) -> Datum {
    built_in.any(|it| it == oid.as_oid()).then_some(true).into()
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
