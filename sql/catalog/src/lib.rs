//! The catalog: every schema, relation, constraint, role and database, as an immutable value.
//!
//! A [`Catalog`] is what one backend sees at one moment: the objects that all databases share, and those of its
//! own database. Changing it makes a new one that shares almost all memory with the old. [`overlay`] makes such
//! changes transactional, and [`names`] finds and locks objects by name.

pub mod acl;
pub mod aggregate;
pub mod auxiliary;
pub mod bootstrap;
pub mod built_in_functions;
pub mod collation;
pub mod column_statistics;
pub mod constraint;
pub mod data_type;
pub mod declared;
pub mod default_privileges;
pub mod distribution;
pub mod exclusion;
pub mod extended_statistics;
pub mod extension;
pub mod facets;
pub mod foreign_data;
pub mod function;
pub mod grants;
pub mod inheritance;
pub mod initial;
pub mod key_triggers;
pub mod large_object;
pub mod locks;
pub mod names;
pub mod object;
pub mod overlay;
pub mod partition;
pub mod parts;
pub mod prepared;
pub mod privileges;
pub mod publication;
pub mod relation;
pub mod reshape;
pub mod row_security;
pub mod rule;
pub mod sequence;
mod standard_domains;
pub mod statistics;
pub mod stored;
pub mod system;
pub mod tablespace;
pub mod text_search;
pub mod toast;
pub mod tree;
mod trees;
pub mod trigger;
mod undo;

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use tuplock_base::{Oid, Result, error};

pub use auxiliary::Auxiliary;
pub use column_statistics::{ColumnStatistics, Coverage};
pub use constraint::{Constraint, ConstraintKind, ForeignKey, ReferentialAction, Timing};
pub use data_type::{DataType, Domain, TypeKind};
pub use declared::DeclaredFunction;
pub use distribution::Policy;
pub use facets::{ColumnUse, Facet};
pub use function::Function;
pub use function::{FunctionBody, Parameter};
pub use grants::Grants;
pub use inheritance::ColumnMap;
pub use locks::RelationLocks;
pub use names::NameScope;
pub use object::Membership;
pub use object::{Database, Extension, Namespace, Object, Role, Schema};
pub use overlay::{ClusterCatalog, Overlay, Part, PreparedChanges};
pub use partition::{Bounds, Edge, Partition, PartitionKey, Start};
pub use prepared::{PreparedInfo, PreparedRecord};
pub use privileges::{Acl, Grant, Privileges};
pub use relation::{Column, ColumnDefault, Index, IndexKey, IndexState, Persistence, Relation, RelationKind};
pub use relation::{OnCommit, ReplicaIdentity, Statistics};
pub use row_security::{RowPolicy, RowSecurityMode};
pub use rule::{Rule, RuleAction};
pub use sequence::{Counter, Sequence};
pub use statistics::{Metric, Tallies, Tally};
pub use stored::StoredForm;
pub use trigger::Trigger;

/// The objects of one database, or those that all databases share.
#[derive(Clone, Default)]
pub struct Objects {
    by_oid: OrdMap<Oid, Object>,
    by_name: OrdMap<Namespace, OrdMap<Arc<str>, Oid>>,
    /// Pairs of an object and one that refers to it.
    referrers: OrdSet<(Oid, Oid)>,
    /// Each constraint, by its name alone.
    constraint_names: OrdSet<(Arc<str>, Oid)>,
    /// The table that each renamed TOAST relation belongs to.
    renamed_toast: OrdMap<String, Oid>,
    links: inheritance::Links,
    /// How many of the objects are auxiliary.
    auxiliaries: usize,
}

impl Objects {
    /// Adds an object, or replaces the one with its oid.
    pub fn put(&mut self, object: Object) {
        let oid = object.oid();
        self.remove(oid);
        self.by_name.entry(object.namespace()).or_default().insert(object.key().into(), oid);
        for referenced in object.references() {
            self.referrers.insert((referenced, oid));
        }
        if let Some(constraint) = object.as_constraint() {
            self.constraint_names.insert((constraint.name.as_str().into(), oid));
        }
        self.renamed_toast
            .extend(object.as_relation().iter().flat_map(|it| &it.toast.names).map(|it| (it.clone(), oid)));
        self.links.add(&object);
        self.auxiliaries += usize::from(object.as_auxiliary().is_some());
        self.by_oid.insert(oid, object);
    }

