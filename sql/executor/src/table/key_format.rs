//! Describes the keys of an index to the storage layer, which knows no types.

use std::sync::Arc;

use tuplock_analyze::sort_keys;
use tuplock_base::Result;
use tuplock_catalog::{Catalog, IndexKey, Relation};
use tuplock_storage::{IndexFormat, IndexOptions};
use tuplock_types::key::{self, Order};
use tuplock_types::{Category, Collator, Datum, KeyLayout, Type, estimated_entry_size, parse_bool};

const DEFAULT_FILLFACTOR: u8 = 90;
/// The size of the largest tuple of a B-tree.
pub(super) const MAX_ENTRY: usize = 2704;

pub struct KeyFormat {
    relation: Arc<Relation>,
    /// One for each key, or none in a database that has no sort keys.
    collators: Vec<Collator>,
}

impl KeyFormat {
    pub fn new(catalog: &Catalog, relation: &Arc<Relation>) -> Result<KeyFormat> {
        let index = relation.require_index()?;
        let collators = sort_keys::of_index(catalog, catalog.open(index.table)?, index)?;
        Ok(KeyFormat { relation: relation.clone(), collators })
    }

    fn keys(&self) -> &[IndexKey] {
        self.relation.as_index().map_or(&[], |index| &index.keys)
    }

    #[inline]
    pub(super) fn encode(&self, position: usize, value: &Datum, order: Order, bytes: &mut Vec<u8>) {
        match self.collators.get(position) {
            Some(collator) => key::encode(&collator.key(value), order, bytes),
            None => key::encode(value, order, bytes),
        }
    }

    pub(crate) fn layout(&self, position: usize) -> Option<KeyLayout> {
        KeyLayout::of(self.keys().get(position)?.expr.ty, self.collators.get(position).copied().unwrap_or_default())
    }
}

/// Whether equal values are always stored alike, so that one can stand for all. 1.0 and 1.00 are not, nor are 0 and -0.
fn has_one_image(ty: Type) -> bool {
    let differs = matches!(ty.base(), Type::NUMERIC | Type::FLOAT4 | Type::FLOAT8 | Type::INTERVAL | Type::JSONB);
    let is_container = matches!(ty.category(), Category::Array | Category::Range | Category::Composite);
    ty.base().is_enum() || ty.base().is_builtin() && !differs && !is_container
}

impl IndexFormat for KeyFormat {
    fn name(&self) -> &str {
        &self.relation.name
    }

    fn options(&self) -> IndexOptions {
        let has_included_columns = self.relation.columns.len() > self.keys().len();
        let is_allowed = self.relation.option("deduplicate_items").and_then(parse_bool) != Some(false);
        IndexOptions {
            key_columns: self.keys().len(),
            has_included_columns,
            is_unique: self.relation.as_index().is_some_and(|it| it.unique),
            fillfactor: self.relation.number("fillfactor").unwrap_or(DEFAULT_FILLFACTOR),
            deduplicates: is_allowed
                && !has_included_columns
                && self.keys().iter().all(|it| has_one_image(it.expr.ty))
                && self.collators.iter().all(|it| it.locale.is_deterministic()),
        }
    }

    fn column_length(&self, position: usize, bytes: &[u8]) -> Option<usize> {
        self.layout(position)?.length(self.keys()[position].order, bytes)
    }

    fn tuple_size(&self, mut columns: &[u8]) -> u16 {
        let mut lengths = Vec::new();
        while let Some(&first) = columns.first() {
            let length = self.column_length(lengths.len(), columns).unwrap_or(columns.len());
            // A key of varying length has a byte before its data and a byte after.
            let collator = self.collators.get(lengths.len()).copied().unwrap_or_default();
            lengths.push((first == key::NOT_NULL).then(|| collator.locale.length_of_text(length.saturating_sub(2))));
            columns = &columns[length..];
        }
        estimated_entry_size(self.relation.columns.iter().map(|it| it.ty).zip(lengths)).min(MAX_ENTRY) as u16
    }
}
