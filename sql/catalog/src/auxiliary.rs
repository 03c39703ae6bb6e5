//! The auxiliary objects, which hold no data and add to how others behave. They are named, owned, altered and dropped
//! alike, so they are one kind of [`Object`].

use std::sync::Arc;

use tuplock_base::{Oid, Result};
use tuplock_syntax::ast::{AuxiliaryKind, Firing, QualifiedName};
use tuplock_syntax::quote_identifier;
use tuplock_types::{Coercion, Type};

use crate::data_type::definer;
use crate::extended_statistics::ExtendedStatistics;
use crate::foreign_data::{Server, UserMapping, Wrapper};
use crate::publication::{Member, Publication};
use crate::tablespace::Tablespace;
use crate::tree::Expr;
use crate::{Acl, Catalog, NameScope, Namespace, Object};

#[derive(Clone)]
pub struct Auxiliary {
    pub oid: Oid,
    /// A cast has no name, no schema and no owner. Only operators and statistics objects have a schema.
    pub name: String,
    pub schema: Option<Oid>,
    pub owner: Option<Oid>,
    pub acl: Acl,
    pub body: Body,
    pub comment: Option<String>,
}

#[derive(Clone)]
pub enum Body {
    Operator(UserOperator),
    Cast(UserCast),
    Statistics(ExtendedStatistics),
    EventTrigger(EventTrigger),
    Wrapper(Wrapper),
    Server(Server),
    UserMapping(UserMapping),
    Publication(Publication),
    PublishedTable(Member),
    PublishedSchema(Member),
    Tablespace(Tablespace),
}

#[derive(Clone)]
pub struct EventTrigger {
    pub event: Event,
    pub function: Oid,
    pub firing: Firing,
    /// The commands for which it fires, in capitals. With none, it fires for all.
    pub tags: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    CommandStart,
    CommandEnd,
    Drop,
    TableRewrite,
    Login,
}

impl Event {
    pub const ALL: [Event; 5] =
        [Event::CommandStart, Event::CommandEnd, Event::Drop, Event::TableRewrite, Event::Login];

    pub fn name(self) -> &'static str {
        ["ddl_command_start", "ddl_command_end", "sql_drop", "table_rewrite", "login"][self as usize]
    }
}

#[derive(Clone, Default)]
pub struct UserOperator {
    /// A prefix operator has one operand.
    pub operands: Vec<Type>,
    /// The function and its result. A shell, which another operator has only named, has none.
    pub function: Option<(Oid, Type)>,
    /// These two stay as they are when the other operator is dropped. See [`Catalog::linked_operator`].
    pub commutator: Option<Oid>,
    pub negator: Option<Oid>,
    /// The estimators of selectivity for a scan and for a join.
    pub restrict: Option<Oid>,
    pub join: Option<Oid>,
    pub hashes: bool,
    pub merges: bool,
}

#[derive(Clone, Copy)]
pub struct UserCast {
    pub from: Type,
    pub to: Type,
    pub coercion: Coercion,
    pub method: Conversion,
}

#[derive(Clone, Copy)]
pub enum Conversion {
    Function(Oid),
    InOut,
    /// Both types store text, so this too goes through the text.
    Binary,
}

/// The key of an operator or a cast in its namespace.
pub fn key(name: &str, types: &[Type]) -> String {
    types.iter().fold(name.to_owned(), |key, ty| format!("{key} {}", ty.oid()))
}

/// The name of an object that only ties two others together.
pub fn pair_name(first: Oid, second: Oid) -> String {
    format!("{first} {second}")
}

impl Auxiliary {
    pub fn new(oid: Oid, name: &str, owner: Option<Oid>, body: Body) -> Auxiliary {
        Auxiliary { oid, name: name.into(), schema: None, owner, acl: None, body, comment: None }
    }

    pub fn kind(&self) -> AuxiliaryKind {
        match self.body {
            Body::Operator(_) => AuxiliaryKind::Operator,
            Body::Cast(_) => AuxiliaryKind::Cast,
            Body::Statistics(_) => AuxiliaryKind::Statistics,
            Body::EventTrigger(_) => AuxiliaryKind::EventTrigger,
            Body::Wrapper(_) => AuxiliaryKind::Wrapper,
            Body::Server(_) => AuxiliaryKind::Server,
            Body::UserMapping(_) => AuxiliaryKind::UserMapping,
            Body::Publication(_) => AuxiliaryKind::Publication,
            Body::PublishedTable(_) => AuxiliaryKind::PublishedTable,
            Body::PublishedSchema(_) => AuxiliaryKind::PublishedSchema,
            Body::Tablespace(_) => AuxiliaryKind::Tablespace,
        }
    }

