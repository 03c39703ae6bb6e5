//! `has_table_privilege` and its kin.
//!
//! Each takes a role (or else asks about the current user), an object, and a list of privileges of which any one is
//! enough. Role and object come as a name or an oid. A name that means nothing is an error, and such an oid gives null.

use std::sync::Arc;

use tuplock_backend::system::Body;
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::privileges::PUBLIC;
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{Acl, Catalog, Database, Grants, NameScope, Privileges, bootstrap, names};
use tuplock_syntax::ast::AuxiliaryKind;
use tuplock_syntax::parse_qualified_name;
use tuplock_types::{Datum, Type};

use super::extensions::LANGUAGES;
use super::function;

type Names = &'static [(&'static str, Privileges)];

const OF_TABLE: Names = &[
    ("SELECT", Privileges::SELECT),
    ("INSERT", Privileges::INSERT),
    ("UPDATE", Privileges::UPDATE),
    ("DELETE", Privileges::DELETE),
    ("TRUNCATE", Privileges::TRUNCATE),
    ("REFERENCES", Privileges::REFERENCES),
    ("TRIGGER", Privileges::TRIGGER),
    ("MAINTAIN", Privileges::MAINTAIN),
];
const OF_COLUMN: Names = &[
    ("SELECT", Privileges::SELECT),
    ("INSERT", Privileges::INSERT),
    ("UPDATE", Privileges::UPDATE),
    ("REFERENCES", Privileges::REFERENCES),
];
const OF_SEQUENCE: Names =
    &[("USAGE", Privileges::USAGE), ("SELECT", Privileges::SELECT), ("UPDATE", Privileges::UPDATE)];
const USAGE: Names = &[("USAGE", Privileges::USAGE)];
const OF_SCHEMA: Names = &[("CREATE", Privileges::CREATE), ("USAGE", Privileges::USAGE)];
const OF_DATABASE: Names = &[
    ("CREATE", Privileges::CREATE),
    ("TEMPORARY", Privileges::TEMPORARY),
    ("TEMP", Privileges::TEMPORARY),
    ("CONNECT", Privileges::CONNECT),
];

/// Defines all six overloads of each function, given the type of its object's name.
macro_rules! overloads {
    ($($name:literal $object:ident $body:ident;)*) => { &[$(
        function($name, &[Type::NAME, Type::$object, Type::TEXT], Type::BOOL, Body::Plain($body)),
        function($name, &[Type::NAME, Type::OID, Type::TEXT], Type::BOOL, Body::Plain($body)),
        function($name, &[Type::OID, Type::$object, Type::TEXT], Type::BOOL, Body::Plain($body)),
        function($name, &[Type::OID, Type::OID, Type::TEXT], Type::BOOL, Body::Plain($body)),
        function($name, &[Type::$object, Type::TEXT], Type::BOOL, Body::Plain($body)),
        function($name, &[Type::OID, Type::TEXT], Type::BOOL, Body::Plain($body)),
    )*] };
}

pub const FUNCTIONS: &[SystemFunction] = overloads! {
    "has_table_privilege" TEXT on_table;
    "has_sequence_privilege" TEXT on_sequence;
    "has_schema_privilege" TEXT on_schema;
    "has_database_privilege" TEXT on_database;
    "has_any_column_privilege" TEXT on_any_column;
    "has_function_privilege" TEXT on_function;
    "has_type_privilege" TEXT on_type;
    "has_language_privilege" TEXT on_language;
    "has_foreign_data_wrapper_privilege" TEXT on_wrapper;
    "has_server_privilege" TEXT on_server;
    "has_tablespace_privilege" TEXT on_tablespace;
    "pg_has_role" NAME on_role;
};

/// Defines the overloads that take a column, by name or by number, before the privileges.
macro_rules! column_overloads {
    ($([$($ty:ident)*])*) => { &[$(
        function("has_column_privilege", &[$(Type::$ty,)* Type::TEXT, Type::TEXT], Type::BOOL, Body::Plain(on_column)),
        function("has_column_privilege", &[$(Type::$ty,)* Type::INT2, Type::TEXT], Type::BOOL, Body::Plain(on_column)),
    )*] };
}

