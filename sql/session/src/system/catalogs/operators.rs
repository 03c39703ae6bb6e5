//! The catalogs of access methods, operators, their classes, and casts.

use std::collections::BTreeMap;

use tuplock_backend::system::Body;
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::Oid;
use tuplock_catalog::bootstrap::SUPERUSER;
use tuplock_catalog::{Catalog, NameScope};
use tuplock_types::{
    Cast, CastRule, Coercion, Comparison, Datum, IndexMethod, Operator, OperatorClass, Type, all_operators, oids,
};

use super::function;
use super::values::letter;

pub const HEAP: Oid = Oid(2);

pub const FUNCTIONS: &[SystemFunction] = &[
    function(
        "pg_operator_is_visible",
        &[Type::OID],
        Type::BOOL,
        Body::Plain(|backend, args| Ok(visible(backend, &args[0], operators().map(|it| it.0)))),
    ),
    function(
        "pg_opclass_is_visible",
        &[Type::OID],
        Type::BOOL,
        Body::Plain(|backend, args| Ok(visible(backend, &args[0], OperatorClass::all().map(|it| it.oid)))),
    ),
    function(
        "pg_opfamily_is_visible",
        &[Type::OID],
        Type::BOOL,
        Body::Plain(|backend, args| Ok(visible(backend, &args[0], OperatorClass::all().map(|it| it.family)))),
    ),
];

relation! { PG_AM = table pg_am 2601, |_, catalog|
    for (oid, name, kind) in [(HEAP, "heap", 't')].into_iter().chain(IndexMethod::all().filter(|it| catalog.has_entry(it.oid)).map(|it| (it.oid, it.name, 'i'))) => {
        oid: OID = oid, amname: NAME = name, amhandler: REGPROC = 0, amtype: CHAR = letter(kind),
    }
}

relation! { PG_OPCLASS = table pg_opclass 2616, |search, catalog|
    for it in OperatorClass::all().filter(|it| search.admits(it.oid, it.name) && catalog.has_entry(it.oid)) => {
        oid: OID by Itself = it.oid, opcmethod: OID = it.method.oid, opcname: NAME = it.name,
        opcnamespace: OID = catalog.schema_of_entry(it.oid), opcowner: OID = SUPERUSER, opcfamily: OID = it.family, opcintype: OID = it.ty.oid(),
        opcdefault: BOOL = it.is_default, opckeytype: OID = 0,
    }
}

relation! { PG_OPFAMILY = table pg_opfamily 2753, |_, catalog|
    for (oid, it) in OperatorClass::all().filter(|it| catalog.has_entry(it.oid)).map(|it| (it.family, it)).collect::<BTreeMap<_, _>>() => {
        oid: OID = oid, opfmethod: OID = it.method.oid, opfname: NAME = it.family_name, opfnamespace: OID = catalog.schema_of_entry(oid),
        opfowner: OID = SUPERUSER,
    }
}

// No function of `pg_proc` carries out an operator or a cast.
relation! { PG_OPERATOR = table pg_operator 2617, |search, catalog|
    for (oid, it, args) in operators()
        .filter(|(oid, it)| search.admits(*oid, it.signature.name) && catalog.has_entry(*oid)).map(|(oid, it)| (oid, it, it.signature.args)) => {
        oid: OID by Itself = oid, oprname: NAME by Name = it.signature.name, oprnamespace: OID = catalog.schema_of_entry(oid),
        oprowner: OID = SUPERUSER, oprkind: CHAR = letter(if args.len() == 2 { 'b' } else { 'l' }),
        oprcanmerge: BOOL = it.comparison == Some(Comparison::Eq), oprcanhash: BOOL = it.comparison == Some(Comparison::Eq),
        oprleft: OID = if let [left, _] = args { left.oid() } else { Oid::INVALID },
        oprright: OID = args.last().map(|ty| ty.oid()), oprresult: OID = it.signature.result.oid(), oprcom: OID = 0,
        oprnegate: OID = 0, oprcode: REGPROC = 0, oprrest: REGPROC = 0, oprjoin: REGPROC = 0,
    }
}

relation! { PG_CAST = table pg_cast 2605, |search, catalog|
    for (cast, context) in search.admits(Oid::INVALID, "").then(|| casts(catalog)).into_iter().flatten() => {
        oid: OID = oids::cast(cast.from, cast.to), castsource: OID = cast.from.oid(), casttarget: OID = cast.to.oid(), castfunc: OID by Itself = 0,
        castcontext: CHAR = letter(context), castmethod: CHAR = letter(if cast.is_binary_coercible() { 'b' } else { 'i' }),
    }
}

fn operators() -> impl Iterator<Item = (Oid, &'static Operator)> {
    all_operators().filter_map(|it| Some((oids::operator(&it.signature)?, it)))
}

/// Says whether the search path reaches an entry, or returns null for an oid that the database lacks.
fn visible(backend: &Backend, oid: &Datum, mut entries: impl Iterator<Item = Oid>) -> Datum {
    let (catalog, oid) = (backend.catalog(), oid.as_oid());
    entries.any(|it| it == oid && catalog.has_entry(oid)).then(|| backend.reaches_entry(&catalog, oid, None)).into()
}

/// Lists the casts between types that are not arrays, without those that every type has to and from text.
fn casts(catalog: &Catalog) -> impl Iterator<Item = (Cast, char)> {
    let types = || Type::all().filter(|ty| catalog.has_entry(ty.oid()) && ty.element().is_none() && !ty.is_pseudo());
    let is_text = |ty: Type| ty.category() == Type::TEXT.category();
    let find = move |from, to| {
        let contexts = [(Coercion::Implicit, 'i'), (Coercion::Assignment, 'a'), (Coercion::Explicit, 'e')];
        let found = contexts.into_iter().find_map(|(coercion, letter)| Some((Cast::find(from, to, coercion)?, letter)));
        if !from.is_builtin() || !to.is_builtin() {
            return CastRule::find(from, to).and(found);
        }
        found.filter(|it| from != to && (it.1 == 'i' || is_text(from) == is_text(to)))
    };
    types().flat_map(move |from| types().filter_map(move |to| find(from, to)))
}
