//! Which entries of the registry a database has, and what depends on them.

use tuplock_base::Oid;
use tuplock_types::{ExtensionDefinition, Type};

use crate::bootstrap::PG_CATALOG;
use crate::tree::{Expr, ExprKind, Form, From, Node, Routine};
use crate::{Catalog, Extension, Namespace, Object, system};

/// Every PostgreSQL database has this extension, so schemas ask for it with `IF NOT EXISTS` even if they do not use it.
pub const PREINSTALLED: ExtensionDefinition =
    ExtensionDefinition { trusted: true, ..ExtensionDefinition::new("plpgsql", "1.0", "PL/pgSQL procedural language") };

impl Catalog {
    pub fn has_extensions(&self) -> bool {
        self.local.by_name.contains_key(&Namespace::Extensions)
    }

    pub fn schema_of_extension(&self, name: &str) -> Option<Oid> {
        Some(self.find(Namespace::Extensions, name)?.as_extension()?.schema)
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
        tree.any(|node| match node {
            Node::Expr(Expr { kind: ExprKind::Apply(form, _), ty, .. }) => {
                self.has_type(*ty)
                    || match form {
                        Form::Call(it) | Form::Any(it) | Form::All(it) | Form::IsDistinct(it) | Form::NullIf(it) => {
                            is_its(it)
                        }
                        Form::Collate(collation) => self.has_member(*collation),
                        _ => false,
                    }
            }
            Node::Expr(expr) => expr.as_var().is_none() && self.has_type(expr.ty),
            Node::Query(query) => {
                let of_windows = query.windows.iter().flat_map(|it| &it.calls);
                let mut aggregates = query.grouping.iter().flat_map(|it| &it.aggregates).chain(of_windows);
                aggregates.any(|call| is_its(&call.routine))
                    || query.set_calls.iter().flatten().any(|call| is_its(&call.routine))
            }
            Node::From(From::Functions { calls, .. }) => calls.iter().any(|call| is_its(&call.routine)),
            Node::From(_) => false,
        })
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
