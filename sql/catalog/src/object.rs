//! The kinds of object in the catalog, where their names are unique, and what they refer to.

use std::borrow::Cow;
use std::sync::Arc;

use tuplock_base::Oid;
use tuplock_syntax::ast::{AuxiliaryKind, TextSearchKind};
use tuplock_types::text_search::Definition;
use tuplock_types::{Datum, Locale};

use crate::collation::Collation;
use crate::default_privileges::DefaultPrivileges;
use crate::facets::FacetGrants;
use crate::large_object::LargeObject;
use crate::privileges::{Acl, Grant};
use crate::rule::Rule;
use crate::{Auxiliary, Catalog, Constraint, DataType, Function, Relation, RowPolicy, Trigger};

#[derive(Clone)]
pub enum Object {
    Database(Arc<Database>),
    Role(Arc<Role>),
    Schema(Arc<Schema>),
    Extension(Arc<Extension>),
    Relation(Arc<Relation>),
    RowPolicy(Arc<RowPolicy>),
    LargeObject(Arc<LargeObject>),
    Constraint(Arc<Constraint>),
    Collation(Arc<Collation>),
    DataType(Arc<DataType>),
    Function(Arc<Function>),
    Auxiliary(Arc<Auxiliary>),
    Rule(Arc<Rule>),
    Trigger(Arc<Trigger>),
    DefaultPrivileges(Arc<DefaultPrivileges>),
    TextSearch(Arc<TextSearch>),
}

/// A set of objects among which a name is unique. An oid is that of the schema, table or domain that holds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Namespace {
    Databases,
    Roles,
    Schemas,
    Extensions,
    Relations(Oid),
    Policies(Oid),
    LargeObjects,
    Constraints(Oid),
    Collations(Oid),
    /// The enums and domains of one schema.
    Types(Oid),
    Functions(Oid),
    /// The oid is invalid for the kinds that are in no schema.
    Auxiliary(AuxiliaryKind, Oid),
    Rules(Oid),
    Triggers(Oid),
    DefaultPrivileges,
    TextSearch(TextSearchKind, Oid),
}

impl Namespace {
    /// Whether every database sees these objects.
    pub fn is_shared(self) -> bool {
        matches!(self, Namespace::Databases | Namespace::Roles | Namespace::Auxiliary(AuxiliaryKind::Tablespace, _))
    }

    /// The system catalog that lists these objects, which is the `classid` of a lock on one.
    pub fn class(self) -> Oid {
        Oid(match self {
            Namespace::Databases => 1262,
            Namespace::Roles => 1260,
            Namespace::Schemas => 2615,
            Namespace::Extensions => 3079,
            Namespace::Relations(_) => 1259,
            Namespace::Collations(_) => 3456,
            Namespace::Policies(_) => 3256,
            Namespace::LargeObjects => 2613,
            Namespace::Types(_) => 1247,
            Namespace::Constraints(_) => 2606,
            Namespace::Functions(_) => 1255,
            Namespace::Auxiliary(kind, _) => {
                [2617, 2605, 3381, 3466, 2328, 1417, 1418, 6104, 6106, 6237, 1213][kind as usize]
            }
            Namespace::Rules(_) => 2618,
            Namespace::Triggers(_) => 2620,
            Namespace::DefaultPrivileges => 826,
            Namespace::TextSearch(TextSearchKind::Configuration, _) => 3602,
            Namespace::TextSearch(TextSearchKind::Dictionary, _) => 3600,
        })
    }
}

#[derive(Clone)]
pub struct Database {
    pub oid: Oid,
    pub name: String,
    pub owner: Oid,
    pub acl: Acl,
    pub is_template: bool,
    pub tablespace: Oid,
    pub locale: Locale,
    pub allows_connections: bool,
    pub connection_limit: Option<u32>,
    /// From `ALTER DATABASE SET`: names and values.
    pub settings: Vec<(String, String)>,
    pub comment: Option<String>,
}