    pub fn namespace(&self) -> Namespace {
        Namespace::Auxiliary(self.kind(), self.schema.unwrap_or(Oid::INVALID))
    }

    /// The types that are part of its name.
    pub fn types(&self) -> Vec<Type> {
        match &self.body {
            Body::Operator(it) => it.operands.clone(),
            Body::Cast(it) => vec![it.from, it.to],
            _ => Vec::new(),
        }
    }

    pub fn key(&self) -> String {
        key(&self.name, &self.types())
    }

    pub fn as_operator(&self) -> Option<&UserOperator> {
        if let Body::Operator(it) = &self.body { Some(it) } else { None }
    }

    pub fn as_cast(&self) -> Option<&UserCast> {
        if let Body::Cast(it) = &self.body { Some(it) } else { None }
    }

    pub fn as_statistics(&self) -> Option<&ExtendedStatistics> {
        if let Body::Statistics(it) = &self.body { Some(it) } else { None }
    }

    pub fn as_event_trigger(&self) -> Option<&EventTrigger> {
        if let Body::EventTrigger(it) = &self.body { Some(it) } else { None }
    }

    pub fn as_wrapper(&self) -> Option<&Wrapper> {
        if let Body::Wrapper(it) = &self.body { Some(it) } else { None }
    }

    pub fn as_server(&self) -> Option<&Server> {
        if let Body::Server(it) = &self.body { Some(it) } else { None }
    }

    pub fn as_user_mapping(&self) -> Option<&UserMapping> {
        if let Body::UserMapping(it) = &self.body { Some(it) } else { None }
    }

    pub fn as_publication(&self) -> Option<&Publication> {
        if let Body::Publication(it) = &self.body { Some(it) } else { None }
    }

    pub fn as_member(&self) -> Option<&Member> {
        if let Body::PublishedTable(it) | Body::PublishedSchema(it) = &self.body { Some(it) } else { None }
    }

    pub fn as_tablespace(&self) -> Option<&Tablespace> {
        if let Body::Tablespace(it) = &self.body { Some(it) } else { None }
    }

    pub(crate) fn references(&self) -> Vec<Oid> {
        let own = match &self.body {
            Body::Operator(it) => Vec::from_iter(it.function.map(|it| it.0)),
            Body::Cast(UserCast { method: Conversion::Function(function), .. }) => vec![*function],
            Body::Cast(_) => Vec::new(),
            Body::Statistics(it) => {
                [it.table].into_iter().chain(it.keys.iter().flat_map(Expr::named_objects)).collect()
            }
            Body::EventTrigger(it) => vec![it.function],
            Body::Wrapper(it) => [it.handler, it.validator, it.extension].into_iter().flatten().collect(),
            Body::Server(it) => vec![it.wrapper],
            Body::UserMapping(it) => vec![it.server],
            Body::PublishedTable(it) | Body::PublishedSchema(it) => vec![it.publication, it.object],
            Body::Publication(_) | Body::Tablespace(_) => Vec::new(),
        };
        self.schema.into_iter().chain(self.types().into_iter().filter_map(definer)).chain(own).collect()
    }

    /// Whether its name finds it without its schema.
    pub fn is_visible(&self, scope: &dyn NameScope) -> bool {
        let found = find(scope, self.kind(), &QualifiedName::bare(&self.name, 0), &self.types());
        self.schema.is_none() || found.is_ok_and(|it| it.is_some_and(|it| it.oid == self.oid))
    }

    /// Its quoted schema and a dot, or nothing if the search path finds it.
    pub fn prefix(&self, scope: &dyn NameScope) -> String {
        let schema = self.schema.filter(|_| !self.is_visible(scope));
        schema.map_or_else(String::new, |it| format!("{}.", quote_identifier(scope.catalog().name_of(it))))
    }

    /// What follows its noun in a message. `prefix` is its schema and a dot, or nothing.
    pub fn designation(&self, prefix: &str) -> String {
        match &self.body {
            Body::Operator(it) => format!("{prefix}{}", operator_signature(&self.name, &it.operands)),
            Body::Cast(it) => format!("from {} to {}", it.from, it.to),
            Body::Statistics(_) => format!("{prefix}{}", quote_identifier(&self.name)),
            _ => self.name.clone(),
        }
    }
}

