//! Grants as values of the type `aclitem`: `grantee=privileges/grantor`.

use tuplock_backend::system::{Body, Rows};
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::privileges::PUBLIC;
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{Acl, Catalog, Facet, Grant, Object, Privileges, bootstrap, initial};
use tuplock_types::{Array, Datum, Type};

use super::function;
use super::values::letter;

/// The letter and the name of each privilege, by its bit.
const PRIVILEGES: [(char, &str); 15] = [
    ('a', "INSERT"),
    ('r', "SELECT"),
    ('w', "UPDATE"),
    ('d', "DELETE"),
    ('D', "TRUNCATE"),
    ('x', "REFERENCES"),
    ('t', "TRIGGER"),
    ('X', "EXECUTE"),
    ('U', "USAGE"),
    ('C', "CREATE"),
    ('T', "TEMPORARY"),
    ('c', "CONNECT"),
    ('s', "SET"),
    ('A', "ALTER SYSTEM"),
    ('m', "MAINTAIN"),
];

/// For each letter that `acldefault` takes, this lists the default privileges of everyone and of the owner.
const DEFAULTS: &[(&str, &str, &str)] = &[
    ("c", "", ""),
    ("r", "", "arwdDxtm"),
    ("s", "", "rwU"),
    ("d", "Tc", "CTc"),
    ("f", "X", "X"),
    ("lT", "U", "U"),
    ("L", "", "rw"),
    ("n", "", "UC"),
    ("p", "", "sA"),
    ("t", "", "C"),
    ("FS", "", "U"),
];

pub const FUNCTIONS: &[SystemFunction] = &[
    function("pg_get_acl", &[Type::OID, Type::OID, Type::INT4], Type::ACLITEM_ARRAY, Body::Plain(of_object)),
    function("makeaclitem", &[Type::OID, Type::OID, Type::TEXT, Type::BOOL], Type::ACLITEM, Body::Plain(make_item)),
    function("acldefault", &[Type::CHAR, Type::OID], Type::ACLITEM_ARRAY, Body::Plain(default)),
    function(
        "aclexplode",
        &[Type::ACLITEM_ARRAY],
        Type::RECORD,
        Body::Rows(
            &[
                ("grantor", Type::OID),
                ("grantee", Type::OID),
                ("privilege_type", Type::TEXT),
                ("is_grantable", Type::BOOL),
            ],
            |backend, args| Box::pin(async { explode(&backend.catalog(), &args[0]) }),
        ),
    ),
];

relation! { PG_DEFAULT_ACL = table pg_default_acl 826, |_, catalog|
    for it in catalog.local.iter().filter_map(Object::as_default_privileges) => {
        oid: OID = it.oid, defaclrole: OID = it.scope.owner, defaclnamespace: OID = it.scope.schema.unwrap_or_default(),
        defaclobjtype: CHAR = letter(it.scope.class.facts().0), defaclacl: ACLITEM_ARRAY = acl(catalog, &it.acl),
    }
}

relation! { PG_INIT_PRIVS = table pg_init_privs 3394, |_, catalog|
    for it in initial::schemas().filter(|it| catalog.schema(it.oid).is_some()) => {
        objoid: OID = it.oid, classoid: OID = super::relations::PG_NAMESPACE.oid, objsubid: INT4 = 0,
        privtype: CHAR = letter('i'), initprivs: ACLITEM_ARRAY = acl(catalog, &it.acl),
    }
}

fn each() -> impl Iterator<Item = (Privileges, char, &'static str)> {
    (0..).zip(PRIVILEGES).map(|(bit, (letter, name))| (Privileges(1 << bit), letter, name))
}

/// Lists the name of each granted privilege, and whether it may be passed on.
pub fn named(grant: &Grant) -> impl Iterator<Item = (&'static str, bool)> + use<> {
    let Grant { privileges, grantable, .. } = *grant;
    each().filter(move |it| privileges.contains(it.0)).map(move |it| (it.2, grantable.contains(it.0)))
}

pub fn acl(catalog: &Catalog, acl: &Acl) -> Option<Array> {
    let role = |oid| match catalog.role(oid).map(|it| &it.name) {
        None if oid == PUBLIC => String::new(),
        None => oid.to_string(),
        Some(name) if name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_') => name.clone(),
        Some(name) => format!("\"{}\"", name.replace('"', "\"\"")),
    };
    let item = |grant: &Grant| {
        let mut letters = String::new();
        for (privilege, letter, _) in each() {
            letters.extend(grant.privileges.contains(privilege).then_some(letter));
            letters.extend(grant.grantable.contains(privilege).then_some('*'));
        }
        format!("{}={letters}/{}", role(grant.grantee), role(grant.grantor))
    };
    Some(Array::new(Type::ACLITEM, acl.as_ref()?.iter().map(item)))
}