#[derive(Clone, Default)]
pub struct Role {
    pub oid: Oid,
    pub name: String,
    pub superuser: bool,
    pub inherit: bool,
    pub create_role: bool,
    pub create_database: bool,
    pub login: bool,
    pub replication: bool,
    pub bypass_row_security: bool,
    pub connection_limit: Option<u32>,
    /// The password's verifier, as `pg_authid` shows it.
    pub password: Option<String>,
    /// When its password expires, as a `timestamptz`.
    pub valid_until: Option<Datum>,
    pub member_of: Vec<Membership>,
    /// From `ALTER ROLE SET`: the database ([`Oid::INVALID`] for all), a name and a value.
    pub settings: Vec<(Oid, String, String)>,
    pub comment: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Membership {
    pub role: Oid,
    pub grantor: Oid,
    pub admin: bool,
    /// The member has the role's privileges without `SET ROLE`.
    pub inherit: bool,
    /// The member may `SET ROLE` to it.
    pub set: bool,
}

#[derive(Clone)]
pub struct Schema {
    pub oid: Oid,
    pub name: String,
    pub owner: Oid,
    pub acl: Acl,
    pub facet_grants: FacetGrants,
    pub comment: Option<String>,
}

#[derive(Clone)]
pub struct Extension {
    pub oid: Oid,
    pub name: String,
    pub owner: Oid,
    pub schema: Oid,
    pub version: String,
    pub facet_grants: FacetGrants,
    pub comment: Option<String>,
}

/// A text search configuration or dictionary.
#[derive(Clone)]
pub struct TextSearch {
    pub oid: Oid,
    pub name: String,
    pub schema: Oid,
    pub owner: Oid,
    pub definition: Arc<Definition>,
    pub comment: Option<String>,
}

impl TextSearch {
    pub fn kind(&self) -> TextSearchKind {
        match *self.definition {
            Definition::Configuration(_) => TextSearchKind::Configuration,
            Definition::Dictionary { .. } => TextSearchKind::Dictionary,
        }
    }
}

/// One kind of [`Object`].
pub trait Kind: Clone + Into<Object> + 'static {
    fn of_mut(object: &mut Object) -> Option<&mut Self>;
}

macro_rules! kinds {
    ($($kind:ident $getter:ident),*) => {
        impl Object {
            pub fn oid(&self) -> Oid {
                match self { $(Object::$kind(it) => it.oid),* }
            }

            pub fn name(&self) -> &str {
                match self { $(Object::$kind(it) => &it.name),* }
            }

            $(pub fn $getter(&self) -> Option<&Arc<$kind>> {
                if let Object::$kind(it) = self { Some(it) } else { None }
            })*
        }

        $(impl From<$kind> for Object {
            fn from(it: $kind) -> Object {
                Object::$kind(Arc::new(it))
            }
        }

        impl Kind for $kind {
            fn of_mut(object: &mut Object) -> Option<&mut Self> {
                if let Object::$kind(it) = object { Some(Arc::make_mut(it)) } else { None }
            }
        })*
    };
}

kinds!(
    Database as_database, Role as_role, Schema as_schema, Extension as_extension, Relation as_relation,
    Collation as_collation,
    Constraint as_constraint, DataType as_data_type,
    RowPolicy as_policy, LargeObject as_large_object,
    Function as_function,
    Auxiliary as_auxiliary,
    Rule as_rule,
    Trigger as_trigger,
    TextSearch as_text_search,
    DefaultPrivileges as_default_privileges
);

impl Kind for Object {
    fn of_mut(object: &mut Object) -> Option<&mut Self> {
        Some(object)
    }
}