pub const COLUMN_FUNCTIONS: &[SystemFunction] =
    column_overloads!([NAME TEXT] [NAME OID] [OID TEXT] [OID OID] [TEXT] [OID]);

pub const LARGE_OBJECT_FUNCTIONS: &[SystemFunction] = &[
    function(
        "has_largeobject_privilege",
        &[Type::NAME, Type::OID, Type::TEXT],
        Type::BOOL,
        Body::Plain(on_large_object),
    ),
    function(
        "has_largeobject_privilege",
        &[Type::OID, Type::OID, Type::TEXT],
        Type::BOOL,
        Body::Plain(on_large_object),
    ),
    function("has_largeobject_privilege", &[Type::OID, Type::TEXT], Type::BOOL, Body::Plain(on_large_object)),
];

struct Question<'a> {
    user: Oid,
    object: &'a Datum,
    privileges: &'a str,
}

impl<'a> Question<'a> {
    fn new(backend: &Backend, args: &'a [Datum]) -> Result<Question<'a>> {
        let (user, rest) = args.split_at(args.len() - 2);
        let user = match user {
            [Datum::Text(name)] if name == "public" => PUBLIC,
            [user] => role_oid(&backend.catalog(), user)?,
            _ => backend.current_user(),
        };
        Ok(Question { user, object: &rest[0], privileges: rest[1].as_str() })
    }

    /// Whether `holds` is true of any listed privilege. It gets each in upper case, and gives `None` if unknown.
    fn any(&self, holds: impl Fn(&str) -> Option<bool>) -> Result<bool> {
        self.privileges.split(',').map(str::trim).try_fold(false, |any, word| {
            let held = holds(&word.to_ascii_uppercase());
            Ok(held.ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "unrecognized privilege type: \"{word}\""))? || any)
        })
    }

    /// If the object exists, `object` has the user's privileges on it, its owner and its grants.
    fn answer(&self, catalog: &Catalog, names: Names, object: Option<(Privileges, Oid, &Acl)>) -> Result<Datum> {
        let (held, grantable) = object.map_or_else(Default::default, |(held, owner, acl)| {
            let own = acl.iter().flatten().filter(|grant| catalog.has_privileges_of(self.user, grant.grantee));
            let granted = own.fold(Privileges::NONE, |all, grant| all | grant.grantable);
            (held, if catalog.has_privileges_of(self.user, owner) { Privileges(u16::MAX) } else { granted })
        });
        let answer = self.any(|word| {
            let (name, among) = word.strip_suffix(" WITH GRANT OPTION").map_or((word, held), |name| (name, grantable));
            names.iter().find(|it| it.0 == name).map(|it| among.contains(it.1))
        })?;
        Ok(object.map(|_| answer).into())
    }
}

/// Resolves an argument that is the name or the oid of a relation.
pub fn relation_oid(backend: &Backend, relation: &Datum) -> Result<Oid> {
    let Datum::Text(text) = relation else { return Ok(relation.as_oid()) };
    let name = parse_qualified_name(text).map_err(|mut error| {
        error.position = None;
        error
    })?;
    backend.find_relation(&backend.catalog(), &name)?.map(|it| it.oid).ok_or_else(|| backend.not_found(&name))
}

/// Resolves an argument that is the name or the oid of a database.
pub fn database<'c>(catalog: &'c Catalog, database: &Datum) -> Result<Option<&'c Arc<Database>>> {
    let Datum::Text(name) = database else { return Ok(catalog.database(database.as_oid())) };
    catalog
        .database_named(name)
        .map(Some)
        .ok_or_else(|| error!(INVALID_CATALOG_NAME, "database \"{name}\" does not exist"))
}

fn role_oid(catalog: &Catalog, role: &Datum) -> Result<Oid> {
    let Datum::Text(name) = role else { return Ok(role.as_oid()) };
    let role = catalog.role_named(name);
    role.map(|it| it.oid).ok_or_else(|| error!(UNDEFINED_OBJECT, "role \"{name}\" does not exist"))
}