pub fn acl_on(catalog: &Catalog, object: Option<&Object>, facet: Facet) -> Option<Array> {
    acl(catalog, &object?.grants_on(facet).map(<[_]>::to_vec))
}

/// The position of the column with this number, which is negative for a system column.
pub fn column_position(number: i64) -> Option<usize> {
    match usize::try_from(number) {
        Ok(number) => number.checked_sub(1),
        Err(_) => SystemColumn::all().nth(number.unsigned_abs() as usize - 1).map(SystemColumn::position),
    }
}

/// The arguments are the oid of a catalog, an oid in that, and the number of a column or 0.
fn of_object(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let (catalog, class, oid) = (backend.catalog(), args[0].as_oid(), args[1].as_oid());
    let (object, facet) = match catalog.type_by_oid(oid).filter(|it| it.element().is_none()) {
        _ if class == super::extensions::PG_LANGUAGE.oid => (catalog.get(bootstrap::PG_CATALOG), Facet::Language(oid)),
        Some(ty) if class == super::types::PG_TYPE.oid => {
            catalog.type_facet(ty).map_or((None, Facet::Whole), |(object, facet)| (Some(object), facet))
        }
        _ if class == super::functions::PG_PROC.oid && catalog.extension_with(oid).is_some() => {
            (catalog.extension_with(oid), Facet::Function(oid))
        }
        _ => {
            let object = catalog
                .large_object(oid)
                .into_iter()
                .chain(catalog.get(oid))
                .find(|it| it.namespace().class() == class);
            (object, column_position(args[2].as_int()).map_or(Facet::Whole, Facet::Column))
        }
    };
    Ok(acl_on(&catalog, object, facet).into())
}

fn make_item(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let mut grant = Grant::plain(args[0].as_oid(), args[1].as_oid(), Privileges::NONE);
    for word in args[2].as_str().split(',').map(str::trim) {
        let name = if word.eq_ignore_ascii_case("TEMP") { "TEMPORARY" } else { word };
        let Some((privilege, ..)) = each().find(|it| it.2.eq_ignore_ascii_case(name)) else {
            bail!(INVALID_PARAMETER_VALUE, "unrecognized privilege type: \"{word}\"");
        };
        grant.privileges = grant.privileges | privilege;
    }
    grant.grantable = if args[3].is_true() { grant.privileges } else { Privileges::NONE };
    Ok(acl(&backend.catalog(), &Some(vec![grant])).and_then(|it| it.values().first().cloned()).into())
}

fn with_letters(grantee: Oid, grantor: Oid, letters: &str) -> Grant {
    let marked = |mark: &str| {
        each().filter(|it| letters.contains(&format!("{}{mark}", it.1))).fold(Privileges::NONE, |all, it| all | it.0)
    };
    Grant { grantee, grantor, privileges: marked(""), grantable: marked("*") }
}

fn default(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let (kind, owner) = (char::from(args[0].as_int() as u8), args[1].as_oid());
    let Some((_, public, own)) = DEFAULTS.iter().find(|it| it.0.contains(kind)) else {
        bail!(INTERNAL_ERROR, "unrecognized object type abbreviation: {kind}")
    };
    let grants = [with_letters(PUBLIC, owner, public), with_letters(owner, owner, own)];
    Ok(acl(&backend.catalog(), &Some(grants.into_iter().filter(|it| !it.privileges.is_empty()).collect())).into())
}

fn parse(catalog: &Catalog, item: &str) -> Result<Grant> {
    let role = |written: &str| {
        let quoted = written.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        let name = quoted.map_or(written.into(), |it| it.replace("\"\"", "\""));
        let found = if name.is_empty() { Some(PUBLIC) } else { catalog.role_named(&name).map(|it| it.oid) };
        found.ok_or_else(|| error!(UNDEFINED_OBJECT, "role \"{name}\" does not exist"))
    };
    let mut is_quoted = false;
    let equals = item.find(|it| {
        is_quoted ^= it == '"';
        it == '=' && !is_quoted
    });
    let (grantee, rest) =
        item.split_at(equals.ok_or_else(|| error!(INVALID_TEXT_REPRESENTATION, "missing \"=\" sign"))?);
    let (letters, grantor) = rest.split_once('/').unwrap_or((rest, catalog.name_of(bootstrap::SUPERUSER)));
    Ok(with_letters(role(grantee)?, role(grantor)?, letters))
}

fn explode(catalog: &Catalog, items: &Datum) -> Result<Rows> {
    let mut rows = Rows::new();
    for item in items.as_array().values().iter().filter_map(Datum::non_null) {
        let grant = parse(catalog, item.as_str())?;
        let row = |(name, grantable): (&str, bool)| {
            vec![grant.grantor.into(), grant.grantee.into(), name.into(), grantable.into()]
        };
        rows.extend(named(&grant).map(row));
    }
    Ok(rows)
}