impl Object {
    /// The key that is unique in the object's namespace. This is its name, except that some kinds also need types.
    pub fn key(&self) -> Cow<'_, str> {
        match self {
            Object::Function(it) => it.key().into(),
            Object::Auxiliary(it) => it.key().into(),
            _ => self.name().into(),
        }
    }

    pub fn namespace(&self) -> Namespace {
        match self {
            Object::Database(_) => Namespace::Databases,
            Object::Role(_) => Namespace::Roles,
            Object::Schema(_) => Namespace::Schemas,
            Object::Extension(_) => Namespace::Extensions,
            Object::Relation(relation) => Namespace::Relations(relation.schema),
            Object::Collation(it) => Namespace::Collations(it.schema),
            Object::RowPolicy(it) => Namespace::Policies(it.table),
            Object::LargeObject(_) => Namespace::LargeObjects,
            Object::DataType(it) => Namespace::Types(it.schema),
            Object::Constraint(constraint) => Namespace::Constraints(constraint.table),
            Object::Function(function) => Namespace::Functions(function.schema),
            Object::Auxiliary(it) => it.namespace(),
            Object::Rule(rule) => Namespace::Rules(rule.table),
            Object::Trigger(trigger) => Namespace::Triggers(trigger.table),
            Object::DefaultPrivileges(_) => Namespace::DefaultPrivileges,
            Object::TextSearch(it) => Namespace::TextSearch(it.kind(), it.schema),
        }
    }

    /// The objects of the same database that this one cannot exist without, or has a part that cannot. The
    /// first is the schema or the table that it is in.
    pub fn references(&self) -> Vec<Oid> {
        match self {
            Object::Database(_) | Object::Role(_) | Object::Schema(_) => Vec::new(),
            Object::Extension(extension) => vec![extension.schema],
            Object::Relation(relation) => relation.references(),
            Object::Collation(it) => vec![it.schema],
            Object::RowPolicy(it) => it.references(),
            Object::LargeObject(_) => Vec::new(),
            Object::DataType(it) => it.references(),
            Object::Constraint(constraint) => constraint.references(),
            Object::Function(function) => function.references(),
            Object::Auxiliary(it) => it.references(),
            Object::Rule(rule) => rule.references(),
            Object::Trigger(trigger) => trigger.references(),
            Object::DefaultPrivileges(it) => it.scope.schema.into_iter().collect(),
            Object::TextSearch(it) => {
                let dictionaries = it.definition.mappings().iter().flat_map(|it| &it.dictionaries);
                [&it.schema].into_iter().chain(dictionaries).copied().collect()
            }
        }
    }

    /// What PostgreSQL's messages call it.
    pub fn noun(&self) -> &'static str {
        match self {
            Object::Database(_) => "database",
            Object::Role(_) => "role",
            Object::Schema(_) => "schema",
            Object::Extension(_) => "extension",
            Object::Relation(relation) => relation.noun(),
            Object::Collation(_) => "collation",
            Object::RowPolicy(_) => "policy",
            Object::LargeObject(_) => "large object",
            Object::DataType(_) => "type",
            Object::Constraint(_) => "constraint",
            Object::Function(function) => function.noun(),
            Object::Auxiliary(it) => it.kind().noun(),
            Object::Rule(_) => "rule",
            Object::Trigger(_) => "trigger",
            Object::DefaultPrivileges(_) => "default privileges",
            Object::TextSearch(it) => it.kind().noun(),
        }
    }

    pub fn owner(&self) -> Option<Oid> {
        match self {
            Object::Database(it) => Some(it.owner),
            Object::Schema(it) => Some(it.owner),
            Object::Extension(it) => Some(it.owner),
            Object::Relation(it) => Some(it.owner),
            Object::Collation(it) => Some(it.owner),
            Object::LargeObject(it) => Some(it.owner),
            Object::RowPolicy(_) => None,
            Object::DataType(it) => Some(it.owner),
            Object::Function(it) => Some(it.owner),
            Object::Auxiliary(it) => it.owner,
            Object::DefaultPrivileges(it) => Some(it.scope.owner),
            Object::TextSearch(it) => Some(it.owner),
            Object::Role(_) | Object::Constraint(_) | Object::Rule(_) | Object::Trigger(_) => None,
        }
    }

    /// Its [`Acl`], if anything was ever granted or revoked on it.
    pub fn grants(&self) -> Option<&[Grant]> {
        match self {
            Object::Database(it) => it.acl.as_deref(),
            Object::Schema(it) => it.acl.as_deref(),
            Object::DataType(it) => it.acl.as_deref(),
            Object::Relation(it) => it.acl.as_deref(),
            Object::LargeObject(it) => it.acl.as_deref(),
            Object::RowPolicy(_) => None,
            Object::Function(it) => it.acl.as_deref(),
            Object::Auxiliary(it) => it.acl.as_deref(),
            Object::DefaultPrivileges(it) => it.acl.as_deref(),
            Object::Role(_)
            | Object::Collation(_)
            | Object::Extension(_)
            | Object::TextSearch(_)
            | Object::Constraint(_)
            | Object::Rule(_)
            | Object::Trigger(_) => None,
        }
    }

    /// Its owner and its grants, as far as its kind has them.
    pub fn access_mut(&mut self) -> (Option<&mut Oid>, Option<&mut Acl>) {
        match self {
            Object::Database(it) => {
                let Database { owner, acl, .. } = Arc::make_mut(it);
                (Some(owner), Some(acl))
            }
            Object::Schema(it) => {
                let Schema { owner, acl, .. } = Arc::make_mut(it);
                (Some(owner), Some(acl))
            }
            Object::Relation(it) => {
                let Relation { owner, acl, .. } = Arc::make_mut(it);
                (Some(owner), Some(acl))
            }
            Object::Collation(it) => (Some(&mut Arc::make_mut(it).owner), None),
            Object::DataType(it) => {
                let DataType { owner, acl, .. } = Arc::make_mut(it);
                (Some(owner), Some(acl))
            }
            Object::RowPolicy(_) => (None, None),
            Object::LargeObject(it) => {
                let LargeObject { owner, acl, .. } = Arc::make_mut(it);
                (Some(owner), Some(acl))
            }
            Object::Extension(it) => (Some(&mut Arc::make_mut(it).owner), None),
            Object::TextSearch(it) => (Some(&mut Arc::make_mut(it).owner), None),
            Object::Auxiliary(it) if it.as_user_mapping().is_some() => (None, None),
            Object::Auxiliary(it) => {
                let Auxiliary { owner, acl, .. } = Arc::make_mut(it);
                (owner.as_mut(), Some(acl))
            }
            Object::Function(it) => {
                let Function { owner, acl, .. } = Arc::make_mut(it);
                (Some(owner), Some(acl))
            }
            Object::DefaultPrivileges(it) => (None, Some(&mut Arc::make_mut(it).acl)),
            Object::Role(_) | Object::Constraint(_) | Object::Rule(_) | Object::Trigger(_) => (None, None),
        }
    }

    pub fn comment_mut(&mut self) -> Option<&mut Option<String>> {
        Some(match self {
            Object::Database(it) => &mut Arc::make_mut(it).comment,
            Object::Role(it) => &mut Arc::make_mut(it).comment,
            Object::Schema(it) => &mut Arc::make_mut(it).comment,
            Object::Extension(it) => &mut Arc::make_mut(it).comment,
            Object::Relation(it) => &mut Arc::make_mut(it).comment,
            Object::Collation(it) => &mut Arc::make_mut(it).comment,
            Object::RowPolicy(it) => &mut Arc::make_mut(it).comment,
            Object::LargeObject(it) => &mut Arc::make_mut(it).comment,
            Object::DataType(it) => &mut Arc::make_mut(it).comment,
            Object::Constraint(it) => &mut Arc::make_mut(it).comment,
            Object::Function(it) => &mut Arc::make_mut(it).comment,
            Object::Auxiliary(it) => &mut Arc::make_mut(it).comment,
            Object::Rule(it) => &mut Arc::make_mut(it).comment,
            Object::Trigger(it) => &mut Arc::make_mut(it).comment,
            Object::TextSearch(it) => &mut Arc::make_mut(it).comment,
            Object::DefaultPrivileges(_) => return None,
        })
    }
}

pub fn is_temporary_schema(schema: &Schema) -> bool {
    schema.name.starts_with("pg_temp_")
}

/// Whether an object is a temporary schema, or is in one.
pub fn is_temporary(catalog: &Catalog, object: &Object) -> bool {
    match object.as_schema() {
        Some(schema) => is_temporary_schema(schema),
        None => object.references().first().and_then(|it| catalog.get(*it)).is_some_and(|it| is_temporary(catalog, it)),
    }
}