fn on_relation(backend: &Backend, question: &Question<'_>, names: Names) -> Result<Datum> {
    let catalog = backend.catalog();
    let relation = catalog.relation(relation_oid(backend, question.object)?);
    question.answer(
        &catalog,
        names,
        relation.map(|it| (catalog.relation_privileges(question.user, it), it.owner, &it.acl)),
    )
}

fn on_table(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    on_relation(backend, &Question::new(backend, args)?, OF_TABLE)
}

fn on_any_column(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    on_columns(backend, &Question::new(backend, args)?, None)
}

fn on_column(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let (catalog, mut rest) = (backend.catalog(), args.to_vec());
    let column = rest.remove(args.len() - 2);
    let question = Question::new(backend, &rest)?;
    let Some(relation) = catalog.relation(relation_oid(backend, question.object)?) else { return Ok(Datum::Null) };
    let position = match &column {
        Datum::Text(name) => match SystemColumn::named(name) {
            Some(system) => Some(system.position()),
            None => relation
                .columns
                .iter()
                .position(|it| it.name == **name)
                .map_or_else(|| relation.require_column(name), Ok)
                .map(Some)?,
        },
        number => super::acl_items::column_position(number.as_int()),
    };
    let exists =
        |it: &usize| SystemColumn::at(*it).is_some() || relation.columns.get(*it).is_some_and(|it| !it.dropped);
    position.filter(exists).map_or(Ok(Datum::Null), |it| on_columns(backend, &question, Some(it)))
}

/// Answers for one column, or for any.
fn on_columns(backend: &Backend, question: &Question<'_>, column: Option<usize>) -> Result<Datum> {
    let (catalog, user) = (backend.catalog(), question.user);
    let Some(relation) = catalog.relation(relation_oid(backend, question.object)?) else {
        return question.answer(&catalog, OF_COLUMN, None);
    };
    let held = column.map_or_else(
        || catalog.any_column_privileges(user, relation),
        |it| catalog.column_privileges(user, relation, it),
    );
    let columns = column.map_or_else(|| relation.live_columns().map(|it| it.0).collect(), |it| vec![it]);
    let lists = columns.into_iter().filter_map(|it| relation.column_grants(it)).chain(relation.acl.as_deref());
    question.answer(&catalog, OF_COLUMN, Some((held, relation.owner, &Some(lists.flatten().cloned().collect()))))
}

/// Resolves an argument that is an oid, or a name as the type `reg` reads it.
fn oid_of(backend: &Backend, reg: Type, object: &Datum) -> Result<Oid> {
    Ok(if let Datum::Text(name) = object { reg.input(name, backend)?.as_oid() } else { object.as_oid() })
}

fn on_function(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let (catalog, question) = (backend.catalog(), Question::new(backend, args)?);
    let function = tuplock_backend::reg_names::find(backend, oid_of(backend, Type::REGPROCEDURE, question.object)?);
    let object = function.as_ref().map(|it| (catalog.function_privileges(question.user, it), it.owner, &it.acl));
    question.answer(&catalog, &[("EXECUTE", Privileges::EXECUTE)], object)
}

/// Answers by a list of grants alone, if the object exists.
fn by_grants(catalog: &Catalog, question: &Question<'_>, names: Names, grants: Option<Grants<'_>>) -> Result<Datum> {
    let object = grants.map(|it| (it.held_by(question.user), it.owner, Some(it.list)));
    question.answer(catalog, names, object.as_ref().map(|(held, owner, acl)| (*held, *owner, acl)))
}

fn on_type(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let (catalog, question) = (backend.catalog(), Question::new(backend, args)?);
    let ty = catalog.type_by_oid(oid_of(backend, Type::REGTYPE, question.object)?);
    by_grants(&catalog, &question, USAGE, ty.map(|it| catalog.type_grants(it)))
}

fn on_language(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let (catalog, question) = (backend.catalog(), Question::new(backend, args)?);
    let found = LANGUAGES
        .iter()
        .find(|(oid, name)| [Datum::from(*oid), Datum::from(*name)].iter().any(|it| it.is_identical(question.object)));
    if let (None, Datum::Text(name)) = (found, question.object) {
        bail!(UNDEFINED_OBJECT, "language \"{name}\" does not exist");
    }
    by_grants(&catalog, &question, USAGE, found.map(|it| catalog.language_grants(it.0)))
}