    pub fn remove(&mut self, oid: Oid) {
        let Some(object) = self.by_oid.remove(&oid) else { return };
        if let Some(names) = self.by_name.get_mut(&object.namespace()) {
            names.remove(&*object.key());
            if names.is_empty() {
                self.by_name.remove(&object.namespace());
            }
        }
        for referenced in object.references() {
            self.referrers.remove(&(referenced, oid));
        }
        if let Some(constraint) = object.as_constraint() {
            self.constraint_names.remove(&(constraint.name.as_str().into(), oid));
        }
        for name in object.as_relation().iter().flat_map(|it| &it.toast.names) {
            self.renamed_toast.remove(name);
        }
        self.links.remove(&object);
        self.auxiliaries -= usize::from(object.as_auxiliary().is_some());
    }

    pub fn contains(&self, oid: Oid) -> bool {
        self.by_oid.contains_key(&oid)
    }

    pub fn get(&self, oid: Oid) -> Option<&Object> {
        self.by_oid.get(&oid)
    }

    pub fn count(&self) -> usize {
        self.by_oid.len()
    }

    /// Yields the objects in the order of their oids.
    pub fn iter(&self) -> impl Iterator<Item = &Object> {
        self.by_oid.values()
    }
}

#[derive(Clone, Default)]
pub struct Catalog {
    /// The database that `local` belongs to.
    pub database: Oid,
    pub shared: Objects,
    pub local: Objects,
}

impl Catalog {
    pub(crate) fn put(&mut self, object: Object) {
        if object.namespace().is_shared() { &mut self.shared } else { &mut self.local }.put(object);
    }

    fn remove(&mut self, oid: Oid) {
        [&mut self.local, &mut self.shared].into_iter().for_each(|it| it.remove(oid));
    }

    pub fn get(&self, oid: Oid) -> Option<&Object> {
        let unlisted = || (oid < Oid::FIRST_USER).then(|| system::installed().unlisted().get(oid))?;
        self.local.by_oid.get(&oid).or_else(|| self.shared.by_oid.get(&oid)).or_else(unlisted)
    }

    pub fn find(&self, namespace: Namespace, name: &str) -> Option<&Object> {
        let objects = if namespace.is_shared() { &self.shared } else { &self.local };
        objects.by_oid.get(objects.by_name.get(&namespace)?.get(name)?)
    }

    /// The objects of this database that refer to `oid`, oldest first. See [`Object::references`].
    pub fn referrers(&self, oid: Oid) -> impl Iterator<Item = &Object> {
        self.referrer_oids(oid).filter_map(|referrer| self.get(referrer))
    }

    pub fn referrer_oids(&self, oid: Oid) -> impl Iterator<Item = Oid> {
        self.local.referrers.range((oid, Oid(0))..=(oid, Oid(u32::MAX))).map(|(_, referrer)| *referrer)
    }

    pub fn relation(&self, oid: Oid) -> Option<&Arc<Relation>> {
        self.get(oid).map_or_else(|| self.toast_relation(oid), Object::as_relation)
    }

    /// A relation that must exist, because the caller holds a lock on it or on something that refers to it.
    pub fn open(&self, oid: Oid) -> Result<&Arc<Relation>> {
        self.relation(oid).ok_or_else(|| error!(INTERNAL_ERROR, "could not open relation with OID {oid}"))
    }

    pub fn relation_in(&self, schema: Oid, name: &str) -> Option<&Arc<Relation>> {
        self.find(Namespace::Relations(schema), name)?.as_relation()
    }

    /// The oids of the objects with this name in any schema, and of the schema with this name.
    pub fn named_in_any_schema(&self, name: &str) -> impl Iterator<Item = Oid> {
        let schemas = self.local.by_name.get(&Namespace::Schemas).into_iter().flat_map(|it| it.values().copied());
        let schemas = schemas.collect::<Vec<_>>().into_iter();
        let functions = schemas.clone().flat_map(move |schema| self.overloads(schema, name)).map(|it| it.oid);
        let namespaces =
            schemas.flat_map(|it| [Namespace::Relations(it), Namespace::Types(it)]).chain([Namespace::Schemas]);
        let toast = self.toast_named(name).and_then(|it| self.toast_owner(it.oid)).map(|it| it.oid);
        namespaces
            .filter_map(move |namespace| self.find(namespace, name))
            .map(Object::oid)
            .chain(functions)
            .chain(toast)
    }

