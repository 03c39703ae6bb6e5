//! The columns of `pg_class` that sum up other objects, such as `relchecks`. They are computed here, but PostgreSQL
//! stores them, so a change to those objects also updates the table's row. A domain's `typnotnull` is such a column too.

use tuplock_base::Oid;
use tuplock_catalog::{Catalog, ConstraintKind, Object};

/// Returns the objects whose rows change if `after` takes the place of `before`, which is `None` for a new object.
pub fn changed_by(catalog: &Catalog, before: Option<&Object>, after: &Object) -> Vec<Oid> {
    let mut tables = match (before, after) {
        (None, Object::Constraint(it)) if catalog.relation(it.table).is_none() => {
            let is_not_null = matches!(it.kind, ConstraintKind::NotNull { .. });
            return (is_not_null && catalog.get(it.table).is_some()).then_some(it.table).into_iter().collect();
        }
        (None, Object::Constraint(it)) if matches!(it.kind, ConstraintKind::Check(_)) => vec![it.table],
        (None, Object::Constraint(it)) if it.needs_triggers() => {
            let both = [it.table].into_iter().chain(it.as_foreign_key().map(|key| key.referenced));
            both.filter(|table| !catalog.has_triggers(*table)).collect()
        }
        (None, Object::Trigger(it)) if !catalog.has_triggers(it.table) => vec![it.table],
        (None, Object::Rule(it)) if catalog.rules(it.table).next().is_none() => vec![it.table],
        (_, Object::Relation(it)) => it.parents.iter().copied().filter(|it| !catalog.has_children(*it)).collect(),
        _ => Vec::new(),
    };
    tables.retain(|it| catalog.relation(*it).is_some());
    tables
}