fn on_large_object(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let (catalog, question) = (backend.catalog(), Question::new(backend, args)?);
    let grants = catalog
        .large_object(question.object.as_oid())
        .map(|it| crate::system::large_objects::grants(backend, &catalog, it));
    by_grants(&catalog, &question, &[("SELECT", Privileges::SELECT), ("UPDATE", Privileges::UPDATE)], grants)
}

fn on_sequence(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let (catalog, question) = (backend.catalog(), Question::new(backend, args)?);
    if let Some(other) =
        catalog.relation(relation_oid(backend, question.object)?).filter(|it| it.as_sequence().is_none())
    {
        bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a sequence", other.name);
    }
    on_relation(backend, &question, OF_SEQUENCE)
}

fn on_schema(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let (catalog, question) = (backend.catalog(), Question::new(backend, args)?);
    let schema = match question.object {
        Datum::Text(name) => Some(catalog.schema_named(name).ok_or_else(|| names::missing_schema(name))?),
        oid => catalog.schema(oid.as_oid()),
    };
    let object = schema.map(|it| (catalog.schema_privileges(question.user, it), it.owner, &it.acl));
    question.answer(&catalog, OF_SCHEMA, object)
}

fn on_database(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let (catalog, question) = (backend.catalog(), Question::new(backend, args)?);
    let database = database(&catalog, question.object)?;
    let object = database.map(|it| (catalog.database_privileges(question.user, it), it.owner, &it.acl));
    question.answer(&catalog, OF_DATABASE, object)
}

fn on_auxiliary(backend: &Backend, args: &[Datum], kind: AuxiliaryKind) -> Result<Datum> {
    let (catalog, question) = (backend.catalog(), Question::new(backend, args)?);
    let oid = match question.object {
        Datum::Text(name) if kind == AuxiliaryKind::Tablespace => catalog.tablespace_named(name)?,
        Datum::Text(name) => catalog.auxiliary_named(kind, name)?.oid,
        oid => oid.as_oid(),
    };
    let is_built_in =
        kind == AuxiliaryKind::Tablespace && tuplock_catalog::tablespace::BUILT_IN.iter().any(|it| it.0 == oid);
    let object = catalog.get(oid).and_then(|it| it.as_auxiliary()).filter(|it| it.kind() == kind);
    let access = object
        .map(|it| (it.owner.unwrap_or_default(), &it.acl))
        .or(is_built_in.then_some((bootstrap::SUPERUSER, &None)));
    let names = if kind == AuxiliaryKind::Tablespace { &OF_SCHEMA[..1] } else { &OF_SCHEMA[1..] };
    question.answer(
        &catalog,
        names,
        access.map(|(owner, acl)| (catalog.privileges(question.user, owner, acl), owner, acl)),
    )
}

fn on_wrapper(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    on_auxiliary(backend, args, AuxiliaryKind::Wrapper)
}

fn on_server(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    on_auxiliary(backend, args, AuxiliaryKind::Server)
}

fn on_tablespace(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    on_auxiliary(backend, args, AuxiliaryKind::Tablespace)
}

fn on_role(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let (catalog, question) = (backend.catalog(), Question::new(backend, args)?);
    let (user, role) = (question.user, role_oid(&catalog, question.object)?);
    let holds = |word: &str| {
        let with_option = word.strip_suffix(" WITH ADMIN OPTION").or(word.strip_suffix(" WITH GRANT OPTION"));
        let held = match with_option.unwrap_or(word) {
            "USAGE" | "MEMBER" | "SET" if with_option.is_some() => catalog.is_admin_of(user, role),
            "USAGE" => catalog.has_privileges_of(user, role),
            "MEMBER" => catalog.is_member(user, role, |_| true),
            "SET" => catalog.can_set_role(user, role),
            _ => return None,
        };
        Some(held || catalog.is_superuser(user))
    };
    Ok(question.any(holds)?.into())
}