/// Prints an operator as `regoperator` does: `+(integer,integer)`.
pub fn operator_signature(name: &str, operands: &[Type]) -> String {
    let types: Vec<_> = operands.iter().map(Type::to_string).collect();
    format!("{name}({}{})", if types.len() == 1 { "NONE," } else { "" }, types.join(","))
}

/// Finds an object that is in a schema.
pub fn find(
    scope: &dyn NameScope,
    kind: AuxiliaryKind,
    name: &QualifiedName,
    types: &[Type],
) -> Result<Option<Arc<Auxiliary>>> {
    let (catalog, key) = (scope.catalog(), key(&name.name, types));
    let mut schemas = scope.function_schemas(&catalog, name)?.into_iter();
    Ok(schemas.find_map(|schema| catalog.find(Namespace::Auxiliary(kind, schema), &key)?.as_auxiliary().cloned()))
}

impl Catalog {
    pub fn auxiliary(&self, oid: Oid) -> Option<&Arc<Auxiliary>> {
        self.local.get(oid)?.as_auxiliary()
    }

    /// The objects of one kind, by their schemas and then their keys.
    pub fn auxiliaries(&self, kind: AuxiliaryKind) -> impl Iterator<Item = &Arc<Auxiliary>> {
        let namespaces = Namespace::Auxiliary(kind, Oid(0))..=Namespace::Auxiliary(kind, Oid(u32::MAX));
        self.local.by_name.range(namespaces).flat_map(|(_, keys)| keys.values()).filter_map(|oid| self.auxiliary(*oid))
    }

    /// Finds an object that is in no schema.
    pub fn auxiliary_named(&self, kind: AuxiliaryKind, name: &str) -> Result<Arc<Auxiliary>> {
        if kind == AuxiliaryKind::Tablespace && self.tablespace_named(name)? < Oid::FIRST_USER {
            return Err(tuplock_base::Error::unsupported("changing a built-in tablespace"));
        }
        let found = self.find(Namespace::Auxiliary(kind, Oid::INVALID), name).and_then(Object::as_auxiliary).cloned();
        found.ok_or_else(|| tuplock_base::error!(UNDEFINED_OBJECT, "{} \"{name}\" does not exist", kind.noun()))
    }

    pub fn auxiliary_privileges(&self, user: Oid, object: &Auxiliary) -> crate::Privileges {
        self.privileges(user, object.owner.unwrap_or_default(), &object.acl)
    }

    /// Requires the privilege to use a wrapper or a server, or to create in a tablespace.
    pub fn require_use(&self, user: Oid, object: &Auxiliary) -> Result<()> {
        if !self.auxiliary_privileges(user, object).intersects(crate::grants::of_auxiliary(object.kind())) {
            let (noun, name) = (object.kind().full_noun(), &object.name);
            tuplock_base::bail!(INSUFFICIENT_PRIVILEGE, "permission denied for {noun} {name}");
        }
        Ok(())
    }

    /// Whether users have made any auxiliary object. It is much cheaper than a look for one kind.
    pub fn has_auxiliaries(&self) -> bool {
        self.local.auxiliaries > 0
    }

    /// Returns the commutator or the negator of an operator, unless that has been dropped.
    pub fn linked_operator(&self, link: Option<Oid>) -> Option<Oid> {
        link.filter(|oid| *oid < Oid::FIRST_USER || self.local.contains(*oid))
    }

    pub fn user_cast(&self, from: Type, to: Type) -> Option<&Arc<Auxiliary>> {
        let namespace = self.has_auxiliaries().then_some(Namespace::Auxiliary(AuxiliaryKind::Cast, Oid::INVALID))?;
        self.find(namespace, &key("", &[from, to])).and_then(Object::as_auxiliary)
    }

    /// The source and the target of each implicit cast that users have made, and of its twin between arrays.
    pub fn implicit_casts(&self) -> Vec<(Type, Type)> {
        let all = self.has_auxiliaries().then(|| self.auxiliaries(AuxiliaryKind::Cast)).into_iter().flatten();
        all.filter_map(|it| it.as_cast())
            .filter(|it| it.coercion == Coercion::Implicit)
            .flat_map(|it| [Some((it.from, it.to)), it.from.array().zip(it.to.array())])
            .flatten()
            .collect()
    }
}
