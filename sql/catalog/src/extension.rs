//! Which entries of the registry a database has, and what depends on them.

use tuplock_base::{Oid, Result, bail};
use tuplock_types::{ExtensionDefinition, Type};

use crate::bootstrap::PG_CATALOG;
use crate::tree::{Expr, ExprKind, Form, From, Node, Routine};
use crate::{Catalog, Extension, Facet, Grant, Grants, Namespace, Object, built_in_functions, system};

/// Every PostgreSQL database has this extension, so schemas ask for it with `IF NOT EXISTS` even if they do not use it.
pub const PREINSTALLED: ExtensionDefinition =
    ExtensionDefinition { trusted: true, ..ExtensionDefinition::new("plpgsql", "1.0", "PL/pgSQL procedural language") };

/// Returns the routines that a node calls itself, without those of the nodes under it.
fn called_by(node: &Node<'_>) -> Vec<Routine> {
    match node {
        Node::Expr(Expr {
            kind:
                ExprKind::Apply(Form::Call(it) | Form::Any(it) | Form::All(it) | Form::IsDistinct(it) | Form::NullIf(it), _),
            ..
        }) => vec![*it],
        Node::Query(query) => {
            let of_windows = query.windows.iter().flat_map(|it| &it.calls);
            let aggregates = query.grouping.iter().flat_map(|it| &it.aggregates).chain(of_windows);
            aggregates.map(|it| it.routine).chain(query.set_calls.iter().flatten().map(|it| it.routine)).collect()
        }
        Node::From(From::Functions { calls, .. }) => calls.iter().map(|it| it.routine).collect(),
        _ => Vec::new(),
    }
}

impl Catalog {
    pub fn has_extensions(&self) -> bool {
        self.local.by_name.contains_key(&Namespace::Extensions)
    }

    pub fn schema_of_extension(&self, name: &str) -> Option<Oid> {
        Some(self.find(Namespace::Extensions, name)?.as_extension()?.schema)
    }

    /// Returns the extension that an entry of the registry is a member of, if that has been created.
    pub fn extension_with(&self, member: Oid) -> Option<&Object> {
        self.find(Namespace::Extensions, ExtensionDefinition::owning(member)?.name)
    }

    /// Returns the grants on a function of an extension, or `None` if it has those that it began with.
    pub fn grants_on_member(&self, function: Oid) -> Option<&[Grant]> {
        self.extension_with(function)?.grants_on(Facet::Function(function))
    }

    /// Returns the functions of extensions that a tree calls and that have grants of their own.
    pub fn guarded_calls(&self, tree: Node<'_>) -> Vec<Oid> {
        let extensions = self.local.by_name.get(&Namespace::Extensions).into_iter().flat_map(|names| names.values());
        let mut calls = Vec::new();
        if extensions.filter_map(|oid| self.get(*oid)).any(|it| it.all_grants().next().is_some()) {
            tree.walk(&mut |node| calls.extend(called_by(node).iter().map(|it| it.signature().oid)));
            calls.retain(|it| self.grants_on_member(*it).is_some());
        }
        calls
    }

    pub fn require_execute_member(&self, user: Oid, function: Oid) -> Result<()> {
        let grants = self.extension_with(function).map(|it| Grants::on(self, it, Facet::Function(function)));
        if grants.is_some_and(|it| it.held_by(user).is_empty()) {
            let name = built_in_functions::name(function).unwrap_or_default();
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied for function {name}");
        }
        Ok(())
    }

    /// The schema of an entry of the registry. The member of an extension has none until that is created.
    pub fn schema_of_entry(&self, oid: Oid) -> Option<Oid> {
        ExtensionDefinition::owning(oid).map_or(Some(PG_CATALOG), |it| self.schema_of_extension(it.name))
    }

    /// Whether one of the database's extensions has a member of this name on PostgreSQL, but not here.
    pub fn extension_lacks(&self, name: &str) -> bool {
        let mut lacking = ExtensionDefinition::installed().iter().filter(|it| it.lacks.split(' ').any(|it| it == name));
        lacking.any(|it| self.schema_of_extension(it.name).is_some())
    }

    pub fn has_entry(&self, oid: Oid) -> bool {
        self.schema_of_entry(oid).is_some()
    }
}

impl Extension {
    pub fn has_member(&self, oid: Oid) -> bool {
        ExtensionDefinition::owning(oid).is_some_and(|it| it.name == self.name)
    }

    /// A domain over one of the extension's types does not count, since its users depend on the domain.
    pub fn has_type(&self, ty: Type) -> bool {
        self.has_member(ty.oid())
    }

    /// Whether a stored expression or query uses one of its members.
    pub fn is_used_in(&self, tree: Node<'_>) -> bool {
        let is_its = |routine: &Routine| match routine {
            Routine::System(function) => system::extension_of(function) == Some(&self.name),
            _ => self.has_member(routine.signature().oid),
        };
        let names_member = |node: &Node<'_>| match node {
            Node::Expr(Expr { kind: ExprKind::Apply(Form::Collate(it), _), .. }) if self.has_member(*it) => true,
            Node::Expr(expr) => expr.as_var().is_none() && self.has_type(expr.ty),
            _ => false,
        };
        tree.any(|node| names_member(node) || called_by(node).iter().any(is_its))
    }

    /// Whether an object needs the extension for anything but its expressions.
    pub fn is_needed_by(&self, object: &Object) -> bool {
        match object {
            Object::Relation(relation) => match relation.as_index() {
                Some(index) => {
                    let classes = index.keys.iter().filter_map(|key| key.class(index.method).ok()).map(|it| it.oid);
                    classes.chain(index.keys.iter().filter_map(|key| key.collation)).any(|oid| self.has_member(oid))
                }
                None => relation.live_columns().any(|(_, column)| self.is_used_by(column)),
            },
            Object::Auxiliary(it) => {
                it.types().into_iter().any(|ty| self.has_type(ty))
                    || it.references().iter().any(|oid| self.has_member(*oid))
            }
            Object::Function(it)
                if it.as_aggregate().is_some_and(|it| it.parts().iter().any(|oid| self.has_member(*oid))) =>
            {
                true
            }
            Object::Function(it) => it.parameters.iter().map(|it| it.ty).chain([it.result]).any(|ty| self.has_type(ty)),
            Object::DataType(it) => it.member_type().is_some_and(|ty| self.has_type(ty)),
            Object::Trigger(it) => self.has_member(it.function),
            Object::Extension(it) => {
                ExtensionDefinition::named(&it.name).is_some_and(|it| it.requires.contains(&&*self.name))
            }
            _ => false,
        }
    }

    pub fn is_used_by(&self, column: &crate::Column) -> bool {
        self.has_type(column.ty) || column.collation.is_some_and(|it| self.has_member(it))
    }
}
