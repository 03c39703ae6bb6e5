//! Triggers.

use std::sync::Arc;

use tuplock_base::Oid;
use tuplock_syntax::ast::{Firing, TriggerEvent, TriggerTiming};
use tuplock_types::{Builtin, EXTENSION_OIDS, ExtensionDefinition};

use crate::tree::{Expr, Node, Source};
use crate::{Catalog, Namespace, Timing};

#[derive(Clone)]
pub struct Trigger {
    pub oid: Oid,
    pub name: String,
    pub table: Oid,
    pub function: Oid,
    pub arguments: Vec<String>,
    pub timing: TriggerTiming,
    pub events: Vec<TriggerEvent>,
    /// `UPDATE OF`
    pub columns: Vec<usize>,
    pub for_each_row: bool,
    /// `WHEN`, which reads [`Trigger::OLD`] and [`Trigger::NEW`].
    pub condition: Option<Expr>,
    pub old_table: Option<String>,
    pub new_table: Option<String>,
    pub firing: Firing,
    pub constraint: Option<TriggerConstraint>,
    /// The trigger of a partitioned table that this is a copy of.
    pub parent: Option<Oid>,
    pub comment: Option<String>,
}

/// What makes it a constraint trigger. The constraint has the trigger's name.
#[derive(Clone, Copy)]
pub struct TriggerConstraint {
    /// The constraint's oid in `pg_constraint`.
    pub oid: Oid,
    pub timing: Timing,
    pub referenced: Option<Oid>,
}

impl Trigger {
    pub const OLD: Source = Source(1);
    pub const NEW: Source = Source(2);
    /// The column that stands for `OLD.*` or `NEW.*`, whatever columns the table has by then.
    pub const WHOLE_ROW: usize = 1 << 17;

    pub fn uses_column(&self, column: usize) -> bool {
        let reads = |test: &Expr| Node::Expr(test).vars().iter().any(|var| var.column == column);
        self.columns.contains(&column) || self.condition.as_ref().is_some_and(reads)
    }

    /// Returns its function if an extension brings that. The function's arguments are the variables that a trigger
    /// function has in PL/pgSQL.
    pub fn added_function(&self) -> Option<&'static tuplock_types::Function> {
        ExtensionDefinition::owning(self.function)?.functions.iter().copied().flatten().find_map(|it| match it {
            Builtin::Scalar(function) if function.signature.oid == self.function => Some(function),
            _ => None,
        })
    }

    pub(super) fn references(&self) -> Vec<Oid> {
        let others = [self.parent, self.constraint.and_then(|it| it.referenced)].into_iter().flatten();
        [self.table, self.function]
            .into_iter()
            .filter(|oid| !EXTENSION_OIDS.contains(oid))
            .chain(others)
            .chain(self.condition.iter().flat_map(Expr::named_objects))
            .collect()
    }
}

impl Catalog {
    /// A table's triggers in the order of their names, which is the order in which they fire.
    pub fn triggers(&self, table: Oid) -> impl Iterator<Item = &Arc<Trigger>> {
        let oids = self.local.by_name.get(&Namespace::Triggers(table)).into_iter().flat_map(|names| names.values());
        oids.filter_map(|oid| self.get(*oid)?.as_trigger())
    }
}

impl crate::Catalog {
    /// Returns `relhastriggers`. PostgreSQL makes triggers for foreign keys and deferrable constraints too.
    pub fn has_triggers(&self, table: Oid) -> bool {
        self.triggers(table).next().is_some()
            || self.constraints(table).any(|it| it.needs_triggers())
            || self.foreign_keys_to(table).any(|(it, _)| it.enforced)
    }
}

impl crate::Constraint {
    pub fn needs_triggers(&self) -> bool {
        self.enforced && (self.as_foreign_key().is_some() || self.timing != crate::Timing::NotDeferrable)
    }
}
