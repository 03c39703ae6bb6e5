//! The catalogs of access methods, operators, their classes, and casts.

use std::collections::BTreeMap;

use tuplock_backend::system::Body;
use tuplock_backend::{Backend, Search, SystemFunction};
use tuplock_base::Oid;
use tuplock_catalog::auxiliary::{Conversion, UserOperator};
use tuplock_catalog::bootstrap::SUPERUSER;
use tuplock_catalog::{Catalog, NameScope};
use tuplock_syntax::ast::AuxiliaryKind;
use tuplock_types::{
    Cast, CastRule, Coercion, Comparison, Datum, IndexMethod, Operator, OperatorClass, Signature, Type, all_operators,
    oids,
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

relation! { PG_OPERATOR = table pg_operator 2617, |search, catalog|
    for (oid, name, schema, owner, it) in listed_operators(search) => {
        oid: OID by Itself = oid, oprname: NAME by Name = name, oprnamespace: OID = schema,
        oprowner: OID = owner, oprkind: CHAR = letter(if it.operands.len() == 2 { 'b' } else { 'l' }),
        oprcanmerge: BOOL = it.merges, oprcanhash: BOOL = it.hashes,
        oprleft: OID = if let [left, _] = it.operands[..] { left.oid() } else { Oid::INVALID },
        oprright: OID = it.operands.last().map(|ty| ty.oid()), oprresult: OID = it.function.map_or(Oid::INVALID, |it| it.1.oid()),
        oprcom: OID = catalog.linked_operator(it.commutator).unwrap_or_default(),
        oprnegate: OID = catalog.linked_operator(it.negator).unwrap_or_default(), oprcode: REGPROC = it.function.map_or(Oid::INVALID, |it| it.0),
        oprrest: REGPROC = it.restrict.unwrap_or_default(), oprjoin: REGPROC = it.join.unwrap_or_default(),
    }
}

// No function of `pg_proc` carries out a built-in cast.
relation! { PG_CAST = table pg_cast 2605, |search, catalog|
    for (oid, from, to, context, method) in search.admits(Oid::INVALID, "").then(|| casts(catalog)).into_iter().flatten()
        .map(|(it, context)| (oids::cast(it.from, it.to), it.from, it.to, context, if it.is_binary_coercible() { Conversion::Binary } else { Conversion::InOut }))
        .chain(user_casts(catalog)) => {
        oid: OID = oid, castsource: OID = from.oid(), casttarget: OID = to.oid(),
        castfunc: OID by Itself = if let Conversion::Function(function) = method { function } else { Oid::INVALID },
        castcontext: CHAR = letter(context), castmethod: CHAR = letter(match method {
            Conversion::Function(_) => 'f',
            Conversion::InOut => 'i',
            Conversion::Binary => 'b',
        }),
    }
}

/// Lists each operator with its oid, name, schema and owner.
fn listed_operators<'a>(
    search: &'a Search<'_>,
) -> impl Iterator<Item = (Oid, &'a str, Option<Oid>, Option<Oid>, UserOperator)> {
    let catalog = &*search.catalog;
    let built_in = operators().filter(|(oid, it)| search.admits(*oid, it.signature.name) && catalog.has_entry(*oid));
    let names = oids::operator_functions();
    let built_in = built_in.map(move |(oid, Operator { signature, comparison, .. })| {
        let code = names.get(&oid).and_then(|name| oids::function(&Signature { name, ..*signature }));
        let (is_equality, function) =
            (*comparison == Some(Comparison::Eq), Some((code.unwrap_or_default(), signature.result)));
        let operands = signature.args.to_vec();
        let operator =
            UserOperator { operands, function, hashes: is_equality, merges: is_equality, ..UserOperator::default() };
        (oid, signature.name, catalog.schema_of_entry(oid), Some(SUPERUSER), operator)
    });
    let users = catalog.auxiliaries(AuxiliaryKind::Operator);
    built_in
        .chain(users.filter_map(|it| Some((it.oid, it.name.as_str(), it.schema, it.owner, it.as_operator()?.clone()))))
}

fn user_casts(catalog: &Catalog) -> impl Iterator<Item = (Option<Oid>, Type, Type, char, Conversion)> {
    let all = catalog.auxiliaries(AuxiliaryKind::Cast).filter_map(|it| Some((it.oid, it.as_cast()?)));
    all.map(|(oid, it)| (Some(oid), it.from, it.to, ['i', 'i', 'a', 'e'][it.coercion as usize], it.method))
}

fn operators() -> impl Iterator<Item = (Oid, &'static Operator)> {
    all_operators().filter_map(|it| Some((oids::operator(&it.signature)?, it)))
}

/// Says whether the search path reaches an entry, or returns null for an oid that the database lacks.
fn visible(backend: &Backend, oid: &Datum, mut entries: impl Iterator<Item = Oid>) -> Datum {
    let (catalog, oid) = (backend.catalog(), oid.as_oid());
    if let Some(own) = catalog.auxiliary(oid) {
        return own.is_visible(backend).into();
    }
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
