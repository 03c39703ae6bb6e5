//! What a scan asks of a system relation: some of its columns, and perhaps only the rows with certain keys.
//!
//! This does the work of PostgreSQL's catalog indexes. A column is marked with a [`Key`], which says how a value in it
//! leads to the objects that can have such a row. The planner still tests the condition, so a key may find too much.

use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::Oid;
use tuplock_catalog::declared::Key;
use tuplock_catalog::parts::wholes_of;
use tuplock_catalog::{Catalog, Object, Relation};
use tuplock_storage::Snapshot;
use tuplock_types::Datum;

use crate::backend::Backend;

pub struct Search<'a> {
    pub backend: &'a Backend,
    /// The catalog as the query's snapshot sees it. Names and definitions are printed from the latest catalog.
    pub catalog: Rc<Catalog>,
    /// A bit for each column that is read.
    columns: u128,
    keys: Option<(Key, Vec<Datum>)>,
}

impl<'a> Search<'a> {
    pub fn everything(backend: &'a Backend) -> Search<'a> {
        Search { backend, catalog: backend.catalog(), columns: u128::MAX, keys: None }
    }

    pub fn new(
        backend: &'a Backend,
        snapshot: Option<&Snapshot>,
        columns: impl Iterator<Item = usize>,
        keys: Option<(Key, Vec<Datum>)>,
    ) -> Self {
        let bit = |column| 1u128.checked_shl(column as u32).unwrap_or(0);
        let columns = columns.fold(0, |all, column| all | bit(column));
        Search { backend, catalog: backend.catalog_under(snapshot), columns, keys }
    }

    pub fn with_all_columns(&self) -> Search<'a> {
        Search { backend: self.backend, catalog: self.catalog.clone(), columns: u128::MAX, keys: self.keys.clone() }
    }

    pub fn reads(&self, column: usize) -> bool {
        self.columns >> column & 1 == 1
    }

    /// How many of its columns a row needs: none after the last that is read.
    pub fn width(&self, columns: usize) -> usize {
        columns.min((u128::BITS - self.columns.leading_zeros()) as usize)
    }

    /// This is for built-in things, which are not objects of the catalog.
    pub fn admits(&self, oid: Oid, name: &str) -> bool {
        match &self.keys {
            Some((Key::Name, names)) => names.iter().any(|it| it.as_str() == name),
            Some((_, oids)) => oids.iter().any(|it| it.as_oid() == oid),
            None => true,
        }
    }

    /// The objects of this database that may have a row, oldest first.
    pub fn objects(&self) -> Box<dyn Iterator<Item = &Object> + '_> {
        let (catalog, mut found) = (&*self.catalog, Vec::new());
        let Some((key, values)) = &self.keys else { return Box::new(catalog.local.iter()) };
        for value in values {
            if *key == Key::Name {
                found.extend(catalog.named_in_any_schema(value.as_str()));
                continue;
            } else if *key == Key::Parent {
                found.extend(catalog.child_oids(value.as_oid()));
                continue;
            }
            for whole in wholes_of(catalog, value.as_oid()) {
                found.push(whole.oid());
                if *key == Key::Related {
                    found.extend(catalog.referrer_oids(whole.oid()).chain(whole.references()));
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        Box::new(found.into_iter().filter_map(|oid| catalog.local.get(oid)))
    }

    /// The objects that may define a type with such a key.
    pub fn definers(&self) -> Vec<&Object> {
        let (catalog, mut found) = (&*self.catalog, Vec::new());
        let Some((key, values)) = &self.keys else { return catalog.local.iter().collect() };
        for value in values {
            if *key == Key::Name {
                let name = value.as_str();
                let names =
                    (0..=name.len() - name.trim_start_matches('_').len()).map(|underscores| &name[underscores..]);
                found.extend(
                    names.flat_map(|name| catalog.named_in_any_schema(name)).filter_map(|oid| catalog.get(oid)),
                );
            } else {
                found.extend(catalog.type_by_oid(value.as_oid()).and_then(|ty| catalog.definition_of(ty).ok()));
            }
        }
        found.sort_by_key(|it| it.oid());
        found.dedup_by_key(|it| it.oid());
        found
    }

    /// The result includes every relation that has a parent.
    pub fn children(&self) -> Vec<&Arc<Relation>> {
        match self.keys {
            Some(_) => self.relations().collect(),
            None => self.catalog.all_children().into_iter().filter_map(|oid| self.catalog.relation(oid)).collect(),
        }
    }

    pub fn relations(&self) -> impl Iterator<Item = &Arc<Relation>> {
        self.objects().filter_map(Object::as_relation)
    }

    pub fn relations_with_toast(&self) -> impl Iterator<Item = &Arc<Relation>> {
        self.relations().flat_map(|it| std::iter::once(it).chain(it.toast_relations()))
    }
}

impl Deref for Search<'_> {
    type Target = Backend;

    fn deref(&self) -> &Backend {
        self.backend
    }
}
