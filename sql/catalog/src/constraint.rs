//! Table constraints. Each is an object of its own, because a foreign key belongs to two tables.

use tuplock_base::Oid;

use crate::tree::Expr;

#[derive(Clone)]
pub struct Constraint {
    pub oid: Oid,
    pub name: String,
    pub table: Oid,
    pub kind: ConstraintKind,
    pub timing: Timing,
    /// False after `NOT VALID`: new rows are checked, old ones were not.
    pub validated: bool,
    /// False after `NOT ENFORCED`: nothing is checked.
    pub enforced: bool,
    /// `NO INHERIT`: the table's children do not get it.
    pub no_inherit: bool,
    /// The table has the constraint only from its parents, and loses it when they do.
    pub only_inherited: bool,
    /// On a partition, the parent's key or foreign key that this constraint stands for.
    pub parent: Option<Oid>,
    pub comment: Option<String>,
}

#[derive(Clone)]
pub enum ConstraintKind {
    NotNull { column: usize },
    Check(Expr),
    PrimaryKey { index: Oid },
    Unique { index: Oid },
    Exclusion { index: Oid },
    ForeignKey(ForeignKey),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    NotDeferrable,
    InitiallyImmediate,
    InitiallyDeferred,
}

#[derive(Clone, PartialEq)]
pub struct ForeignKey {
    pub columns: Vec<usize>,
    pub referenced: Oid,
    pub referenced_columns: Vec<usize>,
    /// The unique index on the referenced columns.
    pub index: Oid,
    /// The last columns are ranges, and the referenced rows together must cover that of the referencing row.
    pub has_period: bool,
    pub match_full: bool,
    pub on_update: ReferentialAction,
    pub on_delete: ReferentialAction,
    /// The columns that `ON DELETE SET NULL` or `SET DEFAULT` sets: all of `columns`, unless it lists some.
    pub set_on_delete: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferentialAction {
    NoAction,
    Restrict,
    Cascade,
    SetNull,
    SetDefault,
}

impl ConstraintKind {
    /// A constraint like this one, on another index.
    pub fn on_index(&self, index: Oid) -> ConstraintKind {
        match self {
            ConstraintKind::PrimaryKey { .. } => ConstraintKind::PrimaryKey { index },
            ConstraintKind::Exclusion { .. } => ConstraintKind::Exclusion { index },
            _ => ConstraintKind::Unique { index },
        }
    }
}

impl Constraint {
    /// The index that a primary key, a unique constraint or an exclusion constraint owns.
    pub fn index(&self) -> Option<Oid> {
        match self.kind {
            ConstraintKind::PrimaryKey { index }
            | ConstraintKind::Unique { index }
            | ConstraintKind::Exclusion { index } => Some(index),
            _ => None,
        }
    }

    /// Whether every child of its table must have it too. Keys reach partitions in another way.
    pub fn is_inheritable(&self) -> bool {
        !self.no_inherit && matches!(self.kind, ConstraintKind::NotNull { .. } | ConstraintKind::Check(_))
    }

    pub fn as_foreign_key(&self) -> Option<&ForeignKey> {
        if let ConstraintKind::ForeignKey(key) = &self.kind { Some(key) } else { None }
    }

    pub(super) fn references(&self) -> Vec<Oid> {
        let mut oids = vec![self.table];
        match &self.kind {
            ConstraintKind::NotNull { .. } => {}
            ConstraintKind::Check(expr) => oids.extend(expr.named_objects()),
            ConstraintKind::PrimaryKey { index }
            | ConstraintKind::Unique { index }
            | ConstraintKind::Exclusion { index } => oids.push(*index),
            ConstraintKind::ForeignKey(key) => oids.extend([key.referenced, key.index]),
        }
        oids
    }
}