    /// The highest oid among the objects of this database and the shared ones.
    pub fn last_oid(&self) -> Oid {
        [&self.local, &self.shared].iter().filter_map(|it| Some(it.by_oid.get_max()?.0)).max().unwrap_or_default()
    }

    pub fn relations(&self) -> impl Iterator<Item = &Arc<Relation>> {
        self.local.iter().filter_map(Object::as_relation)
    }

    /// The indexes of a table in every state, oldest first, which is the order in which they are locked.
    pub fn indexes(&self, table: Oid) -> impl Iterator<Item = (&Arc<Relation>, &Index)> {
        let relations = self.referrers(table).filter_map(Object::as_relation);
        relations.filter_map(move |it| Some((it, it.as_index().filter(|index| index.table == table)?)))
    }

    pub fn constraints(&self, table: Oid) -> impl Iterator<Item = &Arc<Constraint>> {
        self.referrers(table).filter_map(Object::as_constraint).filter(move |it| it.table == table)
    }

    pub fn constraint_named(&self, table: Oid, name: &str) -> Option<&Arc<Constraint>> {
        self.find(Namespace::Constraints(table), name)?.as_constraint()
    }

    /// Whether any table in a schema has a constraint of this name.
    pub fn has_constraint_in(&self, schema: Oid, name: &str) -> bool {
        let name = Arc::<str>::from(name);
        let mut namesakes = self.local.constraint_names.range((name.clone(), Oid(0))..=(name, Oid(u32::MAX)));
        namesakes.any(|(_, oid)| {
            self.constraint(*oid).and_then(|it| self.relation(it.table)).is_some_and(|it| it.schema == schema)
        })
    }

    /// The index and the columns of a table's primary key.
    pub fn primary_key(&self, table: Oid) -> Option<(Oid, Vec<usize>)> {
        self.constraints(table).find_map(|constraint| match constraint.kind {
            ConstraintKind::PrimaryKey { index } => Some((index, self.relation(index)?.as_index()?.key_columns()?)),
            _ => None,
        })
    }

    /// The columns of its own table that a constraint reads.
    pub fn columns_of(&self, constraint: &Constraint) -> Vec<usize> {
        match &constraint.kind {
            ConstraintKind::NotNull { column } => vec![*column],
            ConstraintKind::Check(test) => test.user_columns(),
            ConstraintKind::ForeignKey(key) => key.columns.clone(),
            ConstraintKind::PrimaryKey { index }
            | ConstraintKind::Unique { index }
            | ConstraintKind::Exclusion { index } => {
                self.relation(*index).and_then(|it| it.as_index()).map(Index::columns_read).unwrap_or_default()
            }
        }
    }

    /// The constraint that owns an index.
    pub fn constraint_of_index(&self, index: Oid) -> Option<&Arc<Constraint>> {
        self.referrers(index).filter_map(Object::as_constraint).find(|it| it.index() == Some(index))
    }

    /// The foreign keys that point at a table, its own among them.
    pub fn foreign_keys_to(&self, table: Oid) -> impl Iterator<Item = (&Arc<Constraint>, &ForeignKey)> {
        let constraints = self.referrers(table).filter_map(Object::as_constraint);
        constraints.filter_map(move |it| Some((it, it.as_foreign_key().filter(|key| key.referenced == table)?)))
    }

    pub fn schema(&self, oid: Oid) -> Option<&Arc<Schema>> {
        self.get(oid)?.as_schema()
    }

    pub fn schema_named(&self, name: &str) -> Option<&Arc<Schema>> {
        self.find(Namespace::Schemas, name)?.as_schema()
    }

    pub fn role(&self, oid: Oid) -> Option<&Arc<Role>> {
        self.get(oid)?.as_role()
    }

    pub fn role_named(&self, name: &str) -> Option<&Arc<Role>> {
        self.find(Namespace::Roles, name)?.as_role()
    }

    pub fn database(&self, oid: Oid) -> Option<&Arc<Database>> {
        self.get(oid)?.as_database()
    }

    pub fn database_named(&self, name: &str) -> Option<&Arc<Database>> {
        self.find(Namespace::Databases, name)?.as_database()
    }

    /// The name of any object, or nothing if it is gone.
    pub fn name_of(&self, oid: Oid) -> &str {
        self.get(oid).map_or("", Object::name)
    }
}
