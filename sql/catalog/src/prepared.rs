//! A prepared transaction's changes to the catalog, as data that can wait for another session or a restart.
//!
//! Each is an object before and after. Meanwhile others may commit changes to other parts of that object, so it is the
//! difference between the two that is applied, field by field.

use std::sync::Arc;

use serde_json::Value;
use tuplock_base::{Oid, Xid};
use tuplock_storage::Holdings;

use crate::overlay::PreparedChanges;
use crate::stored::StoredForm;
use crate::{Catalog, Object, Relation, RelationKind};

#[derive(Clone)]
pub struct Difference {
    pub oid: Oid,
    pub before: Option<Object>,
    pub after: Option<Object>,
}

/// All objects are removed before any is put back, since two may have swapped their names.
pub fn apply(differences: &[Difference], catalog: &mut Catalog) {
    let objects: Vec<Object> = differences.iter().filter_map(|it| it.applied_to(catalog.get(it.oid))).collect();
    differences.iter().for_each(|it| catalog.remove(it.oid));
    objects.into_iter().for_each(|object| catalog.put(object));
}

impl Difference {
    fn applied_to(&self, current: Option<&Object>) -> Option<Object> {
        let (after, Some(before)) = (self.after.as_ref()?, &self.before) else { return self.after.clone() };
        let merged = match [before, after, current?].map(Object::write) {
            [before, after, current] if before != current => Object::read(&merge(&before, &after, current)).ok(),
            _ => None,
        };
        let mut object = merged.unwrap_or_else(|| after.clone());
        keep_live_state(&mut object, [before, after, current?]);
        Some(object)
    }
}

fn merge(before: &Value, after: &Value, current: Value) -> Value {
    match (before, after, current) {
        (_, _, current) if before == after => current,
        (_, _, current) if *before == current => after.clone(),
        (Value::Object(before), Value::Object(after), Value::Object(mut current)) => {
            current.retain(|name, _| after.contains_key(name) || !before.contains_key(name));
            for (name, after) in after {
                let field = current.entry(name).or_insert(Value::Null);
                *field = merge(before.get(name).unwrap_or(&Value::Null), after, field.take());
            }
            Value::Object(current)
        }
        (Value::Array(before), Value::Array(after), Value::Array(mut current)) => {
            if before.len() == after.len() && before.len() == current.len() {
                return before.iter().zip(after).zip(current).map(|((a, b), it)| merge(a, b, it)).collect();
            }
            current.retain(|it| after.contains(it) || !before.contains(it));
            current.extend(after.iter().filter(|it| !before.contains(it)).cloned());
            Value::Array(current)
        }
        _ => after.clone(),
    }
}

/// Statistics and counters change in place, outside any transaction, so a copy of them would be out of date.
fn keep_live_state(object: &mut Object, versions: [&Object; 3]) {
    let (Object::Relation(relation), [Some(before), Some(after), Some(current)]) =
        (object, versions.map(Object::as_relation))
    else {
        return;
    };
    let relation = Arc::make_mut(relation);
    // The transaction has statistics of its own if it imported them, or made a new store.
    let [old, new] = [before, after].map(|it| *it.statistics.lock());
    let is_shared = Arc::ptr_eq(&before.statistics, &after.statistics) || old == new;
    relation.statistics = if is_shared && after.store == current.store { current } else { after }.statistics.clone();
    if let (RelationKind::Sequence(sequence), Some(current)) = (&mut relation.kind, current.as_sequence())
        && sequence.counter_id == current.counter_id
    {
        sequence.counter = current.counter.clone();
    }
}

/// A row of `pg_prepared_xacts`.
#[derive(Clone)]
pub struct PreparedInfo {
    pub gid: String,
    pub xid: Xid,
    pub unix_micros: i64,
    pub owner: Oid,
    pub database: Oid,
}

/// All that is stored of a prepared transaction, its rows aside.
pub struct PreparedRecord {
    pub label: PreparedInfo,
    pub holdings: Holdings,
    pub catalog: PreparedChanges,
}

impl PreparedRecord {
    /// The relations to which it has given a new store.
    pub fn new_relations(&self) -> impl Iterator<Item = &Arc<Relation>> {
        let relations =
            self.catalog.differences.iter().filter_map(|it| it.after.as_ref().and_then(Object::as_relation));
        relations.filter(|it| it.store.is_some_and(|store| self.holdings.created.contains(&store)))
    }
}
